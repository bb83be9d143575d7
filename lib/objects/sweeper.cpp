#include "objects/sweeper.hpp"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "core/text.hpp"
#include "formula/rewrite.hpp"
#include "objects/group.hpp"
#include "objects/kernels/sweep.hpp"

namespace sim::objects {
namespace {

using formula::Expression;

std::string member_of(const char* name, const std::set<std::size_t>& numbers) {
  std::vector<std::string> tests{"false"};
  for (const std::size_t number : numbers) tests.push_back(fmt::format("n == {}", number));
  return fmt::format("  static constexpr bool {}(int n) {{ return {}; }}\n", name, join(tests, " || "));
}

}  // namespace

formula::Scope Sweeper::scope_for(const sets::UserFields& fields, const formula::Scope& timed) {
  formula::Scope scope(&timed);
  define_object(fields, scope);
  // Time moves on within a sweep, so the device works it out.
  for (const char* name : {"step", "t", "stage_time"}) {
    const auto on_device = [&timed, name](const Position& use) {
      return formula::substitute(timed.look_up(name, use), Expression::step(), Expression::variable("element.step()"));
    };
    if (std::ranges::contains(timed.names(), name)) scope.define(name, {"the clock's", on_device, false, true});
  }
  return scope;
}

Sweeper::Sweeper(Device& device, const Target& target, std::string name, const sets::UserFields& fields, double seed,
                 const std::vector<Code>& kernels)
    : device_(device),
      backend_(target.backend),
      name_(std::move(name)),
      fields_(fields),
      seed_(static_cast<UInt32>(seed)) {
  std::set<std::size_t> changed;
  for (const auto& [procedure, every] : kernels) {
    if (procedure.results.empty()) continue;
    std::vector<Expression> values;
    for (const std::string& field : fields.names()) {
      const auto result = std::ranges::find(procedure.results, field, &formula::Procedure::Result::name);
      if (result != procedure.results.end()) changed.insert(values.size());
      values.push_back(result != procedure.results.end() ? result->after : sets::UserFields::variable(values.size()));
    }
    code_ += emitter_.function("kernel", procedure, values, static_cast<int>(schedules_.size()));
    sets::require_room(emitter_, procedure.results.front().position);
    stride_ = schedules_.empty() ? every : std::gcd(stride_, every);
    schedules_.push_back({every, procedure.first_site});
  }
  std::set<std::size_t> skipping;
  for (std::size_t i = 0; i < schedules_.size(); ++i) {
    if (schedules_[i].every != stride_) skipping.insert(i);
  }
  code_ =
      fmt::format("struct Code {{\n  static constexpr int fields = {}, kernels = {}, number_count = {};\n{}{}{}}};\n",
                  fields.names().size(), schedules_.size(), emitter_.count(), member_of("is_changed", changed),
                  member_of("skips_rounds", skipping), code_);
}

// With few fields, only loads of 16 bytes keep enough of them in flight to fill the memory bus.
int Sweeper::width() const { return fields_.names().size() > 4 ? 1 : fields_.is_double() ? 2 : 4; }

Program Sweeper::program() const {
  return {"objects",
          {"objects/kernels/sweep.hpp"},
          code_ + fmt::format("using Run = objects::Sweep<{}, Code, {}>;\n", fields_.real_name(), width()),
          {{"run", "Run", launch_.threads}}};
}

LaunchShape Sweeper::shape() const {
  const auto tiles = divide_up<Int64>(fields_.count(), launch_.threads * (backend_ == Backend::cuda ? width() : 1));
  const Int64 most = backend_ == Backend::cuda ? most_blocks : Int64{8} * device_.workers();
  return {launch_.blocks > 0 ? launch_.blocks : std::clamp<Int64>(tiles, 1, most), launch_.threads};
}

void Sweeper::set_launch(LaunchRequest launch) {
  launch_ = launch;
  kernel_.reset();
}

void Sweeper::load() {
  if (is_idle() || kernel_) return;
  kernel_ = device_.kernel(program(), "run");
  if (fault_.size() == 0) fault_ = device_.allocate(sizeof(UInt64));
}

void Sweeper::start(Int64 done, Int64 last) {
  load();
  last_ = last;
  for (Int64 first = round_up(done + 1, stride_); first <= last && !is_idle();) {
    const Int64 rounds = std::min((last - first) / stride_ + 1, most_rounds_);
    const SweepArguments arguments{fields_.columns(),
                                   fields_.count(),
                                   first_id_,
                                   first,
                                   stride_,
                                   fault_.data<UInt64>(),
                                   static_cast<UInt32>(rounds),
                                   seed_};
    Launch launch{shape(), bytes_of(arguments), {}};
    emitter_.append_numbers<double>(launch.numbers, static_cast<double>(first));
    for (const auto& [every, first_site] : schedules_) {
      // Past the sweep's end, one round is as good as another.
      const auto in_rounds = [&](Int64 steps) { return static_cast<UInt32>(std::min(steps / stride_, rounds)); };
      const Schedule schedule{in_rounds(round_up(first, every) - first), in_rounds(every), first_site};
      launch.numbers.append_range(bytes_of(schedule));
    }
    first += rounds * stride_;
    first > last ? kernel_->start(std::move(launch)) : kernel_->queue(std::move(launch));
  }
}

void Sweeper::await() {
  if (fault_.size() == 0) return;
  UInt64 fault = 0;
  device_.download(std::as_writable_bytes(std::span(&fault, 1)), fault_.data());
  if (fault == 0) return;
  device_.upload(fault_.data(), bytes_of(UInt64{0}));
  throw RunError(fmt::format(
      "the kernels over '{}' diverged: by step {}, '{}' of object {} is not a finite number. Look for a division by "
      "zero or the root of a negative number, or use a shorter time step.",
      name_, last_, fields_.names()[sets::Fault::result(fault)], sets::Fault::id(fault)));
}

}  // namespace sim::objects
