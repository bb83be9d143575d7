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

const Elements& FrameSampler::owner(std::size_t series) const {
  return *(plan_.owners.empty() ? plan_.elements : plan_.owners[series]);
}

std::size_t FrameSampler::element_bytes(std::size_t series) const {
  return plan_.terms[series].size() * io::size_of(plan_.format.series[series].type);
}

std::vector<double> FrameSampler::uniform_values(std::size_t series, Int64 step) const {
  std::vector<double> values;
  for (const formula::Expression& term : plan_.terms[series])
    values.push_back(term.evaluate({static_cast<double>(step)}));
  return values;
}

void FrameSampler::evaluate(std::size_t series, Device& device, const Buffer& staging, Int64 step,
                            std::span<std::byte> values) {
  if (!kernels_.contains(series)) kernels_[series] = device.kernel(program(), entry_name(series));
  const Elements& elements = owner(series);
  const std::size_t each = element_bytes(series);
  const auto piece = static_cast<Int64>(staging.size() / each);
  // Making a launch may be collective, so there is one on every rank, however many pieces it has.
  Launch launch = terms_.launch({}, EvaluateArguments{}, static_cast<double>(step), &elements);
  for (Int64 first = 0; first < elements.count(); first += piece) {
    const EvaluateArguments arguments{
        .out = staging.data(), .first = first, .count = std::min(piece, elements.count() - first)};
    launch.shape = device.shape_for(arguments.count);
    std::ranges::copy(bytes_of(arguments), launch.arguments.begin());
    kernels_[series].queue(launch);
    device.download(values.subspan(first * each, arguments.count * each), staging.data());
  }
}

void FrameSampler::sample(Device& device, const Buffer& staging, Int64 step, double time, std::span<std::byte> frame) {
  std::ranges::copy(bytes_of(time, step), &frame[plan_.format.offset(plan_.terms.size())]);
  for (std::size_t i = 0; i < plan_.terms.size(); ++i) {
    const std::span<std::byte> series = frame.subspan(plan_.format.offset(i), plan_.format.series[i].bytes());
    const auto fill = [&](const auto& values) {
      std::fill(std::ranges::copy(std::as_bytes(std::span(values)), series.begin()).out, series.end(), io::padding);
    };
    if (plan_.copied.contains(i)) {
      fill(plan_.copied.at(i)());
    } else if (is_uniform(i)) {
      fill(uniform_values(i, step));
    } else {
      std::ranges::fill(series.subspan(owner(i).count() * element_bytes(i)), io::padding);
      evaluate(i, device, staging, step, series);
    }
  }
}

void FrameSampler::sample(Device& device, const Buffer& staging, Int64 step, double time, const io::PutInFrame& put) {
  const auto put_once = [&](std::size_t series, const auto& values) {
    if (parallel::is_root()) put(series, 0, std::as_bytes(std::span(values)));
  };
  const auto pad = [&](std::size_t series, std::size_t filled) {
    const parallel::Slice own = parallel::even_slice(static_cast<Int64>(plan_.format.series[series].bytes() - filled));
    put(series, filled + own.first, parallel::Bytes(own.count, io::padding));
  };
  put_once(plan_.terms.size(), bytes_of(time));
  put_once(plan_.terms.size() + 1, bytes_of(step));
  std::map<const Elements*, parallel::Share> shares;
  for (std::size_t i = 0; i < plan_.terms.size(); ++i) {
    if (plan_.copied.contains(i)) {
      const std::vector<Int64> values = plan_.copied.at(i)();
      put(i, parallel::sum_before(std::ssize(values)) * sizeof(Int64), std::as_bytes(std::span(values)));
      pad(i, parallel::sum(values.size()) * sizeof(Int64));
      continue;
    }
    if (is_uniform(i)) {
      put_once(i, uniform_values(i, step));
      continue;
    }
    if (!shares.contains(&owner(i))) shares.emplace(&owner(i), owner(i).share());
    const parallel::Share& share = shares.at(&owner(i));
    const std::size_t each = element_bytes(i);
    parallel::Bytes values(share.count() * each);
    evaluate(i, device, staging, step, values);
    io::put_share(put, i, share, each, values);
    pad(i, share.total() * each);
  }
}

}  // namespace sim::sets
