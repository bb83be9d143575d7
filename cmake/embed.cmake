# Writes OUTPUT: the kernel headers under ROOT and the EXAMPLES as strings, the version, and a digest of all sources.
file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/*.cpp ${ROOT}/*.hpp)
foreach(name IN LISTS files)
  file(READ ${ROOT}/${name} text)
  string(SHA256 digest "${digest}${text}")
  if(name MATCHES "/kernels/")
    string(APPEND rows "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endif()
endforeach()
string(SUBSTRING ${digest} 0 16 digest)

foreach(path IN LISTS EXAMPLES)
  file(READ ${path} text)
  string(REGEX MATCH "([^/]+)/([^/]+)\\.yaml$" match ${path})
  string(APPEND examples "      {\"${CMAKE_MATCH_1}\", \"${CMAKE_MATCH_2}\", R\"embedded(${text})embedded\"},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"core/version.hpp\"
#include \"device/embedded_headers.hpp\"
#include \"scenario/examples.hpp\"

namespace sim {

std::string_view version() { return \"${VERSION}\"; }
std::string_view build_id() { return \"${digest}\"; }

std::span<const EmbeddedHeader> embedded_headers() {
  static const EmbeddedHeader headers[] = {
${rows}  };
  return headers;
}

std::span<const scenario::Example> scenario::examples() {
  static const Example all[] = {
${examples}  };
  return all;
}

}  // namespace sim
")
