file(GLOB sources CONFIGURE_DEPENDS*.cpp) add_executable(sim ${sources})
    target_link_libraries(sim PRIVATE simlib CLI11::CLI11)
        set_target_properties(sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}) install(TARGETS sim)
