#include "objects/engine.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "objects/group.hpp"
#include "objects/sweeper.hpp"

namespace sim::objects {
namespace {

constexpr std::size_t most_groups = 64;

class ObjectEngine : public sets::Engine {
 public:
  ObjectEngine(const sets::EngineContext& context, bool is_alone)
      : device_(context.device), first_stage_(context.stages.front()), is_alone_(is_alone) {
    for (const scenario::Setting& group : first_stage_["objects"].items()) {
      if (groups_.size() == most_groups) group.fail(fmt::format("is one set too many; the most is {}", most_groups));
      groups_.emplace_back(group, first_stage_, !first_stage_["compute"]["precision"].is("single"));
    }
    if (groups_.empty())
      first_stage_["objects"].fail("is empty; add a set, as in walkers: {count: 10, fields: {q: 0}}");
    for (std::size_t stage = 0; stage < context.stages.size(); ++stage) plan_stage(context, stage);
  }

  [[nodiscard]] std::vector<sets::Fact> facts() const override {
    std::vector<std::string> counts;
    for (const Group& group : groups_)
      counts.push_back(fmt::format("{} {}, with {}", group.total, group.name, join(group.fields.names())));
    std::vector<sets::Fact> all{{"objects", join(counts, "; ")}};
    if (is_alone_)
      all.push_back(
          {"precision", groups_.front().fields.is_double() ? "double" : "single (stored), double (computed)"});
    return all;
  }

  [[nodiscard]] Int64 size() const override {
    Int64 count = 0;
    for (const Group& group : groups_) count += group.total;
    return count;
  }

  [[nodiscard]] double memory() const override {
    double bytes = 0;
    for (const Group& group : groups_) bytes += group.fields.memory();
    return bytes;
  }

