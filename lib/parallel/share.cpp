#include "parallel/share.hpp"

#include <numeric>

namespace sim::parallel {
namespace {

int even_owner(Int64 total, Int64 number) {
  const Int64 shorter = total / size();
  const Int64 in_longer = total % size() * (shorter + 1);
  return static_cast<int>(number < in_longer ? number / (shorter + 1)
                                             : total % size() + (number - in_longer) / shorter);
}

}  // namespace

Slice even_slice(Int64 total, Int64 grain, int of) {
  const Int64 grains = divide_up(total, grain);
  const auto start = [&](Int64 part) {
    return std::min(total, grain * (grains / size() * part + std::min(part, grains % size())));
  };
  return {start(of), start(of + 1) - start(of)};
}

Share::Share(const Cell& whole, const Cell& first, const Cell& extent) : total_(Int64{whole[0]} * whole[1] * whole[2]) {
  for (Int64 z = first[2]; z < first[2] + extent[2]; ++z) {
    for (Int64 y = first[1]; y < first[1] + extent[1]; ++y) add({(z * whole[1] + y) * whole[0] + first[0], extent[0]});
  }
}

Share::Share(Int64 total, std::span<const Int64> numbers) : total_(total) {
  for (const Int64 number : numbers) add({number, 1});
}

Share Share::dealt(Int64 total, Int64 grain) {
  Share share(total, Slice{});
  for (Int64 first = rank() * grain; first < total; first += size() * grain)
    share.add({first, std::min(grain, total - first)});
  return share;
}

void Share::add(Slice run) {
  if (run.count <= 0) return;
  count_ += run.count;
  if (runs_.empty() || runs_.back().end() != run.first) return runs_.push_back(run);
  runs_.back().count += run.count;
}

Int64 Share::number_of(Int64 held) const {
  auto run = runs_.begin();
  for (; held >= run->count; ++run) held -= run->count;
  return run->first + held;
}

std::vector<Int64> Share::find(std::span<const Int64> numbers) const {
  std::vector<std::size_t> rising(numbers.size());
  std::ranges::iota(rising, 0);
  const auto number_at = [&](std::size_t i) { return numbers[i]; };
  std::ranges::sort(rising, {}, number_at);
  std::vector<Int64> found(numbers.size(), -1);
  Int64 before = 0;
  for (const Slice& run : runs_) {
    auto next = std::ranges::lower_bound(rising, run.first, {}, number_at);
    for (; next != rising.end() && numbers[*next] < run.end(); ++next)
      found[*next] = before + numbers[*next] - run.first;
    before += run.count;
  }
  return found;
}

std::optional<Slice> Share::as_slice() const {
  if (any(runs_.size() > 1)) return std::nullopt;
  return runs_.empty() ? Slice{} : runs_.front();
}

// The values travel in rounds, so that little memory is needed beyond the two arrays.
Bytes Share::to_even_slice(std::span<const std::byte> held, std::size_t element_bytes) const {
  const Slice own = even_slice(total_);
  Bytes values(own.count * element_bytes);
  const Int64 most_in_round = std::max<Int64>((Int64{16} << 20) / static_cast<Int64>(element_bytes), 1);
  auto next = runs_.begin();
  Slice rest;
  do {
    std::vector<std::vector<Slice>> places(size());
    std::vector<Bytes> parcels(size());
    for (Int64 room = most_in_round; room > 0 && (rest.count > 0 || next != runs_.end());) {
      if (rest.count == 0) rest = *next++;
      const int owner = even_owner(total_, rest.first);
      const Int64 count = std::min({rest.count, room, even_slice(total_, 1, owner).end() - rest.first});
      places.at(owner).push_back({rest.first, count});
      const std::span taken = held.first(count * element_bytes);
      parcels[owner].insert(parcels[owner].end(), taken.begin(), taken.end());
      held = held.subspan(taken.size());
      rest = {rest.first + count, rest.count - count};
      room -= count;
    }
    places = all_to_all(std::move(places));
    parcels = all_to_all_bytes(std::move(parcels));
    for (int sender = 0; sender < size(); ++sender) {
      const std::byte* value = parcels[sender].data();
      for (const Slice& place : places[sender]) {
        std::memcpy(&values[(place.first - own.first) * element_bytes], value, place.count * element_bytes);
        value += place.count * element_bytes;
      }
    }
  } while (any(rest.count > 0 || next != runs_.end()));
  return values;
}

// Each rank sorts one range of the keys, and answers for it.
std::vector<Int64> places_among(std::span<const Int64> keys, std::span<const Int64> wanted) {
  const Int64 range = max<Int64>(keys.empty() ? 0 : std::ranges::max(keys)) + 1;
  const auto owner = [&](Int64 key) { return even_owner(range, std::min(key, range - 1)); };
  const auto deal = [&](std::span<const Int64> list) {
    std::vector<std::vector<Int64>> to_each(size());
    for (const Int64 key : list) to_each[owner(key)].push_back(key);
    return all_to_all(std::move(to_each));
  };
  std::vector<Int64> sorted;
  for (const std::vector<Int64>& list : deal(keys)) sorted.append_range(list);
  std::ranges::sort(sorted);
  const Int64 before = sum_before(std::ssize(sorted));

  std::vector<std::vector<Int64>> answers = deal(wanted);
  for (std::vector<Int64>& list : answers) {
    for (Int64& key : list) key = before + (std::ranges::lower_bound(sorted, key) - sorted.begin());
  }
  answers = all_to_all(std::move(answers));
  std::vector<std::size_t> taken(size());
  std::vector<Int64> places;
  for (const Int64 key : wanted) places.push_back(answers[owner(key)][taken[owner(key)]++]);
  return places;
}

}  // namespace sim::parallel
