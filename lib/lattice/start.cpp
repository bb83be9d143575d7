#include "lattice/start.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "core/text.hpp"
#include "lattice/archive.hpp"
#include "lattice/kernels/initialise.hpp"
#include "scenario/yaml.hpp"

namespace sim::lattice {
namespace {

// Among the velocity's components, the pressure and the scalars.
constexpr std::size_t pressure_place = 3;

void check_box(const io::Hdf5Reader& file, const Grid& grid, const scenario::Setting& from) {
  const io::Shape shape = file.shape(point_data + "velocity");
  const std::vector<double> first_centre = file.numbers("VTKHDF", "Origin");
  const double spacing = file.numbers("VTKHDF", "Spacing").at(0);
  if (shape.size() != 5 || shape[0] == 0 || first_centre.size() != 3) from.fail("holds no snapshot of a lattice");
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double origin = first_centre[axis] - spacing / 2;
    const double length = static_cast<double>(shape[3 - axis]) * spacing;
    if (std::abs(origin - grid.box.origin.at(axis)) + std::abs(length - grid.box.size.at(axis)) > 1e-3 * grid.spacing) {
      from.fail(
          fmt::format("is a run in another box: along {} it reaches from {:.6g} to {:.6g}. The boxes must be the same.",
                      scenario::axis_names.at(axis), origin, origin + length));
    }
  }
  if (grid.dimensions() == 2 && shape[1] > 1) from.fail("is a 3-D run, but this box is 2-D");
}

// For each value of an earlier run's `mask`, how much its cells count. A solid's pressure and scalars are not the
// fluid's, so they count only where there is nothing else. Empty if the run has no masks, or did not save them.
std::vector<double> weigh_masks(const io::Hdf5Reader& file, const std::filesystem::path& scenario_file) {
  if (!file.has(point_data + "mask") || !std::filesystem::exists(scenario_file)) return {};
  const scenario::Node tree = scenario::read_yaml_file(scenario_file);
  const scenario::Node* masks = tree.find("lattice") != nullptr ? tree.find("lattice")->find("masks") : nullptr;
  if (masks == nullptr) return {};
  std::vector<double> weights{1};
  for (const scenario::Node& mask : masks->children) {
    const std::string type = mask.find("type") != nullptr ? lower_case(mask.find("type")->text) : "";
    weights.push_back(type == "fluid" || type == "porous" ? 1 : 0x1p-40);
  }
  weights.resize(outside_mask + 1, 1);
  return weights;
}

// The part of a dataset's last frame that this rank needs.
template <class Real>
struct LastFrame {
  io::Voxels voxels;  // of one component, with no values
  std::size_t components;
  std::vector<Real> values;

  LastFrame(const io::Hdf5Reader& file, const std::string& name, const Grid& grid) {
    const io::Shape shape = file.shape(point_data + name);
    components = shape.size() == 5 ? shape[4] : 1;
    voxels = {.size = {shape[3], shape[2], shape[1]}, .value_bytes = sizeof(Real)};
    voxels.held = crop_near(grid, 0).of(voxels.size);
    const auto& [x, y, z] = voxels.held;
    io::Shape first{shape[0] - 1, z.first, y.first, x.first, 0};
    io::Shape extent{1, z.count, y.count, x.count, components};
    first.resize(shape.size());
    extent.resize(shape.size());
    values.resize(x.count * y.count * z.count * components);
    file.read_block(point_data + name, first, extent, sizeof(Real) == 8 ? io::Type::float64 : io::Type::float32,
                    values.data());
  }

