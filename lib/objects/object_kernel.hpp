#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/backends.hpp"

namespace sim {

// A kernel's code, compiled for objects whose fields lie in columns. ObjectKernel is the usual way to use it.
class ColumnKernel {
 public:
  // The code sees the fields, `id`, `step`, `pi`, `deg` and the parameters. A mistake in it throws an InputError.
  ColumnKernel(Device& device, const std::string& code, const std::vector<std::string>& fields, std::size_t count,
               const std::map<std::string, double>& parameters, UInt32 seed);
  ColumnKernel(const ColumnKernel&) = delete;
  ColumnKernel& operator=(const ColumnKernel&) = delete;
  ~ColumnKernel();

  // The threads in a block; 512 at first. It changes no result.
  [[nodiscard]] int work_size() const;
  void set_work_size(int threads);
  // How many have been started.
  [[nodiscard]] Int64 steps() const;

 protected:
  void upload(std::size_t field, std::span<const double> column);
  void download(std::size_t field, std::span<double> column);
  void start_steps(Int64 steps);
  // Returns whether there were any to wait for.
  bool await_steps();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// A kernel's code, compiled against a vector of objects. The vector and the device must outlive it.
template <class Object>
class ObjectKernel : public ColumnKernel {
 public:
  // The members that the code can see, by the names that it has for them.
  using Members = std::map<std::string, double Object::*>;

  ObjectKernel(Device& device, const std::string& code, std::vector<Object>& objects, Members members,
               const std::map<std::string, double>& parameters = {}, UInt32 seed = 1)
      : ColumnKernel(device, code, names_of(members), objects.size(), parameters, seed),
        objects_(objects),
        members_(std::move(members)) {}

  void run(Int64 steps = 1) {
    start(steps);
    await();
  }

  // Copies the objects to the device, and returns while it works. Earlier steps are awaited first.
  void start(Int64 steps = 1) {
    await();
    std::vector<double> column(objects_.size());
    std::size_t field = 0;
    for (const auto& [name, member] : members_) {
      for (std::size_t i = 0; i < column.size(); ++i) column[i] = objects_[i].*member;
      upload(field++, column);
    }
    start_steps(steps);
  }

  // Waits for the steps, and copies the objects back.
  void await() {
    if (!await_steps()) return;
    std::vector<double> column(objects_.size());
    std::size_t field = 0;
    for (const auto& [name, member] : members_) {
      download(field++, column);
      for (std::size_t i = 0; i < column.size(); ++i) objects_[i].*member = column[i];
    }
  }

 private:
  static std::vector<std::string> names_of(const Members& members) {
    std::vector<std::string> names;
    for (const auto& [name, member] : members) names.push_back(name);
    return names;
  }

  std::vector<Object>& objects_;
  Members members_;
};

}  // namespace sim
