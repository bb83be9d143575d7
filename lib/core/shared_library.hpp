#pragma once

#include <dlfcn.h>

#include <string>

#include "core/error.hpp"

namespace sim {

// A library loaded at run time. It stays loaded until the process ends.
class SharedLibrary {
 public:
  explicit SharedLibrary(const std::string& name) : handle_(::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) failure_ = ::dlerror();
  }

  [[nodiscard]] bool is_loaded() const { return handle_ != nullptr; }
  [[nodiscard]] const std::string& failure() const { return failure_; }

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    if (!is_loaded()) throw RunError(failure_);
    void* symbol = ::dlsym(handle_, name);
    if (symbol == nullptr) throw RunError(::dlerror());
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  void* handle_;
  std::string failure_;
};

}  // namespace sim
