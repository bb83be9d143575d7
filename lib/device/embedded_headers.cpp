#include "device/embedded_headers.hpp"

#include <fcntl.h>

#include "core/files.hpp"
#include "core/text.hpp"

namespace sim {

const std::string& headers_digest() {
  static const std::string digest = [] {
    std::string all;
    for (const EmbeddedHeader& header : embedded_headers()) all.append(header.name).append(header.text);
    return hash_text(all);
  }();
  return digest;
}

void write_embedded_headers(const std::filesystem::path& folder) {
  for (const EmbeddedHeader& header : embedded_headers()) {
    std::filesystem::create_directories((folder / header.name).parent_path());
    File(folder / header.name, O_WRONLY | O_CREAT | O_TRUNC).append(header.text);
  }
}

}  // namespace sim
