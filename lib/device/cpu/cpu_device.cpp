#include "device/cpu/cpu_device.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <omp.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "core/core_share.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "device/cpu/host_compiler.hpp"
#include "device/cpu/host_memory.hpp"
#include "device/cpu/kernels/block.hpp"

namespace sim {
namespace {

using EntryPoint = void (*)(const CpuBlock&, const void* arguments, const void* numbers);

// Flushes subnormal numbers to zero for its lifetime. They can cost a hundred cycles each, and the front of any
// disturbance in a fluid at rest is full of them.
class SubnormalsAsZero {
#ifdef __x86_64__
 public:
  SubnormalsAsZero() { __builtin_ia32_ldmxcsr(saved_ | 0x8040U); }
  ~SubnormalsAsZero() { __builtin_ia32_ldmxcsr(saved_); }

 private:
  unsigned saved_ = __builtin_ia32_stmxcsr();
#endif
};

// Launches that run in one parallel region. Their blocks are numbered in one sequence.
class Batch {
 public:
  void add(EntryPoint entry, Launch launch) {
    const Int64 blocks = launch.shape.blocks;
    scratch_bytes_ = std::max(scratch_bytes_, launch.shape.scratch_bytes);
    calls_.push_back({entry, std::move(launch), blocks_, blocks_ + blocks});
    blocks_ += blocks;
    is_shared_ |= blocks > 1;
  }

  [[nodiscard]] std::size_t size() const { return calls_.size(); }
  [[nodiscard]] std::size_t scratch_bytes() const { return scratch_bytes_; }

  // A launch waits for the blocks before it, not for threads. So a thread that has lost its core to another program
  // holds nobody up, as it would at a barrier.
  void run(const std::vector<Buffer>& scratch) const {
    alignas(64) std::atomic<Int64> claimed = 0;
    alignas(64) std::atomic<Int64> finished = 0;
#pragma omp parallel num_threads(CoreShare::of(static_cast<int>(scratch.size()))) if (is_shared_)
    {
      [[maybe_unused]] const SubnormalsAsZero subnormals;
      for (const Call& call : calls_) {
        while (finished.load(std::memory_order_acquire) < call.first) std::this_thread::yield();
        const LaunchShape& shape = call.launch.shape;
        for (Int64 block = claimed.load(); block < call.end;) {
          if (!claimed.compare_exchange_weak(block, block + 1)) continue;
          call.entry({block - call.first, shape.blocks, shape.threads, scratch[omp_get_thread_num()].data()},
                     call.launch.arguments.data(), call.launch.numbers.data());
          finished.fetch_add(1, std::memory_order_release);
        }
      }
    }
  }

 private:
  struct Call {
    EntryPoint entry;
    Launch launch;
    Int64 first;
    Int64 end;
  };

  std::vector<Call> calls_;
  Int64 blocks_ = 0;
  bool is_shared_ = false;  // whether other threads are worth waking
  std::size_t scratch_bytes_ = 0;
};

Buffer map_memory(std::size_t bytes) {
  const std::size_t length = std::max<std::size_t>(bytes, 1);
  void* memory = ::mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_system_error("cannot allocate " + format_bytes(static_cast<double>(bytes)));
  ::madvise(memory, length, MADV_HUGEPAGE);
  return {memory, bytes, [length](void* mapped) { ::munmap(mapped, length); }};
}

std::string read_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "CPU";
}

class CpuDevice : public Device {
 public:
  explicit CpuDevice(int threads) : Device(make_host_compiler(host_architecture())), scratch_(threads) {}

  [[nodiscard]] std::string name() const override {
    static const std::string model = read_model();
    return fmt::format("{} ({} thread{})", model, workers(), workers() == 1 ? "" : "s");
  }

  [[nodiscard]] int workers() const override { return static_cast<int>(scratch_.size()); }
  [[nodiscard]] std::size_t free_memory() const override { return free_host_memory(); }

  [[nodiscard]] LaunchShape shape_for(Int64 items) const override {
    const Int64 blocks = std::clamp<Int64>(items, 1, Int64{8} * workers());
    return {blocks, static_cast<int>(std::clamp<Int64>(items / blocks, 1, most_threads))};
  }

  Buffer allocate(std::size_t bytes) override { return map_memory(bytes); }
  Buffer allocate_host(std::size_t bytes) override { return map_memory(bytes); }

  void upload(void* destination, std::span<const std::byte> bytes) override {
    await();
    std::memcpy(destination, bytes.data(), bytes.size());
  }

  void download(std::span<std::byte> destination, const void* source) override {
    await();
    std::memcpy(destination.data(), source, destination.size());
  }

  void copy(void* destination, const void* source, std::size_t bytes) override {
    if (bytes > 0) upload(destination, {static_cast<const std::byte*>(source), bytes});
  }

  void await() override {
    if (const Batch batch = take_batch(); batch.size() > 0) batch.run(scratch_);
  }

 private:
  void* load_module(const std::string& binary) override {
    // Each holds a file open, so the many devices of a sweep must share them.
    static std::mutex loading;
    static std::map<std::string, void*> libraries;
    const std::scoped_lock lock(loading);
    void*& library = libraries[binary];
    if (library != nullptr) return library;
    // The descriptor stays open: if its path were used again, dlopen would return the earlier library.
    const int file = ::memfd_create("sim-kernel", MFD_CLOEXEC);
    if (file < 0 || ::write(file, binary.data(), binary.size()) != std::ssize(binary))
      throw_system_error("cannot load a kernel");
    library = ::dlopen(fmt::format("/proc/self/fd/{}", file).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw RunError(fmt::format("cannot load a kernel: {}", ::dlerror()));
    return library;
  }

  void* find_function(void* module, const std::string& name) override {
    void* function = ::dlsym(module, ("kernel_" + name).c_str());
    if (function == nullptr) throw std::logic_error("no kernel named " + name);
    return function;
  }

  void queue(void* function, Launch launch) override {
    constexpr std::size_t largest_batch = 1024;
    queued_.add(reinterpret_cast<EntryPoint>(function), std::move(launch));
    if (queued_.size() == largest_batch) await();
  }

  void flush() override {
    running_ = std::async(std::launch::async, [this, batch = take_batch()] { batch.run(scratch_); });
  }

  Batch take_batch() {
    if (running_.valid()) running_.get();
    for (Buffer& scratch : scratch_) {
      if (scratch.size() < queued_.scratch_bytes()) scratch = map_memory(queued_.scratch_bytes());
    }
    return std::exchange(queued_, {});
  }

  std::vector<Buffer> scratch_;  // one for each thread
  Batch queued_;
  std::future<void> running_;
};

}  // namespace

std::unique_ptr<Device> open_cpu(int threads) {
  return std::make_unique<CpuDevice>(threads > 0 ? threads : omp_get_max_threads());
}

}  // namespace sim
