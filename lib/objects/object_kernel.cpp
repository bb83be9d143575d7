#include "objects/object_kernel.hpp"

#include <fmt/core.h>

#include <numbers>
#include <utility>

#include "objects/sweeper.hpp"

namespace sim {
namespace {

formula::Procedure bind_code(const std::string& code, const sets::UserFields& fields,
                             const std::map<std::string, double>& parameters) {
  if (fields.names().empty() || fields.names().size() > sets::most_fields)
    throw InputError(fmt::format("a kernel's objects need from 1 to {} fields", sets::most_fields));
  formula::Scope shared;
  shared.define("pi", "the constant", std::numbers::pi);
  shared.define("deg", "one degree in radians", std::numbers::pi / 180);
  shared.define("step", "the step number", formula::Expression::step());
  for (const auto& [name, value] : parameters) shared.define(name, "a parameter", value);
  return formula::bind_procedure(formula::parse_statements(code, {std::make_shared<Source>(Source{"code", code})}),
                                 "code", objects::Sweeper::scope_for(fields, shared), {"objects", fields.names()});
}

}  // namespace

struct ColumnKernel::Parts {
  Parts(Device& on, const std::string& code, sets::UserFields columns, const std::map<std::string, double>& parameters,
        UInt32 seed)
      : device(on),
        fields(std::move(columns)),
        sweeper(on, on.target(), "objects", fields, seed, {{bind_code(code, fields, parameters)}}) {}

  Device& device;
  sets::UserFields fields;
  objects::Sweeper sweeper;
  Int64 steps = 0;
  bool is_running = false;

  [[nodiscard]] void* column(std::size_t field, std::size_t count) const {
    if (std::cmp_equal(count, fields.count())) return fields.column(field);
    throw InputError(
        fmt::format("the kernel was compiled for {} objects, but there are {} now", fields.count(), count));
  }
};

ColumnKernel::ColumnKernel(Device& device, const std::string& code, const std::vector<std::string>& fields,
                           std::size_t count, const std::map<std::string, double>& parameters, UInt32 seed)
    : parts_(std::make_unique<Parts>(device, code, sets::UserFields(fields, static_cast<Int64>(count)), parameters,
                                     seed)) {
  parts_->fields.allocate(device);
  parts_->sweeper.load();
}

ColumnKernel::~ColumnKernel() {
  try {
    parts_->device.await();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that has failed no longer uses the memory
  }
}

int ColumnKernel::work_size() const { return parts_->sweeper.shape().threads; }

void ColumnKernel::set_work_size(int threads) {
  if (threads < 1 || threads > most_threads)
    throw InputError(fmt::format("a work size must be from 1 to {}, but it is {}", most_threads, threads));
  parts_->sweeper.set_launch({.threads = threads});
}

Int64 ColumnKernel::steps() const { return parts_->steps; }

void ColumnKernel::upload(std::size_t field, std::span<const double> column) {
  void* destination = parts_->column(field, column.size());
  if (!column.empty()) parts_->device.upload(destination, std::as_bytes(column));
}

void ColumnKernel::download(std::size_t field, std::span<double> column) {
  const void* source = parts_->column(field, column.size());
  if (!column.empty()) parts_->device.download(std::as_writable_bytes(column), source);
}

void ColumnKernel::start_steps(Int64 steps) {
  if (steps < 0) throw InputError("cannot take a negative number of steps");
  parts_->sweeper.start(parts_->steps, parts_->steps + steps);
  parts_->steps += steps;
  parts_->is_running = true;
}

bool ColumnKernel::await_steps() {
  if (!std::exchange(parts_->is_running, false)) return false;
  parts_->sweeper.await();
  return true;
}

}  // namespace sim
