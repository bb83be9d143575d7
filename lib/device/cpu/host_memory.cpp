#include "device/cpu/host_memory.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

namespace sim {
namespace {

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

std::size_t available_on_machine() {
  std::ifstream table("/proc/meminfo");
  for (std::string word; table >> word;) {
    if (std::size_t kibibytes = 0; word == "MemAvailable:" && table >> kibibytes) return kibibytes * 1024;
  }
  return unlimited;
}

std::size_t control_group_limit() {
  std::size_t least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    if (!is_unified && !line.contains(":memory:")) continue;
    std::filesystem::path folder = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const std::filesystem::path& part : std::filesystem::path(line.substr(line.find('/')))) {
      folder /= part.relative_path();
      std::ifstream file(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes"));
      if (std::size_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

std::size_t free_host_memory() {
  rlimit address_space{unlimited, unlimited};
  ::getrlimit(RLIMIT_AS, &address_space);
  return std::min<std::size_t>({available_on_machine(), control_group_limit(), address_space.rlim_cur});
}

}  // namespace sim
