#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/compiler.hpp"

namespace sim {

// Memory that frees itself. It must not outlive its device.
class Buffer {
 public:
  Buffer() = default;
  Buffer(void* memory, std::size_t size, std::function<void(void*)> release)
      : memory_(memory, std::move(release)), size_(size) {}

  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(memory_.get());
  }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::unique_ptr<void, std::function<void(void*)>> memory_;
  std::size_t size_ = 0;
};

struct LaunchShape {
  Int64 blocks = 1;
  int threads = 1;
  std::size_t scratch_bytes = 0;  // for each block: shared memory on a GPU
  bool is_persistent = false;     // its blocks wait for each other, so a GPU must hold them all at once
};

// What the user asked of a launch; 0 leaves it to sim.
struct LaunchRequest {
  Int64 blocks = 0;
  int threads = 0;
};

// One call of a kernel. The bytes are its `Arguments` and its `Numbers`.
struct Launch {
  LaunchShape shape;
  std::vector<std::byte> arguments;
  std::vector<std::byte> numbers = std::vector<std::byte>(sizeof(double));
};

template <class... Parts>
std::vector<std::byte> bytes_of(const Parts&... parts) {
  std::vector<std::byte> bytes;
  for (const auto part : {std::span<const std::byte>(std::as_bytes(std::span(&parts, 1)))...}) bytes.append_range(part);
  return bytes;
}

class Device;

class Kernel {
 public:
  Kernel() = default;
  Kernel(Device& device, void* function) : device_(&device), function_(function) {}

  // Returns when the kernel has finished.
  void run(Launch launch) const;
  // Returns at once, while the kernel works.
  void start(Launch launch) const;
  void await() const;
  // Like start(), but the kernel need not begin before the next await. That is cheaper for a long series.
  void queue(Launch launch) const;

 private:
  Device* device_ = nullptr;
  void* function_ = nullptr;
};

// The CPU or one GPU. Kernels and copies take effect in the order that they are asked for.
class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // The same for all processes of a host that share this device's memory.
  [[nodiscard]] virtual std::string identity() const { return {}; }
  // How many blocks work at once, if each needs a whole core or multiprocessor.
  [[nodiscard]] virtual int workers() const = 0;
  [[nodiscard]] virtual std::size_t free_memory() const = 0;
  // A good shape for a kernel that shares this many independent items among its threads.
  [[nodiscard]] virtual LaunchShape shape_for(Int64 items) const = 0;

  // Filled with zeros.
  virtual Buffer allocate(std::size_t bytes) = 0;
  // On the host, where this device can copy to it fastest.
  virtual Buffer allocate_host(std::size_t bytes) = 0;
  virtual void upload(void* destination, std::span<const std::byte> bytes) = 0;
  virtual void download(std::span<std::byte> destination, const void* source) = 0;
  // From one place on this device to another.
  virtual void copy(void* destination, const void* source, std::size_t bytes) = 0;
  // These two do not wait for kernels, so none may be using the memory. The host's side is from allocate_host().
  virtual void upload_aside(void* destination, std::span<const std::byte> bytes) { upload(destination, bytes); }
  virtual void download_aside(std::span<std::byte> destination, const void* source) { download(destination, source); }
  virtual void await() = 0;

  [[nodiscard]] Compiler& compiler() const { return *compiler_; }
  [[nodiscard]] const Target& target() const { return compiler_->target(); }
  Kernel kernel(const Program& program, const std::string& name);

 protected:
  explicit Device(std::unique_ptr<Compiler> compiler) : compiler_(std::move(compiler)) {}

 private:
  friend class Kernel;

  virtual void* load_module(const std::string& binary) = 0;
  virtual void* find_function(void* module, const std::string& name) = 0;
  virtual void queue(void* function, Launch launch) = 0;
  // Makes what is queued begin, without waiting for it.
  virtual void flush() = 0;

  std::unique_ptr<Compiler> compiler_;
  std::map<const std::string*, void*> modules_;  // by binary
};

}  // namespace sim
