#include "ensemble/agenda.hpp"

#include <fmt/core.h>

#include <limits>
#include <numeric>

#include "parallel/world.hpp"

namespace sim::ensemble {

void Agenda::add(const sets::KernelPass& kernel) {
  kernels_.push_back(&kernel);
  stride_ = std::gcd(stride_, kernel.every());
  varies_in_time_ |= kernel.emitter().varies_in_time();
}

std::string Agenda::types() const {
  std::string code = is_empty() ? "" : "template <int K>\nstruct Code;\n";
  for (std::size_t i = 0; i < kernels_.size(); ++i)
    code += fmt::format("template <>\nstruct Code<{}> {{\n{}}};\n", i, kernels_[i]->code());
  return code;
}

std::string Agenda::members() const {
  return fmt::format("  static constexpr int kernels = {};\n{}", kernels_.size(),
                     is_empty() ? "" : "  template <int K>\n  using Kernel = Code<K>;\n");
}

Int64 Agenda::numbers_in_round() const {
  Int64 count = 0;
  for (const sets::KernelPass* kernel : kernels_) count += static_cast<Int64>(kernel->emitter().count());
  return count;
}

Int64 Agenda::most_rounds() const {
  constexpr Int64 most_numbers = 1 << 18;
  return std::clamp<Int64>(most_numbers / numbers_in_round(), 1, 4096);
}

Int64 Agenda::longest_span() const {
  constexpr Int64 longest = std::numeric_limits<Int64>::max() / 2;
  return is_empty() ? longest : std::min(stride_, longest / most_rounds()) * most_rounds();
}

AgendaView Agenda::plan(Device& device, Int64 origin, Int64 first, Int64 last) {
  if (is_empty()) return {};
  const bool is_new = entries_.size() == 0;
  if (is_new) {
    std::vector<AgendaView::Entry> entries;
    for (const sets::KernelPass* kernel : kernels_) entries.push_back({kernel->every(), kernel->key()});
    entries_ = device.allocate(entries.size() * sizeof(AgendaView::Entry));
    device.upload(entries_.data(), std::as_bytes(std::span(entries)));
    numbers_ = device.allocate((varies_in_time_ ? most_rounds() : 1) * numbers_in_round() * sizeof(double));
    faults_ = device.allocate(most_rounds() * kernels_.size() * sizeof(UInt64));
  }
  first_round_ = round_up(first + 1, stride_);
  std::vector<std::byte> numbers;
  for (Int64 step = first_round_; varies_in_time_ ? step <= last : is_new && numbers.empty(); step += stride_) {
    for (const sets::KernelPass* kernel : kernels_)
      kernel->emitter().append_numbers<double>(numbers, static_cast<double>(step));
  }
  if (!numbers.empty()) device.upload(numbers_.data(), numbers);
  return {.kernels = entries_.data<AgendaView::Entry>(),
          .numbers = numbers_.data<double>(),
          .numbers_apart = varies_in_time_ ? numbers_in_round() : 0,
          .faults = faults_.data<UInt64>(),
          .stride = stride_,
          .first_step = first,
          .last_step = last,
          .step_at_origin = static_cast<double>(origin)};
}

void Agenda::reject_faults(Device& device) const {
  std::vector<UInt64> faults(faults_.size() / sizeof(UInt64));
  device.download(std::as_writable_bytes(std::span(faults)), faults_.data());
  parallel::max_each(faults);
  for (Int64 i = 0; i < std::ssize(faults); ++i) {
    if (faults[i] != 0)
      kernels_[i % kernels_.size()]->reject(first_round_ + i / std::ssize(kernels_) * stride_, faults[i]);
  }
}

}  // namespace sim::ensemble
