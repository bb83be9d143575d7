#pragma once

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/kernels/array.hpp"

// The ranks that share a job. Each runs the same program, and makes the same collective calls in the same order, from
// its main thread. One process is a world of one.
namespace sim::parallel {

using Bytes = std::vector<std::byte>;

// While one lives, the tasks of a launcher such as mpirun are one world. Throws if there are several that cannot be.
class Membership {
 public:
  Membership();
  Membership(const Membership&) = delete;
  Membership& operator=(const Membership&) = delete;
  ~Membership();
};

// The launcher's variable that says that there are several, as in "PMI_SIZE is 4". Empty if there is none.
std::string several_tasks();

int rank();
int size();
inline bool is_root() { return rank() == 0; }
inline bool is_split() { return size() > 1; }
// Those on this host, in order, and this rank's place among them.
const std::vector<int>& local_ranks();
int local_rank();

// All that follows is collective, but for the two conversions.

// If `work` throws on any rank, the others leave it at their next wait, and this throws an Error with the same status
// and text on all. They are then in step again. Elsewhere, catch only what no other rank needs to know of.
void together(const std::function<void()>& work);
// Likewise, for work that only the root does.
void on_root(const std::function<void()>& work);

template <class T>
Bytes to_bytes(std::span<const T> values) {
  static_assert(std::is_trivially_copyable_v<T>);
  return {std::as_bytes(values).begin(), std::as_bytes(values).end()};
}

template <class T>
std::vector<T> from_bytes(std::span<const std::byte> bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(values)).begin());
  return values;
}

// Each rank's bytes, end to end. For the first, all must give equally many.
Bytes all_gather_bytes(Bytes own);
Bytes concatenate_bytes(Bytes own);
std::vector<Bytes> all_to_all_bytes(std::vector<Bytes> to_each);

// By rank.
template <class T>
std::vector<T> all_gather(const T& own) {
  return from_bytes<T>(all_gather_bytes(to_bytes(std::span(&own, 1))));
}

// Lists of one length, joined in the order of the ranks.
template <class T>
std::vector<T> all_gather_each(const std::vector<T>& own) {
  return from_bytes<T>(all_gather_bytes(to_bytes(std::span(own))));
}

// Lists of any lengths, likewise.
template <class T>
std::vector<T> concatenate(const std::vector<T>& own) {
  return from_bytes<T>(concatenate_bytes(to_bytes(std::span(own))));
}

// Gives all the vector or string of one rank.
template <class List>
void broadcast_list(List& list, int from = 0) {
  using Item = typename List::value_type;
  const auto all = concatenate(rank() == from ? std::vector<Item>(list.begin(), list.end()) : std::vector<Item>());
  list.assign(all.begin(), all.end());
}

template <class T>
T broadcast(const T& value, int from = 0) {
  return all_gather(value)[from];
}

// Takes a list for each rank, and returns the list from each.
template <class T>
std::vector<std::vector<T>> all_to_all(std::vector<std::vector<T>> lists) {
  std::vector<Bytes> packed;
  for (std::vector<T>& list : lists) {
    packed.push_back(to_bytes(std::span<const T>(list)));
    list = std::vector<T>();
  }
  lists.clear();
  for (const Bytes& bytes : all_to_all_bytes(std::move(packed))) lists.push_back(from_bytes<T>(bytes));
  return lists;
}

// Item by item. Sums wrap, so they suit signed and fixed-point numbers too.
void sum_each(std::span<UInt64> words);
void max_each(std::span<UInt64> words);
// In the order of the ranks, so that the bits repeat.
void sum_each(std::span<double> values);

bool any(bool own);
inline bool all(bool own) { return !any(!own); }
inline void barrier() { any(false); }

template <class T>
T sum(T own) {
  const std::vector<T> each = all_gather(own);
  for (T total = each.front(); const T& value : std::span(each).subspan(1)) own = total += value;
  return own;
}

// Over the ranks before this one.
Int64 sum_before(Int64 own);

// These two are NaN if any rank's is.
template <class T>
T max(T own) {
  const std::vector<T> each = all_gather(own);
  return *std::ranges::max_element(each,
                                   [](T a, T b) { return a < b || b != b; });  // NOLINT(misc-redundant-expression)
}

template <class T>
T min(T own) {
  const std::vector<T> each = all_gather(own);
  return *std::ranges::min_element(each,
                                   [](T a, T b) { return a < b || a != a; });  // NOLINT(misc-redundant-expression)
}

}  // namespace sim::parallel
