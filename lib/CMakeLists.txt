file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.hpp)
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scenarios/*/*.yaml)
list(FILTER examples EXCLUDE REGEX "/benchmarks/[^/]*$")

set(generated ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
add_custom_command(
  OUTPUT ${generated}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${generated}
          "-DEXAMPLES=${examples}" -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${sources} ${headers} ${examples} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

if(SIM_CUDA AND CUDAToolkit_FOUND)
  list(FILTER sources EXCLUDE REGEX "/without_cuda.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/(cuda_device|nvrtc_compiler).cpp$")
endif()
if(SIM_MPI AND MPI_C_FOUND)
  list(FILTER sources EXCLUDE REGEX "/without_mpi.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "/mpi_transport.cpp$")
endif()

add_library(simlib STATIC ${sources} ${generated})
unite_by_folder(simlib)
target_include_directories(simlib PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/sim>)
target_compile_features(simlib PUBLIC cxx_std_23)
target_link_libraries(
  simlib
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE HDF5::HDF5 OpenMP::OpenMP_CXX OpenSSL::Crypto PNG::PNG pugixml::pugixml ${YAML_CPP_LIBRARIES} ${CMAKE_DL_LIBS})
# Parsing these is most of the build's time.
target_precompile_headers(
  simlib PRIVATE <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <numeric>
  <optional> <set> <span> <string> <vector> <fmt/format.h>)

if(SIM_CUDA AND CUDAToolkit_FOUND)
  target_include_directories(simlib SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # Nothing of CUDA is linked. This is where NVRTC is looked for at run time.
  cmake_path(GET CUDA_nvrtc_LIBRARY PARENT_PATH nvrtc_folder)
  target_link_options(simlib PUBLIC LINKER:-rpath,${nvrtc_folder})
endif()

if(SIM_MPI AND MPI_C_FOUND)
  # For the whole folder, since tools/lint reads it as one unit.
  file(GLOB parallel_sources parallel/*.cpp)
  list(TRANSFORM MPI_C_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_includes)
  set_source_files_properties(${parallel_sources} PROPERTIES COMPILE_OPTIONS "${mpi_includes}")
  target_link_libraries(simlib PRIVATE ${MPI_C_LIBRARIES})
endif()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(sim-config-version.cmake COMPATIBILITY SameMinorVersion)
set_target_properties(simlib PROPERTIES EXPORT_NAME sim)
install(TARGETS simlib EXPORT sim-targets)
install(DIRECTORY ./ DESTINATION include/sim FILES_MATCHING PATTERN *.hpp)
install(EXPORT sim-targets NAMESPACE sim:: DESTINATION lib/cmake/sim)
install(FILES ${PROJECT_SOURCE_DIR}/cmake/sim-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/sim-config-version.cmake
        DESTINATION lib/cmake/sim)
