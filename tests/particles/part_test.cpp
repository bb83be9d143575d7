#include <doctest/doctest.h>

#include "core/files.hpp"
#include "run/simulation.hpp"
#include "support.hpp"

namespace sim {
namespace {

// Three right angles, each with energy k/2.
const std::string hinges = R"(
box: {size: [20, 20, 20]}
time: {dt: 0.01, steps: 0}
particles:
  types: {A: {}}
  create:
    - positions: [[1, 1, 1], [2, 1, 1], [2, 2, 1], [2, 2, 2], [3, 2, 2]]
  angles:
    hinge: {potential: harmonic, k: 2, theta0: pi/2 + 1, members: [[0, 1, 2], [1, 2, 3], [2, 3, 4]]}
)";

struct Hinges {
  TemporaryFolder folder;
  std::optional<Simulation> simulation;

  explicit Hinges(const std::string& backend) {
    replace_file(folder.path() / "run.yaml", hinges);
    simulation.emplace(run::Request{.config = folder.path() / "run.yaml", .backend = backend});
  }

  double energy() { return simulation->measure("particles.angle_energy"); }
  particles::Part& angles() { return simulation->angles(); }
};

}  // namespace

TEST_CASE("on the CPU, an edit to one angle holds at once") {
  Hinges run("cpu");
  CHECK_FALSE(run.angles().on_device());
  CHECK_FALSE(run.angles().device());
  run.angles().from_device();
  run.angles().set_threads(64);
  CHECK(run.angles().launch().threads == 64);
  CHECK(run.energy() == doctest::Approx(3));

  run.angles().set_coefficient(1, "k", 10);
  CHECK(run.energy() == doctest::Approx(7));
  CHECK(run.simulation->measure("sum(k*id over angles)") == 14);
  test::check_refused([&] { run.angles().set_coefficient(3, "k", 1); }, "no term 3");
  test::check_refused([&] { run.angles().set_coefficient(0, "r0", 1); }, "not a coefficient");
  test::check_refused([&] { run.angles().set_threads(2000); }, "1024 threads");
  if (count_gpus() == 0) CHECK_THROWS_AS(run.angles().to_device(), RunError);
}

TEST_CASE("on a GPU, only the angles that are refreshed change" * doctest::skip(count_gpus() == 0)) {
  for (const char* backend : {"cpu", "cuda"}) {
    Hinges run(backend);
    run.angles().to_device();
    run.angles().to_device();
    CHECK(run.angles().device() == 0);
    test::check_refused([&] { run.angles().set_blocks(2); }, "from_device");
    for (const int id : {0, 1, 2}) run.angles().set_coefficient(id, "k", 2 + 2 * (1 << id));
    CHECK(run.energy() == doctest::Approx(3));
    run.angles().refresh(1);
    CHECK(run.energy() == doctest::Approx(5));
    run.angles().refresh(std::vector{0, 1});
    CHECK(run.energy() == doctest::Approx(6));
    run.angles().refresh();
    CHECK(run.energy() == doctest::Approx(10));
  }
}

TEST_CASE("moving angles between the CPU and a GPU changes only rounding" * doctest::skip(count_gpus() == 0)) {
  Hinges still("cpu");
  still.simulation->advance(90);
  Hinges moved("cuda");
  moved.simulation->advance(30);
  moved.angles().from_device();
  moved.simulation->advance(30);
  moved.angles().set_blocks(2);
  moved.angles().set_threads(5);
  moved.angles().to_device();
  moved.simulation->advance(30);
  CHECK(still.energy() < 2.5);
  CHECK(moved.energy() == doctest::Approx(still.energy()).epsilon(1e-11));
}

}  // namespace sim
