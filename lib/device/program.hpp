#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "core/kernels/array.hpp"

namespace sim {

enum class Backend { cpu, cuda };

inline std::string name_of(Backend backend) { return backend == Backend::cpu ? "cpu" : "cuda"; }

// The limits of a launch. The CPU takes the GPU's, so that a scenario runs on either.
constexpr int most_threads = 1024;
constexpr int usual_threads = 256;
constexpr Int64 most_blocks = 2'147'483'647;

// What generated code may know of the machine that will run it.
struct Target {
  Backend backend = Backend::cpu;
  std::string architecture;
  std::size_t shared_bytes = 0;  // for one block of a GPU
};

// Generated C++ that instantiates kernel headers.
struct Program {
  // A kernel is a type with `Arguments`, `Numbers`, and `static void run(block, arguments, numbers)`.
  struct Entry {
    std::string name;
    std::string type;
    int threads = usual_threads;  // the most that it will be launched with
    int resident = 0;             // how many threads a multiprocessor should have the registers for
  };

  std::string name;
  std::vector<std::string> headers;
  std::string code;  // placed in namespace sim
  std::vector<Entry> entries;
};

}  // namespace sim
