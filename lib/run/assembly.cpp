#include "run/assembly.hpp"

#include <fmt/core.h>

#include <ranges>

#include "objects/engine.hpp"
#include "sets/group.hpp"
#include "sets/kernel_pass.hpp"

namespace sim::run {
namespace {

// The others are run by an engine that has adopted them, or change nothing.
constexpr auto lone_passes = std::views::filter(&sets::KernelPass::runs_alone);

class Assembly : public sets::Group {
 public:
  Assembly(EngineMaker make_physics, const sets::EngineContext& context) : device_(context.device) {
    if (make_physics != nullptr) engines_.push_back(make_physics(context));
    if (context.stages.front()["objects"].is_given())
      engines_.push_back(objects::make_engine(context, engines_.empty()));
    for (const auto& engine : engines_) members_.push_back(engine.get());
    for (const scenario::Stage& stage : context.stages) {
      passes_.emplace_back();
      for (const sets::KernelSettings& kernel : sets::read_kernels(stage)) add_passes(kernel, stage);
    }
  }

  [[nodiscard]] sets::Engine& main() const { return *engines_.front(); }
  [[nodiscard]] Int64 size_beside() const { return engines_.size() > 1 ? engines_.back()->size() : 0; }

  [[nodiscard]] double memory() const override { return Group::memory() + static_cast<double>(scratch_bytes_); }

  [[nodiscard]] std::vector<Program> programs() const override {
    std::vector<Program> all = Group::programs();
    for (const sets::KernelPass& pass : passes_ | std::views::join | lone_passes) all.push_back(pass.program());
    return all;
  }

  void define_observables(std::size_t stage, formula::Scope& scope, sets::Measurements& measurements) override {
    main().define_observables(stage, scope, measurements);
  }
  sets::TablePlan table(std::size_t stage, const scenario::Setting& settings) override {
    return main().table(stage, settings);
  }
  void check() override { main().check(); }

  void start() override {
    Group::start();
    scratch_ = device_.allocate(scratch_bytes_);
    for (sets::KernelPass& pass : passes_.front()) pass.load();
  }

  void begin_stage(std::size_t stage) override {
    stage_ = stage;
    Group::begin_stage(stage);
    for (sets::KernelPass& pass : passes_[stage]) pass.load();
  }

  double advance(Int64 steps, bool observed) override {
    const Int64 last = step_ + steps;
    double updates = 0;
    while (main_step_ < last) {
      Int64 next = last;
      for (const sets::KernelPass& pass : passes_[stage_] | lone_passes)
        next = std::min(next, round_up(main_step_ + 1, pass.every()));
      updates += main().advance(next - main_step_, observed && next == last);
      main_step_ = next;
      for (sets::KernelPass& pass : passes_[stage_] | lone_passes) {
        if (next % pass.every() != 0) continue;
        // The elements may have grown in number.
        if (pass.memory() > scratch_.size()) scratch_ = device_.allocate(pass.memory() + pass.memory() / 2);
        pass.run(next, scratch_, faults_);
      }
      main().after_kernels();
    }
    faults_.check();
    // Nothing passes between objects and the rest, so they can take all their steps at once.
    if (engines_.size() > 1) engines_.back()->advance(steps, observed);
    step_ = last;
    return updates;
  }

  void keep(io::StateArchive& archive) override {
    archive.value("assembly's step", step_);
    archive.value("main engine's step", main_step_);
    Group::keep(archive);
  }

 private:
  // One for each kind of element that the kernel is over. The objects' engine runs its own.
  void add_passes(const sets::KernelSettings& kernel, const scenario::Stage& stage) {
    const std::size_t number = passes_.size() - 1;
    const std::vector<sets::Set> all = sets(number);
    const std::vector<scenario::Setting> groups = stage["objects"].items();
    std::vector<std::vector<sets::Set>> alike;
    for (const scenario::Setting& name : kernel.over) {
      const sets::Set& set = sets::find_set(all, name.text(), name.position());
      if (std::ranges::contains(groups, set.name, &scenario::Setting::name)) continue;
      const auto same =
          std::ranges::find(alike, set.elements, [](const auto& known) { return known.front().elements; });
      (same != alike.end() ? *same : alike.emplace_back()).push_back(set);
    }
    for (const std::vector<sets::Set>& some : alike) {
      if (kernel.setting["steps_per_sweep"].is_given())
        kernel.setting["steps_per_sweep"].fail("is only for objects, whose steps can be fused; remove it");
      std::unique_ptr<sets::Editor> editor = main().editor(number, kernel, some);
      if (!editor) kernel.setting["over"].fail(fmt::format("cannot be '{}', which is read-only", some.front().name));
      const sets::KernelPass& pass = passes_.back().emplace_back(kernel, stage, some, std::move(editor), device_);
      scratch_bytes_ = std::max(scratch_bytes_, pass.memory());
    }
  }

  Device& device_;
  std::vector<std::unique_ptr<sets::Engine>> engines_;
  std::deque<std::deque<sets::KernelPass>> passes_;  // by stage
  sets::FaultLog faults_;
  std::size_t scratch_bytes_ = 0;
  Buffer scratch_;
  std::size_t stage_ = 0;
  Int64 step_ = 0;
  Int64 main_step_ = 0;  // ahead of `step_` only if the engine pauses within an advance()
};

}  // namespace

std::unique_ptr<sets::Engine> assemble(EngineMaker make_physics, const sets::EngineContext& context) {
  const bool is_plain = std::ranges::none_of(context.stages, [](const scenario::Stage& stage) {
    return stage["objects"].is_given() || stage["kernels"].is_given();
  });
  return is_plain ? make_physics(context) : std::make_unique<Assembly>(make_physics, context);
}

sets::Engine& main_engine(sets::Engine& assembled) {
  const auto* assembly = dynamic_cast<const Assembly*>(&assembled);
  return assembly != nullptr ? assembly->main() : assembled;
}

Int64 objects_beside(const sets::Engine& assembled) {
  const auto* assembly = dynamic_cast<const Assembly*>(&assembled);
  return assembly != nullptr ? assembly->size_beside() : 0;
}

}  // namespace sim::run
