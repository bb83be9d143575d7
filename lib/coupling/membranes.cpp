#include "coupling/membranes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "coupling/exchange.hpp"
#include "coupling/sides.hpp"

namespace sim::coupling {
namespace {

using Apexes = std::map<std::pair<int, int>, int>;

double read_modulus(const scenario::Setting& modulus, const formula::Scope& constants) {
  const double value = modulus.number(constants);
  if (value < 0) modulus.fail("cannot be negative");
  return value;
}

void check_seams(const particles::Surface& surface, const Apexes& apexes, bool must_be_closed) {
  if (apexes.size() != 3 * surface.triangles.size()) {
    surface.entry["mesh"].fail(
        "has triangles that face opposite ways, or more than two on one edge. Repair it, so that it has two sides.");
  }
  const auto is_open = [&](const auto& row) { return !apexes.contains({row.first.second, row.first.first}); };
  if (const auto open = std::ranges::count_if(apexes, is_open); open > 0 && must_be_closed) {
    surface.entry["membrane"]["volume"].fail(
        fmt::format("needs a closed surface, but {} edges of the mesh have only one triangle", open));
  }
}

}  // namespace

Membranes::Membranes(const particles::Immersion& particles)
    : particles_(particles), first_field_(field_number(particles, membrane_fields.front())) {
  for (const particles::Surface& surface : particles.creation().surfaces) {
    if (!surface.entry["membrane"].is_given()) continue;
    triangles_ += std::ssize(surface.triangles) * surface.copies();
    for (int copy = 0; copy < surface.copies(); ++copy) {
      if (copy > 0 && parallel::is_split()) {
        membranes_.push_back(membranes_.back());
      } else {
        add(surface, copy);
      }
      membranes_.back().first_id = surface.first_of(copy);
    }
  }
  vertices_.push_back({0, 0, std::ssize(corners_), std::ssize(hinges_)});
  particles.add_energy(sets::UserFields::variable(field_number(particles, "membrane_energy")));
}

void Membranes::add(const particles::Surface& surface, int copy) {
  const formula::Scope& constants = particles_.physics(0).stage().constants();
  const scenario::Setting moduli = surface.entry["membrane"];
  if (particles_.creation().configuration.changes.count())
    moduli.fail("needs particles that stay, so it does not go with divide(), remove() or a face that removes");
  const double bend = read_modulus(moduli["bend"], constants);
  const auto base = static_cast<int>(vertices_.size());
  Membrane membrane{.shear = read_modulus(moduli["shear"], constants),
                    .area = read_modulus(moduli["area"], constants),
                    .volume = read_modulus(moduli["volume"], constants),
                    .first_vertex = base,
                    .vertices = surface.count(),
                    .first_patch = static_cast<int>(patches_.size())};
  const Apexes apexes = surface.apexes();
  check_seams(surface, apexes, membrane.volume > 0);
  const auto place = [&, origin = surface.position(copy, 0)](int vertex) {
    const particles::Point own = surface.position(copy, vertex);
    return Vector3{own[0] - origin[0], own[1] - origin[1], own[2] - origin[2]};
  };

  std::vector<std::vector<Corner>> corners(surface.count());
  std::vector<std::vector<Hinge>> hinges(surface.count());
  for (const auto& [edge, apex] : apexes) {
    const auto [from, to] = edge;
    const Wedge wedge{difference(place(to), place(from)), difference(place(apex), place(from))};
    if (!(wedge.area > 1e-9 * wedge.metric()[0])) surface.entry.fail("has a triangle with no area; repair the mesh");
    corners[from].push_back({{base + to, base + apex}, wedge.metric(), wedge.area});
    membrane.rest_volume += corner_volume(place(from), wedge);
    const auto twin = apexes.find({to, from});
    if (bend == 0 || from > to || twin == apexes.end() || twin->second == apex) continue;
    const Fold fold({place(from), place(to), place(apex), place(twin->second)});
    // This makes `bend` the bending rigidity of a sheet that is rolled into a cylinder.
    const double stiffness = bend * fold.length * fold.length / (fold.left.area + fold.right.area);
    for (const int vertex : {from, to, apex, twin->second})
      hinges[vertex].push_back({{base + from, base + to, base + apex, base + twin->second}, fold.angle(), stiffness});
  }
  if (membrane.volume > 0 && membrane.rest_volume == 0) moduli["volume"].fail("needs a surface that holds a volume");

  for (int vertex = 0; vertex < surface.count(); ++vertex) {
    membrane.size = std::max(membrane.size, std::sqrt(particles::dot(place(vertex), place(vertex))));
    vertices_.push_back({surface.first_of(copy) + vertex, static_cast<int>(membranes_.size()), std::ssize(corners_),
                         std::ssize(hinges_)});
    corners_.append_range(corners[vertex]);
    hinges_.append_range(hinges[vertex]);
  }
  const int patch_size = static_cast<int>(std::ceil(std::sqrt(surface.count()) / 4));
  for (int first = 0; first < surface.count(); first += patch_size, ++membrane.patches)
    patches_.push_back({base + first, base + std::min(first + patch_size, surface.count()), 0});
  membranes_.push_back(membrane);
}

double Membranes::memory() const {
  return static_cast<double>(vertices_.size() * (sizeof(Vertex) + sizeof(Vector3)) +
                             corners_.size() * (sizeof(Corner) + sizeof(double)) + hinges_.size() * sizeof(Hinge) +
                             patches_.size() * sizeof(Patch));
}

std::string Membranes::describe() const {
  return fmt::format("{}, with {} triangles in all", membranes_.size(), triangles_);
}

Program Membranes::program() const {
  Program program{"membranes", {"coupling/kernels/membrane.hpp", "particles/kernels/sort.hpp"}};
  if (parallel::is_split()) {
    program.headers.emplace_back("coupling/kernels/split_membrane.hpp");
    for (const char* pass : {"MeasureSpan", "TellOrigins", "AddVolumes", "PullHeldVertices"}) {
      program.entries.push_back({pass, fmt::format("particles::ForEach<coupling::OverHeldVertices<{}, coupling::{}>>",
                                                   particles_.state().real_name(), pass)});
    }
    return program;
  }
  for (const char* pass : {"LocateVertices", "MeasureCorners", "MeasurePatches", "MeasureMembranes", "PullVertices"})
    program.entries.push_back(
        {pass, fmt::format("particles::ForEach<coupling::{}<{}>>", pass, particles_.state().real_name())});
  return program;
}

void Membranes::start() {
  Device& device = particles_.state().device;
  const auto upload = [&]<class T>(const std::vector<T>& values) {
    return buffers_.emplace_back(particles::upload_new(device, values)).template data<T>();
  };
  arguments_ = {.membranes = upload(membranes_),
                .vertices = upload(vertices_),
                .corners = upload(corners_),
                .hinges = upload(hinges_),
                .patches = upload(patches_),
                .places = upload(std::vector<Vector3>(vertices_.size())),
                .corner_volumes = upload(std::vector<double>(corners_.size())),
                .whole_volumes = upload(std::vector<double>(membranes_.size())),
                .membrane_count = static_cast<int>(membranes_.size()),
                .vertex_count = static_cast<int>(vertices_.size() - 1),
                .patch_count = static_cast<int>(patches_.size()),
                .first_field = first_field_};
  const Program all = program();
  for (const Program::Entry& entry : all.entries) passes_[entry.name] = device.kernel(all, entry.name);
  if (!parallel::is_split()) return;

  std::vector<int> first_ids(membranes_.size());
  std::ranges::transform(membranes_, first_ids.begin(), &Membrane::first_id);
  first_ids_ = particles::upload_new(device, first_ids);
  sums_ = device.allocate((4 * membranes_.size() + 1) * sizeof(UInt64));
  particles_.domain()->guest_span = [this, &device] {
    UInt64* span = split_arguments().span;
    device.upload(span, bytes_of(UInt64{0}));
    queue_split("MeasureSpan");
    return particles::download_values<double>(device, span, 1).front();
  };
}

void Membranes::queue(const lattice::Gate& gate) const {
  Device& device = particles_.state().device;
  if (particles::Domain* domain = particles_.domain()) {
    domain->refresh(particles::Ghosts::positions);
    device.upload(sums_.data(), std::vector<std::byte>(sums_.size()));
    queue_split("TellOrigins");
    sum_over_ranks(sums_.data<UInt64>(), 3 * membranes_.size());
    queue_split("AddVolumes");
    sum_over_ranks(split_arguments().volumes, membranes_.size());
    return queue_split("PullHeldVertices");
  }
  MembraneArguments<particles::AnyReal> arguments = arguments_;
  arguments.particles = particles_.view();
  arguments.gate = gate;
  for (const auto& [pass, items] :
       {std::pair("LocateVertices", arguments.vertex_count), std::pair("MeasureCorners", arguments.vertex_count),
        std::pair("MeasurePatches", arguments.patch_count), std::pair("MeasureMembranes", arguments.membrane_count),
        std::pair("PullVertices", arguments.vertex_count)}) {
    passes_.at(pass).queue({particles::shape_for_items(device, items), bytes_of(arguments)});
  }
}

SplitMembraneArguments<particles::AnyReal> Membranes::split_arguments() const {
  const std::size_t count = membranes_.size();
  SplitMembraneArguments<particles::AnyReal> arguments{arguments_,
                                                       particles_.domain()->directory(),
                                                       {first_ids_.data<int>(), static_cast<int>(count)},
                                                       sums_.data<Array<UInt64, 3>>(),
                                                       sums_.data<UInt64>() + 3 * count,
                                                       sums_.data<UInt64>() + 4 * count};
  arguments.particles = particles_.view();
  return arguments;
}

void Membranes::queue_split(const std::string& pass) const {
  const particles::State& state = particles_.state();
  passes_.at(pass).queue({particles::shape_for_items(state.device, state.count), bytes_of(split_arguments())});
}

void Membranes::sum_over_ranks(UInt64* words, std::size_t count) const {
  Device& device = particles_.state().device;
  std::vector<UInt64> sums = particles::download_values<UInt64>(device, words, count);
  parallel::sum_each(sums);
  device.upload(words, std::as_bytes(std::span(sums)));
}

}  // namespace sim::coupling
