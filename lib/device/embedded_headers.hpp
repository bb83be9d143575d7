#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace sim {

struct EmbeddedHeader {
  const char* name;
  const char* text;
};

// Every header in a kernels/ folder, as it was when sim was built.
std::span<const EmbeddedHeader> embedded_headers();

const std::string& headers_digest();
void write_embedded_headers(const std::filesystem::path& folder);

}  // namespace sim
