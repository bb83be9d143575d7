#include "sets/snapshot.hpp"

#include <algorithm>

#include "sets/kernels/evaluate.hpp"

namespace sim::sets {
namespace {

std::string entry_name(std::size_t series) { return "series" + std::to_string(series); }

std::string kernel_type(io::Type type) {
  constexpr std::array names{"UInt8", "int", "Int64", "float", "double"};
  return names.at(static_cast<int>(type));
}

}  // namespace

FrameSampler::FrameSampler(SnapshotPlan plan) : plan_(std::move(plan)), terms_(*plan_.elements, "snapshots") {
  for (std::size_t i = 0; i < plan_.terms.size(); ++i) {
    if (plan_.copied.contains(i) || is_uniform(i)) continue;
    terms_.add_evaluation(entry_name(i), plan_.terms[i], kernel_type(plan_.format.series[i].type));
  }
}

std::size_t FrameSampler::memory() const {
  return plan_.widths ? std::size_t{4} << 20 : std::min(std::size_t{32} << 20, plan_.format.bytes());
}

bool FrameSampler::is_uniform(std::size_t series) const {
  const std::vector<formula::Expression>& terms = plan_.terms[series];
  return plan_.format.series[series].width < 0 &&
         plan_.format.series[series].bytes() == terms.size() * sizeof(double) &&
         plan_.format.series[series].type == io::Type::float64 &&
         std::ranges::none_of(terms, [](const formula::Expression& term) { return term->varies_by_element; });
}

void FrameSampler::sample(Device& device, const Buffer& staging, Int64 step, double time, std::span<std::byte> frame) {
  std::ranges::copy(bytes_of(time, step), &frame[plan_.format.offset(plan_.terms.size())]);
  for (std::size_t i = 0; i < plan_.terms.size(); ++i) {
    const std::span<std::byte> series = frame.subspan(plan_.format.offset(i), plan_.format.series[i].bytes());
    if (const auto copied = plan_.copied.find(i); copied != plan_.copied.end()) {
      const std::vector<Int64> values = copied->second();
      std::fill(std::ranges::copy(std::as_bytes(std::span(values)), series.begin()).out, series.end(), io::padding);
      continue;
    }
    if (is_uniform(i)) {
      std::vector<double> values;
      for (const formula::Expression& term : plan_.terms[i])
        values.push_back(term.evaluate({static_cast<double>(step)}));
      std::ranges::copy(std::as_bytes(std::span(values)), series.begin());
      continue;
    }
    if (!kernels_.contains(i)) kernels_[i] = device.kernel(program(), entry_name(i));
    const Elements* owner = plan_.owners.empty() ? plan_.elements : plan_.owners[i];
    const Int64 count = owner->count();
    const io::Series& format = plan_.format.series[i];
    const std::size_t element_bytes = series.size() / (format.width < 0 ? count : format.row[0]);
    std::ranges::fill(series.subspan(count * element_bytes), io::padding);
    const auto piece = static_cast<Int64>(staging.size() / element_bytes);
    for (Int64 first = 0; first < count; first += piece) {
      const EvaluateArguments arguments{.out = staging.data(), .first = first, .count = std::min(piece, count - first)};
      kernels_[i].queue(terms_.launch(device.shape_for(arguments.count), arguments, static_cast<double>(step), owner));
      device.download(series.subspan(first * element_bytes, arguments.count * element_bytes), staging.data());
    }
  }
}

}  // namespace sim::sets
