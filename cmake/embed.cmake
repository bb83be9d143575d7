# Writes OUTPUT: the kernel headers under ROOT as strings, the version, and a digest of all sources.
file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/*.cpp ${ROOT}/*.hpp)
foreach(name IN LISTS files)
  file(READ ${ROOT}/${name} text)
  string(SHA256 digest "${digest}${text}")
  if(name MATCHES "/kernels/")
    string(APPEND rows "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endif()
endforeach()
string(SUBSTRING ${digest} 0 16 digest)

file(WRITE ${OUTPUT} "#include \"core/version.hpp\"
#include \"device/embedded_headers.hpp\"

namespace sim {

std::string_view version() { return \"${VERSION}\"; }
std::string_view build_id() { return \"${digest}\"; }

std::span<const EmbeddedHeader> embedded_headers() {
  static const EmbeddedHeader headers[] = {
${rows}  };
  return headers;
}

}  // namespace sim
")
