#include "lattice/stream.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/log.hpp"
#include "core/text.hpp"
#include "lattice/kernels/running_sum.hpp"
#include "sets/kernels/evaluate.hpp"

namespace sim::lattice {
namespace {

using scenario::Setting;

void check_name(const Setting& stream) {
  std::string name = lower_case(stream.name());
  std::ranges::replace(name, '-', '_');
  if (!formula::is_name("_" + name) || name.empty())
    stream.fail("names a file, so use only letters, digits, '-' and '_'");
  if (name == "lattice" || name == "particles" || name.ends_with("_2d"))
    stream.fail("would take the name of another file; choose another");
}

FieldRange read_window(const Setting& stream, const Grid& grid, const formula::Scope& constants) {
  // So that a coordinate on a cell's face or centre falls to the same side whatever its rounding.
  constexpr double slack = 1e-6;
  const auto in_cells = [&](double coordinate, int axis) {
    return (coordinate - grid.box.origin.at(axis)) / grid.spacing;
  };
  FieldRange window = grid.every_cell();
  if (const Setting box = stream["box"]; box.is_given()) {
    const std::array origin = io::read_point(box["origin"], grid.dimensions(), constants);
    const std::array size = io::read_point(box["size"], grid.dimensions(), constants);
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      const auto centres_below = [&](double coordinate) {
        return static_cast<int>(
            std::clamp<double>(std::ceil(in_cells(coordinate, axis) - 0.5 - slack), 0, grid.size[axis]));
      };
      window.first[axis] = centres_below(origin.at(axis));
      window.extent[axis] = centres_below(origin.at(axis) + size.at(axis)) - window.first[axis];
      if (window.extent[axis] <= 0)
        box.fail(fmt::format("holds no cell's centre along {}", scenario::axis_names.at(axis)));
    }
  }
  for (int axis = 0; axis < 3; ++axis) {
    const Setting coordinate = stream["slice"][scenario::axis_names.at(axis)];
    if (!coordinate.is_given()) continue;
    if (axis >= grid.dimensions()) coordinate.fail("names z, but the box is 2-D");
    const double place = in_cells(coordinate.number(constants), axis);
    if (place < -slack || place > grid.size[axis] + slack) {
      coordinate.fail(fmt::format("is outside the box, which reaches from {} to {}", grid.box.origin.at(axis),
                                  grid.box.origin.at(axis) + grid.box.size.at(axis)));
    }
    window.first[axis] = std::min(static_cast<int>(place + slack), grid.size[axis] - 1);
    window.extent[axis] = 1;
  }
  return window;
}

}  // namespace

Stream::Stream(const Setting& settings, const sets::EngineContext& context, const std::deque<Cells>& all_cells)
    : device_(context.device) {
  check_name(settings);
  const FieldRange window =
      read_window(settings, all_cells.front().model().method().grid, context.stages.front().constants());
  for (const Cells& whole : all_cells) cells_.emplace_back(whole, window);
  if (settings["average"].is_given()) {
    settings.reject({"save"}, "needs a stream of its own, apart from 'average'");
    plan_average(settings, context);
  } else {
    settings.reject({"from"}, "does not apply without 'average'");
  }
}

void Stream::plan_average(const Setting& settings, const sets::EngineContext& context) {
  const scenario::Stage& first = context.stages.front();
  const double start = std::max(0.0, std::ceil(settings["from"].number(first.constants()) / first.dt() - 1e-6));
  if (start > static_cast<double>(context.most_steps)) {
    log::warning(fmt::format("'{}' is after the end of the run, at t = {:.6g}, so nothing will be averaged",
                             settings["from"].path(), first.time(context.most_steps)));
  }
  first_sample_ = static_cast<Int64>(std::min(start, 0x1p53));
  // Nothing crosses a cell in fewer than 20 steps, so a long average loses nothing by leaving steps to be fused.
  constexpr Int64 fewest_samples = 1000;
  constexpr Int64 longest_stride = 12;
  stride_ = std::clamp<Int64>((context.most_steps - first_sample_) / fewest_samples / 2 * 2, 1, longest_stride);

  for (const Cells& cells : cells_) {
    std::vector<Expression> terms;
    for (const std::vector<Expression>& field : cells.picture(settings["average"]).terms) terms.append_range(field);
    if (terms.empty()) settings["average"].fail("names no field; give some, as in [velocity]");
    adders_.emplace_back(cells, "average").add_evaluation("add", terms, "lattice::RunningSum");
    terms_ = std::ssize(terms);
  }
}

void Stream::declare(Program& program, formula::Emitter& /*emitter*/) const {
  program.headers.emplace_back("lattice/kernels/running_sum.hpp");
  program.code += "using Element = lattice::SumsElement;\n";
}

std::vector<std::byte> Stream::arguments() const {
  return bytes_of(SumsElement::Arguments{sums_.data<double>(), terms_});
}

sets::SnapshotPlan Stream::plan(std::size_t stage, const Setting& settings) const {
  const bool averages = !adders_.empty();
  Picture picture = cells_[stage].picture(settings[averages ? "average" : "save"]);
  if (averages) {
    const Expression samples =
        Expression::uniform([this](const formula::Context&) { return static_cast<double>(samples_); });
    int place = 0;
    for (std::vector<Expression>& field : picture.terms) {
      for (Expression& term : field) term = member(fmt::format("sums[{}]", place++)) / samples;
    }
  }
  return {io::vtk_image_format(settings.name(), picture.image),
          averages ? static_cast<const Elements*>(this) : &cells_[stage], picture.terms, settings, !averages};
}

std::vector<Program> Stream::programs() const {
  std::vector<Program> all;
  for (const sets::TermProgram& adder : adders_) all.push_back(adder.program());
  return all;
}

Int64 Stream::next_sample(Int64 step) const {
  return step < first_sample_ ? first_sample_ : first_sample_ + round_up(step + 1 - first_sample_, stride_);
}

void Stream::sample_if_due(std::size_t stage, Int64 step) {
  if (adders_.empty()) return;
  if (sums_.data() == nullptr) sums_ = device_.allocate(static_cast<std::size_t>(memory()));
  if (next_sample(step - 1) != step) return;
  if (!kernels_.contains(stage)) kernels_[stage] = device_.kernel(adders_[stage].program(), "add");
  const sets::EvaluateArguments all{.out = sums_.data(), .count = count()};
  kernels_[stage].queue(adders_[stage].launch(device_.shape_for(count()), all, static_cast<double>(step)));
  ++samples_;
}

void Stream::keep(io::StateArchive& archive) {
  if (!adders_.empty()) archive.array("sums", share(), terms_ * sizeof(double), device_, sums_.data());
  archive.value("samples", samples_);
  // Samples must stay evenly spaced when a run is extended.
  archive.value("stride", stride_);
}

}  // namespace sim::lattice