  [[nodiscard]] std::vector<Program> programs() const override {
    std::vector<Program> all;
    for (const Group& group : groups_) all.push_back(group.initial.program());
    for (const std::deque<Sweeper>& stage : sweepers_) {
      for (const Sweeper& sweeper : stage) {
        if (!sweeper.is_idle()) all.push_back(sweeper.program());
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<sets::Placement> placements(std::size_t stage) const override {
    return {{"objects", device_.target().backend, sweepers_[stage].front().shape()}};
  }

  [[nodiscard]] std::vector<sets::Set> sets(std::size_t /*stage*/) const override {
    std::vector<sets::Set> all;
    for (const Group& group : groups_) all.push_back({group.name, &group, {1, formula::Type::condition}});
    return all;
  }

  void define_observables(std::size_t /*stage*/, formula::Scope& /*scope*/,
                          sets::Measurements& /*measurements*/) override {}

  [[nodiscard]] std::vector<sets::SnapshotPlan> snapshots(std::size_t /*stage*/) const override {
    // Beside another engine, the list is that engine's.
    const scenario::Setting save = first_stage_["output"]["save"];
    const std::vector<scenario::Setting> chosen = is_alone_ ? save.items() : std::vector<scenario::Setting>{};
    std::vector<std::string> valid;
    sets::SnapshotPlan plan{.format = {.file_name = "objects.h5"}, .elements = &groups_.front()};
    for (const Group& group : groups_) {
      const io::Type type = group.fields.is_double() ? io::Type::float64 : io::Type::float32;
      for (std::size_t i = 0; i < group.fields.names().size(); ++i) {
        const std::string& field = valid.emplace_back(group.fields.names()[i]);
        if (is_alone_ && save.is_given() && !std::ranges::contains(chosen, field, &scenario::Setting::text)) continue;
        plan.format.series.push_back({group.name + "/" + field, type, {static_cast<std::size_t>(group.total)}});
        plan.terms.push_back({sets::UserFields::variable(i)});
        plan.owners.push_back(&group);
      }
    }
    for (const scenario::Setting& item : chosen) {
      if (!std::ranges::contains(valid, item.text()))
        item.fail(fmt::format("cannot be '{}'. {}", item.text(), suggest(item.text(), valid)));
    }
    plan.format.series.push_back({"time", io::Type::float64});
    plan.format.series.push_back({"step", io::Type::int64});
    plan.format.describe = [](io::Hdf5File& /*file*/, std::size_t /*frames*/) {};
    return {plan};
  }

  void start() override {
    for (Group& group : groups_) {
      group.fields.allocate(device_);
      group.initial.fill(device_);
    }
    begin_stage(0);
  }

  void begin_stage(std::size_t stage) override {
    stage_ = stage;
    for (Sweeper& sweeper : sweepers_[stage]) sweeper.load();
  }

  double advance(Int64 steps, bool /*observed*/) override {
    for (Sweeper& sweeper : sweepers_[stage_]) sweeper.start(step_, step_ + steps);
    for (Sweeper& sweeper : sweepers_[stage_]) sweeper.await();
    step_ += steps;
    return static_cast<double>(steps) * static_cast<double>(size());
  }

  // A sweep checks what it stores.
  void check() override {}

  void keep(io::StateArchive& archive) override {
    archive.value("objects' step", step_);
    for (const Group& group : groups_) {
      const std::size_t bytes = group.fields.is_double() ? sizeof(double) : sizeof(float);
      for (std::size_t i = 0; i < group.fields.names().size(); ++i)
        archive.array("objects", group.share(), bytes, device_, group.fields.column(i));
    }
  }

 private:
  void plan_stage(const sets::EngineContext& context, std::size_t number) {
    const scenario::Stage& stage = context.stages[number];
    const sets::PartRequest own = context.part_request(number, "objects");
    if (!is_alone_ && own.backend && *own.backend != context.target.backend)
      stage["compute"]["objects"]["backend"].fail("must be that of the engine beside them; remove it");
    const std::vector<sets::KernelSettings> kernels = sets::read_kernels(stage);
    const formula::Scope timed = stage.timed_scope(stage.dt());
    std::deque<Sweeper>& sweepers = sweepers_.emplace_back();
    for (const Group& group : groups_) {
      const formula::Scope scope = Sweeper::scope_for(group.fields, timed);
      std::vector<Sweeper::Code> codes;
      LaunchRequest launch = is_alone_ ? context.launches[number] : own.launch;
      Int64 steps_per_sweep = std::numeric_limits<Int64>::max();
      for (const sets::KernelSettings& kernel : kernels) {
        if (!kernel.is_over(group.name)) continue;
        codes.push_back({kernel.bind(scope, {group.name, group.fields.names()}), kernel.every});
        if (launch.threads == 0 && kernel.setting["threads"].is_given()) launch.threads = kernel.threads;
        if (const scenario::Setting limit = kernel.setting["steps_per_sweep"]; !limit.is("auto"))
          steps_per_sweep = std::min<Int64>(steps_per_sweep, limit.integer(stage.constants(), 1, Int64{1} << 52));
      }
      Sweeper& sweeper = sweepers.emplace_back(device_, context.target, group.name, group.fields, stage.seed(), codes);
      sweeper.number_from(group.own.first);
      sweeper.set_launch({launch.blocks, launch.threads > 0 ? launch.threads : sets::usual_work_size});
      sweeper.limit_steps_per_sweep(steps_per_sweep);
    }
  }

  Device& device_;
  const scenario::Stage& first_stage_;
  bool is_alone_;
  std::deque<Group> groups_;
  std::deque<std::deque<Sweeper>> sweepers_;  // by stage and by group
  std::size_t stage_ = 0;
  Int64 step_ = 0;
};

}  // namespace

scenario::Option options() {
  using namespace scenario::declare;
  return named("objects", "Sets of like objects, which have only your fields, and move only by your kernels.",
               section("", "", {number("count", "How many there are."), sets::field_options()}))
      .fixed();
}

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context, bool is_alone) {
  return std::make_unique<ObjectEngine>(context, is_alone);
}

sets::StepLimit largest_step(const scenario::Stages& /*stages*/) { return {1, "no time.dt is given"}; }

}  // namespace sim::objects
