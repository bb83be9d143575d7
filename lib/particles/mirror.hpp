#pragma once

#include <map>

#include "device/device.hpp"

namespace sim::particles {

// Copies of one device's buffers on another.
class Mirror {
 public:
  Mirror(Device& home, Device& away) : home_(home), away_(away) {}

  // Points `pointer` at the copy called `name`, which is made anew unless it is of this version.
  template <class T>
  void carry(const std::string& name, const Buffer& source, Int64 version, T*& pointer) {
    Copy& copy = copies_[name];
    if (copy.version != version && source.size() > 0) {
      if (copy.buffer.size() != source.size()) copy.buffer = away_.allocate(source.size());
      transfer(home_, source, away_, copy.buffer);
      copy.version = version;
    }
    pointer = copy.buffer.data<T>();
  }

  void bring_back(const std::string& name, const Buffer& destination) {
    transfer(away_, copies_.at(name).buffer, home_, destination);
  }

  void patch(const std::string& name, std::size_t offset, std::span<const std::byte> bytes) {
    away_.upload(copies_.at(name).buffer.data() + offset, bytes);
  }

 private:
  struct Copy {
    Buffer buffer;
    std::optional<Int64> version;
  };

  // One of the two is the CPU, whose memory the other can reach.
  static void transfer(Device& from, const Buffer& source, Device& to, const Buffer& destination) {
    from.await();
    to.await();
    if (from.target().backend == Backend::cpu) return to.upload(destination.data(), {source.data(), source.size()});
    from.download({destination.data(), destination.size()}, source.data());
  }

  Device& home_;
  Device& away_;
  std::map<std::string, Copy> copies_;
};

}  // namespace sim::particles
