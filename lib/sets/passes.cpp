#include "sets/passes.hpp"

#include <algorithm>

#include "sets/kernels/evaluate.hpp"
#include "sets/kernels/reduce.hpp"

namespace sim::sets {

using formula::Expression;

Expression Pass::result(std::function<double(const std::vector<double>&)> read) {
  const auto value = [this, read = std::move(read)](const formula::Context& context) {
    if (step_ != context.step) results_ = run(context.step);
    step_ = context.step;
    return read(results_);
  };
  return Expression::uniform(value, wave_ + 1);
}

std::size_t Pass::place_of(const Expression& term, std::vector<Expression>& list) {
  const std::size_t place =
      std::ranges::find_if(list, [&](const Expression& known) { return known.same_as(term); }) - list.begin();
  if (place == list.size()) list.push_back(term);
  return place;
}

const TermProgram& Pass::terms() {
  if (!terms_) add_kernels(terms_.emplace(elements_, "observables"));
  return *terms_;
}

Expression ReductionPass::sum(const Expression& term) {
  return result([place = place_of(term, sums_)](const std::vector<double>& totals) { return totals[place]; });
}

Expression ReductionPass::maximum(const Expression& term) {
  return result([this, place = place_of(term, maxima_)](const std::vector<double>& totals) {
    return totals[sums_.size() + place];
  });
}

std::vector<double> ReductionPass::run(double step) {
  constexpr Int64 most_on_host = 256;
  constexpr Int64 shortest_part = 16;
  const Int64 most_parts = device().target().backend == Backend::cpu ? most_on_host : Int64{1} << 18;
  const Int64 parts = std::clamp<Int64>(divide_up(elements().count(), shortest_part), 1, most_parts);
  const auto count = std::ssize(sums_) + std::ssize(maxima_);
  if (parts_.size() == 0) {
    reduce_ = device().kernel(program(), "reduce");
    fold_ = device().kernel(program(), "fold");
  }
  if (const std::size_t bytes = (2 * parts + most_on_host) * count * sizeof(double); parts_.size() < bytes)
    parts_ = device().allocate(bytes);

  ReduceArguments last{.out = parts_.data<double>(), .items = elements().count(), .parts = parts};
  // Waking other cores would take longer than so few items do.
  const bool is_tiny = device().target().backend == Backend::cpu && last.items < 4096;
  reduce_.queue(terms().launch(device().shape_for(is_tiny ? 1 : parts), last, step));
  while (last.parts > most_on_host) {
    constexpr Int64 fan = 32;
    last = {last.out, last.out + last.parts * count, last.parts, std::max(divide_up(last.parts, fan), most_on_host)};
    fold_.queue({device().shape_for(last.parts), bytes_of(last)});
  }

  std::vector<double> totals(last.parts * count);
  device().download(std::as_writable_bytes(std::span(totals)), last.out);
  const auto fold = [&](std::vector<double> all) {
    for (Int64 i = count; i < std::ssize(all); ++i)
      all[i % count] = combine(i % count < std::ssize(sums_), all[i % count], all[i]);
    all.resize(count);
    return all;
  };
  return fold(parallel::all_gather_each(fold(std::move(totals))));
}

Expression ProbePass::probe(const Expression& term, const Expression& membership,
                            const std::vector<WeightedElement>& around) {
  const std::size_t first = listed_.size();
  for (const WeightedElement& element : around) listed_.push_back(element.number);
  const std::size_t value_place = place_of(term, probed_);
  const std::size_t member_place = place_of(membership, probed_);

  return result([=, this](const std::vector<double>& values) {
    const auto read = [&](std::size_t i, std::size_t place) { return values[(first + i) * probed_.size() + place]; };
    bool all_are_members = true;
    for (std::size_t i = 0; i < around.size(); ++i) all_are_members &= read(i, member_place) != 0;
    double sum = 0;
    double total_weight = 0;
    for (std::size_t i = 0; i < around.size(); ++i) {
      // A negative weight extrapolates, which is sound only with the whole stencil.
      if (read(i, member_place) == 0 || (around[i].weight < 0 && !all_are_members)) continue;
      sum += around[i].weight * read(i, value_place);
      total_weight += around[i].weight;
    }
    return sum / total_weight;
  });
}

std::vector<double> ProbePass::run(double step) {
  const std::size_t each = probed_.size();
  if (!held_) {
    std::vector<Int64> numbers = elements().share().find(listed_);
    held_.emplace();
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (numbers[i] >= 0) held_->push_back(i);
    }
    std::erase(numbers, -1);
    list_ = device().allocate(numbers.size() * sizeof(Int64));
    if (!numbers.empty()) device().upload(list_.data(), std::as_bytes(std::span(numbers)));
    values_ = device().allocate(numbers.size() * each * sizeof(double));
    kernel_ = device().kernel(program(), "probe");
  }
  const EvaluateArguments arguments{.out = values_.data(), .listed = list_.data<Int64>(), .count = std::ssize(*held_)};
  kernel_.queue(terms().launch(device().shape_for(arguments.count), arguments, step));
  std::vector<UInt64> own(held_->size() * each);
  if (!own.empty()) device().download(std::as_writable_bytes(std::span(own)), values_.data());
  // Just one rank has each value, so a sum of their bits gives it to all.
  std::vector<UInt64> bits(listed_.size() * each);
  for (std::size_t i = 0; i < own.size(); ++i) bits[(*held_)[i / each] * each + i % each] = own[i];
  parallel::sum_each(bits);
  return parallel::from_bytes<double>(std::as_bytes(std::span(bits)));
}

}  // namespace sim::sets
