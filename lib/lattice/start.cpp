#include "lattice/start.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstring>

#include "lattice/archive.hpp"
#include "lattice/kernels/initialise.hpp"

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

// Each component of a dataset's last frame.
void add_last_frame(Volumes& volumes, const io::Hdf5Reader& file, const std::string& dataset, const Method& method) {
  const io::Shape shape = file.shape(dataset);
  const std::size_t components = shape.size() == 5 ? shape[4] : 1;
  const std::size_t bytes = method.real_bytes();
  io::Voxels voxels{.size = {shape[3], shape[2], shape[1]}, .value_bytes = bytes};
  voxels.held = crop_near(method.grid, 0).of(voxels.size);
  const auto& [x, y, z] = voxels.held;
  io::Shape first{shape[0] - 1, z.first, y.first, x.first, 0};
  io::Shape extent{1, z.count, y.count, x.count, components};
  first.resize(shape.size());
  extent.resize(shape.size());
  const std::size_t count = x.count * y.count * z.count;
  std::vector<std::byte> frame(count * components * bytes);
  file.read_block(dataset, first, extent, method.is_double ? io::Type::float64 : io::Type::float32, frame.data());
  voxels.values.resize(count * bytes);
  for (std::size_t component = 0; component < components; ++component) {
    for (std::size_t i = 0; i < count; ++i)
      std::memcpy(&voxels.values[i * bytes], &frame[(i * components + component) * bytes], bytes);
    volumes.add(voxels, method.grid);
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
                               emitter_.count(), datasets_.empty() ? 0 : datasets_.size() + 2, function);
}

void Start::read_earlier_run(const scenario::Setting& from, std::vector<Expression>& values) {
  file_ = from.text();
  if (std::filesystem::is_directory(file_)) file_ /= "lattice.vtkhdf";
  if (!std::filesystem::exists(file_))
    from.fail("has no lattice.vtkhdf. It must be the folder of a lattice run that wrote snapshots.");
  const io::Hdf5Reader file(file_);
  const Physics& physics = kernels_.model().physics();
  int volumes = 0;
  const auto take = [&](const std::string& name, std::size_t first, std::size_t components, bool is_needed) {
    if (!file.has(point_data + name)) {
      if (is_needed) from.fail(fmt::format("is a run that did not save '{}'; add that to its output.save", name));
      return;
    }
    datasets_.push_back(point_data + name);
    for (std::size_t i = first; i < first + components; ++i)
      values[i] = Expression::variable(fmt::format("element.value[{}]", volumes++));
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
  for (const std::string& dataset : datasets_)
    add_last_frame(volumes, io::Hdf5Reader(file_), dataset, kernels_.method());
  const StartArguments arguments{kernels_.arguments(state, 0), volumes.table()};
  Launch launch{device.shape_for(arguments.cells.count()), bytes_of(arguments), {}};
  emitter_.append_numbers<double>(launch.numbers, 0);
  device.kernel(program_, "run").run(std::move(launch));
}

}  // namespace sim::lattice
