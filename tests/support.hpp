#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>

#include "core/error.hpp"
#include "device/backends.hpp"

namespace sim::test {

// Runs the body on the CPU, and on the GPU if there is one.
inline void on_each_device(const std::function<void(Device&)>& body) {
  body(*open_device({.backend = Backend::cpu}));
  if (count_gpus() > 0) body(*open_device({.backend = Backend::cuda}));
}

template <class T>
std::vector<T> download(Device& device, const void* source, std::size_t count) {
  std::vector<T> values(count);
  device.download(std::as_writable_bytes(std::span(values)), source);
  return values;
}

inline void check_refused(const std::function<void()>& action, const std::string& expected) {
  std::string message = "no error";
  try {
    action();
  } catch (const InputError& failure) {
    message = failure.what();
  }
  CHECK_MESSAGE(message.contains(expected), "'", expected, "' is not in: ", message);
}

}  // namespace sim::test
