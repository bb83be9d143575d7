#pragma once

#include <algorithm>
#include <atomic>

namespace sim {

// Held by each of the jobs that run side by side in this process, and so divide its cores.
class CoreShare {
 public:
  CoreShare() { ++holders_; }
  CoreShare(const CoreShare&) = delete;
  CoreShare& operator=(const CoreShare&) = delete;
  ~CoreShare() { --holders_; }

  static bool is_divided() { return holders_ > 1; }
  static int of(int cores) { return std::max(1, cores / std::max(1, holders_.load())); }

 private:
  static inline std::atomic<int> holders_ = 0;
};

}  // namespace sim
