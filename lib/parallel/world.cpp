#include "parallel/world.hpp"

#include <fmt/core.h>

#include <numeric>
#include <utility>

#include "core/process.hpp"
#include "parallel/transport.hpp"

namespace sim::parallel {
namespace {

Transport* joined = nullptr;

void reduce_in_place(std::span<UInt64> words, bool is_sum) {
  if (is_split() && !words.empty())
    std::ranges::copy(joined->reduce({words.begin(), words.end()}, is_sum), words.begin());
}

}  // namespace

std::string several_tasks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const std::string tasks = environment_variable(name); !tasks.empty())
      return tasks == "1" ? "" : fmt::format("{} is {}", name, tasks);
  }
  return "";
}

Membership::Membership() {
  const std::string evidence = several_tasks();
  if (evidence.empty()) return;
  joined = open_transport();
  if (is_split()) return;
  // Each task would do the whole job, in the same folder.
  const bool has_mpi = joined != nullptr;
  if (has_mpi) std::exchange(joined, nullptr)->close();
  throw InputError(fmt::format("{}, but {}. Or start one task, or give each a --member of a sweep.", evidence,
                               has_mpi ? "MPI sees only this task. Use the launcher of the MPI that sim was built with"
                                       : "this sim was built without MPI. Build it with MPI"));
}

Membership::~Membership() {
  if (joined != nullptr) std::exchange(joined, nullptr)->close();
}

Transport* transport() { return joined; }
int rank() { return joined != nullptr ? joined->rank : 0; }
int size() { return joined != nullptr ? joined->size : 1; }

const std::vector<int>& local_ranks() {
  static const std::vector alone{0};
  return joined != nullptr ? joined->local_ranks : alone;
}

int local_rank() { return static_cast<int>(std::ranges::find(local_ranks(), rank()) - local_ranks().begin()); }

void together(const std::function<void()>& work) {
  if (!is_split()) return work();
  barrier();
  std::optional<Failure> own;
  std::exception_ptr thrown;
  try {
    work();
    return barrier();
  } catch (const Interrupted&) {
    own.reset();
  } catch (const Error& failure) {
    own = {failure.status(), failure.what()};
    thrown = std::current_exception();
  } catch (const std::exception& failure) {
    own = {ExitStatus::run_failed, failure.what()};
  }
  const Failure first = joined->recover(own);
  // Only a failure that all share keeps its type, so that all catch it in the same place.
  if (all(thrown && own && own->text == first.text)) std::rethrow_exception(thrown);
  throw Error(first.status, first.text);
}

void on_root(const std::function<void()>& work) {
  together([&] {
    if (is_root()) work();
  });
}

Bytes all_gather_bytes(Bytes own) { return is_split() && !own.empty() ? joined->all_gather(std::move(own)) : own; }

Bytes concatenate_bytes(Bytes own) {
  if (!is_split()) return own;
  const std::vector<UInt64> sizes = all_gather<UInt64>(own.size());
  return std::ranges::max(sizes) == 0 ? own : joined->all_gather(std::move(own), sizes);
}

std::vector<Bytes> all_to_all_bytes(std::vector<Bytes> to_each) {
  if (!is_split()) return to_each;
  std::vector<UInt64> sizes(size());
  std::ranges::transform(to_each, sizes.begin(), &Bytes::size);
  sizes = joined->all_to_all(sizes);
  const auto held = std::make_shared<std::pair<std::vector<Bytes>, std::vector<Bytes>>>(std::move(to_each), size());
  auto& [sent, received] = *held;
  received[rank()] = std::move(sent.at(rank()));
  std::vector<Message> sends;
  std::vector<Message> receives;
  for (int other = 0; other < size(); ++other) {
    if (other == rank()) continue;
    received[other].resize(sizes[other]);
    sends.push_back({other, sent.at(other)});
    receives.push_back({other, received[other]});
  }
  joined->await(joined->post(sends, receives, held));
  return std::move(received);
}

void sum_each(std::span<UInt64> words) { reduce_in_place(words, true); }
void max_each(std::span<UInt64> words) { reduce_in_place(words, false); }

void sum_each(std::span<double> values) {
  const auto each = from_bytes<double>(all_gather_bytes(to_bytes<double>(values)));
  for (std::size_t i = 0; i < each.size(); ++i) {
    double& total = values[i % values.size()];
    total = i < values.size() ? each[i] : total + each[i];
  }
}

bool any(bool own) {
  UInt64 count = own ? 1 : 0;
  sum_each({&count, 1});
  return count > 0;
}

Int64 sum_before(Int64 own) {
  const std::vector<Int64> each = all_gather(own);
  return std::accumulate(each.begin(), each.begin() + rank(), Int64{0});
}

}  // namespace sim::parallel
