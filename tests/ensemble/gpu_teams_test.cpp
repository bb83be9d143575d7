// Runs the GPU's loops on host threads, so that a machine with no GPU still checks the mappings.
#include <doctest/doctest.h>

#include <atomic>
#include <barrier>
#include <cstring>
#include <deque>
#include <numeric>
#include <thread>
#include <vector>

#include "device/cpu/kernels/block.hpp"
#include "ensemble/elements.hpp"
#include "ensemble/kernels/hermite.hpp"
#include "ensemble/kernels/loop_gpu.hpp"
#include "ensemble/kernels/wisdom_holman.hpp"

namespace sim::ensemble {
namespace {

template <template <class> class Kind, bool IsKeplerian>
struct SixBodies {
  template <class Gravity>
  using Method = Kind<Gravity>;
  static constexpr int bodies = 6, members = IsKeplerian ? 5 : 6, work_fields = 99, number_count = 1, kernels = 0;
  static constexpr bool is_adaptive = !IsKeplerian, is_keplerian = IsKeplerian, has_megno = false;
  static constexpr bool is_relativistic = false, is_oblate = false;
  static constexpr bool has_formulas = false, watches_crossings = true, watches_transits = false;

  template <class T, class Element>
  static Array<T, 1> formulas(const Element& /*element*/, const double* /*numbers*/) {
    return {};
  }
};

struct Meeting {
  explicit Meeting(int size) : barrier(size) {}

  std::barrier<> barrier;
  std::atomic<int> votes = 0;
};

struct HostCrew {
  static inline thread_local Meeting* meeting = nullptr;
  static inline thread_local int arrivals = 0;

  static void synchronise() {
    ++arrivals;
    meeting->barrier.arrive_and_wait();
  }
  static bool any(bool vote) {
    meeting->votes += vote ? 1 : 0;
    synchronise();
    const bool found = meeting->votes > 0;
    synchronise();
    meeting->votes -= vote ? 1 : 0;
    return found;
  }
};

struct HostThread : CpuBlock {
  int thread;
};

constexpr Layout layout{.bodies = 6, .monitors = cause::first_formula - cause::first_monitor};
constexpr int systems = 9;

// Crowded, with large planets, so that some merge.
void fill(const Record& record, int system) {
  record.of(0, body_field::mass) = 1;
  for (int body = 1; body < layout.bodies; ++body) {
    record.of(body, body_field::mass) = 1e-5 * body;
    record.of(body, body_field::radius) = 0.05;
    record.set_motion(body, Conic{1, 1 + 0.04 * body, 0.1, 0.01 * body, 0.1 * system * body, 0}.motion_at(-0.1 * body));
  }
  rebase_energy(record, {.g = 1}, 0);
  record[field::look] = look::opening;
  record[field::needs_start] = 1;
  record[field::next_sample] = never;
}

template <class Model, Mapping Kind>
std::vector<double> run_block(int threads) {
  std::vector<double> records(Sheet::tile * layout.fields());
  std::vector<double> before(records.size());
  std::vector<double> work(Sheet::tile * Model::work_fields);
  std::vector<Int64> list(systems);
  std::ranges::iota(list, 0);
  std::vector<Event> events(100);
  Tally tally{};
  AdvanceArguments arguments{.sheets = {{records.data(), layout.fields()},
                                        {before.data(), layout.fields()},
                                        {work.data(), Model::work_fields}},
                             .layout = layout,
                             .list = list.data(),
                             .count = systems,
                             .tally = &tally,
                             .events = events.data(),
                             .event_capacity = events.size(),
                             .target = 1,
                             .turns = 1000,
                             .looks_ahead = true,
                             .rules = {.constants = {.g = 1},
                                       .dt = 0.125,
                                       .dt_to_four_thirds = 0.0625,
                                       .step_factor = 0.5,
                                       .duration = 1,
                                       .step_budget = never}};
  arguments.rules.monitors.actions[cause::collision] = Action::merge;
  for (int system = 0; system < systems; ++system) fill({arguments.sheets.records.row(system), Model::bodies}, system);

  constexpr TeamShape shape{Kind, Model::members, false};
  std::vector<double> scratch(shape.teams_in(threads) * shape.scratch_size());
  const int crew_size = Kind == Mapping::pair ? threads : warp_size;
  std::deque<Meeting> meetings;
  for (int first = 0; first < threads; first += crew_size) meetings.emplace_back(std::min(crew_size, threads - first));
  std::vector<int> arrivals(threads);
  std::vector<std::jthread> running;
  for (int thread = 0; thread < threads; ++thread) {
    running.emplace_back([&, thread] {
      HostCrew::meeting = &meetings[thread / crew_size];
      GpuAdvance<Model, Kind, HostCrew>::run(HostThread{{0, 1, threads, scratch.data()}, thread}, arguments, {});
      arrivals[thread] = HostCrew::arrivals;
      HostCrew::meeting->barrier.arrive_and_drop();
    });
  }
  running.clear();
  // A GPU needs every thread of a crew at every barrier.
  for (int thread = 0; thread < threads; ++thread) CHECK(arrivals[thread] == arrivals[thread / crew_size * crew_size]);
  CHECK(tally.events > 3);
  for (int system = 0; system < systems; ++system)
    CHECK(Record{arguments.sheets.records.row(system)}[field::time] >= 1);
  return records;
}

}  // namespace

TEST_CASE_TEMPLATE("the three mappings give the same bits, with spare threads and unfilled blocks", Model,
                   SixBodies<WisdomHolman, true>, SixBodies<HermiteAdaptive, false>) {
  const std::vector<double> expected = run_block<Model, Mapping::system>(4);
  CHECK(run_block<Model, Mapping::body>(39) == expected);
  CHECK(run_block<Model, Mapping::pair>(33) == expected);
}

}  // namespace sim::ensemble