  void add_to(Volumes& volumes, const Grid& grid) const {
    io::Voxels one = voxels;
    const std::size_t count = values.size() / components;
    one.values.resize(count * sizeof(Real));
    for (std::size_t component = 0; component < components; ++component) {
      for (std::size_t i = 0; i < count; ++i)
        std::memcpy(&one.values[i * sizeof(Real)], &values[i * components + component], sizeof(Real));
      volumes.add(one, grid);
    }
  }
};

// The weights if there are any, and then each component of the fields. All but the velocity are weighted.
template <class Real>
void add_last_frames(Volumes& volumes, const io::Hdf5Reader& file, const std::vector<std::string>& fields,
                     const std::vector<double>& mask_weights, const Grid& grid) {
  std::vector<Real> weights;
  if (!mask_weights.empty()) {
    LastFrame<Real> masks(file, "mask", grid);
    for (Real& mask : masks.values) mask = static_cast<Real>(mask_weights.at(static_cast<std::size_t>(mask)));
    masks.add_to(volumes, grid);
    weights = std::move(masks.values);
  }
  for (const std::string& name : fields) {
    LastFrame<Real> frame(file, name, grid);
    if (frame.values.size() == weights.size())
      std::ranges::transform(frame.values, weights, frame.values.begin(), std::multiplies{});
    frame.add_to(volumes, grid);
  }
}

}  // namespace

Start::Start(const ModelKernels& kernels, const scenario::Setting& from)
    : kernels_(kernels),
      emitter_(kernels.emitter()),
      program_(kernels.program("start", "initialise.hpp", {{"run", "lattice::Initialise<Model, Start>"}})) {
  const Physics& physics = kernels.model().physics();
  std::vector<Expression> values(physics.initial_velocity.begin(), physics.initial_velocity.end());
  values.push_back(physics.initial_pressure);
  for (const ScalarField& scalar : physics.scalars) values.push_back(scalar.initial);
  if (from.is_given()) read_earlier_run(from, values);

  const Units& units = kernels.method().units;
  for (std::size_t i = 0; i <= pressure_place; ++i)
    values[i] = values[i] * (1 / (i < pressure_place ? units.velocity() : units.pressure()));
  const std::string function = emitter_.function("state", values);
  program_.headers.emplace_back("core/kernels/random.hpp");
  program_.code += fmt::format("struct Start {{\n  static constexpr int number_count = {}, volume_count = {};\n{}}};\n",
                               emitter_.count(), volumes_, function);
}

void Start::read_earlier_run(const scenario::Setting& from, std::vector<Expression>& values) {
  file_ = from.text();
  if (std::filesystem::is_directory(file_)) file_ /= "lattice.vtkhdf";
  if (!std::filesystem::exists(file_))
    from.fail("has no lattice.vtkhdf. It must be the folder of a lattice run that wrote snapshots.");
  const io::Hdf5Reader file(file_);
  const Physics& physics = kernels_.model().physics();
  const auto next_volume = [&] { return Expression::variable(fmt::format("element.value[{}]", volumes_++)); };
  mask_weights_ = weigh_masks(file, file_.parent_path() / "scenario.yaml");
  const Expression weight = mask_weights_.empty() ? 1 : next_volume();
  const auto take = [&](const std::string& name, std::size_t first, std::size_t components, bool is_needed) {
    if (!file.has(point_data + name)) {
      if (is_needed) from.fail(fmt::format("is a run that did not save '{}'; add that to its output.save", name));
      return;
    }
    fields_.push_back(name);
    for (std::size_t i = first; i < first + components; ++i) values[i] = next_volume() / (components == 1 ? weight : 1);
  };
  take("velocity", 0, 3, true);
  take("pressure", pressure_place, 1, physics.flows);
  for (std::size_t i = 0; i < physics.scalars.size(); ++i)
    take(physics.scalars[i].name, pressure_place + 1 + i, 1, false);
  check_box(file, kernels_.method().grid, from);
}

void Start::fill(State& state) const {
  Device& device = kernels_.device();
  Volumes volumes(device);
  const Method& method = kernels_.method();
  const auto add = method.is_double ? add_last_frames<double> : add_last_frames<float>;
  if (!fields_.empty()) add(volumes, io::Hdf5Reader(file_), fields_, mask_weights_, method.grid);
  const StartArguments arguments{kernels_.arguments(state, 0), volumes.table()};
  Launch launch{device.shape_for(arguments.cells.count()), bytes_of(arguments), {}};
  emitter_.append_numbers<double>(launch.numbers, 0);
  device.kernel(program_, "run").run(std::move(launch));
}

}  // namespace sim::lattice
