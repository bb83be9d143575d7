#pragma once

#include "lattice/kernels/gate.hpp"
#include "particles/kernels/elements.hpp"
#include "particles/kernels/shapes.hpp"

// Each vertex sums its own force from the triangles and edges around it, so no sum depends on an order of threads.
namespace sim::coupling {

using Vector3 = particles::Triple<double>;

inline Vector3 difference(const Vector3& to, const Vector3& from) {
  return particles::combination(1.0, to, -1.0, from);
}

// A triangle, by the two sides that leave one corner.
struct Wedge {
  Vector3 first;
  Vector3 second;
  Vector3 normal = particles::cross(first, second);
  double area = ::sqrt(particles::dot(normal, normal)) / 2;

  // The sides' products: first with first, first with second, and second with second.
  [[nodiscard]] Vector3 metric() const {
    return {particles::dot(first, first), particles::dot(first, second), particles::dot(second, second)};
  }
};

// Two triangles on an edge. The corners are the edge's two ends, then the apex of each.
struct Fold {
  Wedge left;
  Wedge right;
  double length = ::sqrt(particles::dot(left.first, left.first));

  explicit Fold(const Array<Vector3, 4>& at)
      : left{difference(at[1], at[0]), difference(at[2], at[0])}, right{difference(at[3], at[0]), left.first} {}

  // Between the normals, so 0 when flat.
  [[nodiscard]] double angle() const {
    return ::atan2(particles::dot(particles::cross(left.normal, right.normal), left.first) / length,
                   particles::dot(left.normal, right.normal));
  }

  [[nodiscard]] Vector3 angle_gradient(int corner) const {
    const auto factor = [&](const Wedge& wing, const Vector3& apex, int own) {
      const double along = particles::dot(apex, left.first) / (length * length);
      const double share = corner == 0 ? along - 1 : corner == 1 ? -along : corner == own ? 1 : 0;
      return -share * length / (4 * wing.area * wing.area);
    };
    return particles::combination(factor(left, left.second, 2), left.normal, factor(right, right.first, 3),
                                  right.normal);
  }
};

struct Membrane {
  double shear;
  double area;
  double volume;
  double rest_volume;
  int first_vertex;
  int vertices;
  int first_patch;
  int patches;
  int first_id;
  double size;  // how far it reaches from its first vertex, at rest
};

// Its corners and hinges end where the next vertex's begin.
struct Vertex {
  int id;
  int membrane;
  Int64 first_corner;
  Int64 first_hinge;
};

struct Corner {
  Array<int, 2> others;
  Vector3 rest_metric;
  double rest_area;
};

struct Hinge {
  Array<int, 4> vertices;
  double rest_angle;
  double stiffness;
};

// A run of one membrane's vertices, whose share of the volume one thread sums.
struct Patch {
  int first_vertex;
  int end_vertex;
  double volume;
};

template <class Real>
struct MembraneArguments {
  particles::ParticleView<Real> particles;
  lattice::Gate gate;
  const Membrane* membranes;
  const Vertex* vertices;
  const Corner* corners;
  const Hinge* hinges;
  Patch* patches;
  Vector3* places;
  double* corner_volumes;
  double* whole_volumes;  // of each membrane
  int membrane_count;
  int vertex_count;
  int patch_count;
  int first_field;
};

// `place_of` gives a vertex's place.
template <class PlaceOf>
inline Wedge wedge_at(PlaceOf place_of, int vertex, const Corner& corner) {
  return {difference(place_of(corner.others[0]), place_of(vertex)),
          difference(place_of(corner.others[1]), place_of(vertex))};
}

// Each triangle is met at its three corners.
inline double corner_volume(const Vector3& place, const Wedge& wedge) {
  return particles::dot(place, wedge.normal) / 18;
}

template <class Real>
struct LocateVertices {
  using Arguments = MembraneArguments<Real>;
  static int items(const Arguments& all) { return all.gate.is_open() ? all.vertex_count : 0; }

  // From the membrane's first vertex.
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& all, int vertex) {
    const Vertex& own = all.vertices[vertex];
    const particles::ParticleElement<Real> here(all.particles, nullptr, own.id);
    const particles::ParticleElement<Real> origin(all.particles, nullptr,
                                                  all.vertices[all.membranes[own.membrane].first_vertex].id);
    unroll<3>([&]<int A>() { all.places[vertex][A] = here.unwrapped(A) - origin.unwrapped(A); });
  }
};

template <class Real>
struct MeasureCorners {
  using Arguments = MembraneArguments<Real>;
  static int items(const Arguments& all) { return all.gate.is_open() ? all.vertex_count : 0; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& all, int vertex) {
    const auto place_of = [&](int other) { return all.places[other]; };
    for (Int64 i = all.vertices[vertex].first_corner; i < all.vertices[vertex + 1].first_corner; ++i)
      all.corner_volumes[i] = corner_volume(all.places[vertex], wedge_at(place_of, vertex, all.corners[i]));
  }
};

template <class Real>
struct MeasurePatches {
  using Arguments = MembraneArguments<Real>;
  static int items(const Arguments& all) { return all.gate.is_open() ? all.patch_count : 0; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& all, int number) {
    Patch& patch = all.patches[number];
    const Int64 end = all.vertices[patch.end_vertex].first_corner;
    double volume = 0;
#pragma unroll 8
    for (Int64 i = all.vertices[patch.first_vertex].first_corner; i < end; ++i) volume += all.corner_volumes[i];
    patch.volume = volume;
  }
};

template <class Real>
struct MeasureMembranes {
  using Arguments = MembraneArguments<Real>;
  static int items(const Arguments& all) { return all.gate.is_open() ? all.membrane_count : 0; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& all, int number) {
    const Membrane& membrane = all.membranes[number];
    double volume = 0;
#pragma unroll 16
    for (int i = 0; i < membrane.patches; ++i) volume += all.patches[membrane.first_patch + i].volume;
    all.whole_volumes[number] = volume;
  }
};

template <class Real>
struct PullVertices {
  using Arguments = MembraneArguments<Real>;
  static int items(const Arguments& all) { return all.gate.is_open() ? all.vertex_count : 0; }

  struct Share {
    Vector3 force;
    double energy;
    double area;

    void pull(double amount, const Vector3& along) { force = particles::combination(1.0, force, amount, along); }
  };

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& all, int vertex) {
    const Vertex& own = all.vertices[vertex];
    pull(all, all.membranes[own.membrane], vertex, all.whole_volumes[own.membrane], own.id,
         [&](int other) { return all.places[other]; });
  }

  // `row` is where its fields are.
  template <class PlaceOf>
  static void pull(const Arguments& all, const Membrane& membrane, int vertex, double volume, int row,
                   PlaceOf place_of) {
    const Vertex& own = all.vertices[vertex];
    const Vertex& next = all.vertices[vertex + 1];
    const double swelling = volume - membrane.rest_volume;
    const double pressure = membrane.volume > 0 ? -membrane.volume * swelling / ::fabs(membrane.rest_volume) : 0;

    Share share{{}, -pressure * swelling / (2 * membrane.vertices), 0};
    for (Int64 i = own.first_corner; i < next.first_corner; ++i) {
      const Wedge wedge = wedge_at(place_of, vertex, all.corners[i]);
      stretch(share, membrane, all.corners[i], wedge);
      share.pull(pressure / 6, wedge.normal);
    }
    for (Int64 i = own.first_hinge; i < next.first_hinge; ++i) bend(share, all.hinges[i], vertex, place_of);

    const Array<double, 6> results{share.force[0], share.force[1], share.force[2],
                                   share.energy,   share.area,     ::fabs(volume) / membrane.vertices};
    unroll<6>([&]<int K>() { all.particles.store.user.at(all.first_field + K, row) = results[K]; });
  }

 private:
  // For each unit of area at rest, the energy is shear/2*(I/J - 2) + area/2*(J - 1)^2. I is the sum of the squares of
  // the principal stretches, and J is their product.
  static void stretch(Share& share, const Membrane& membrane, const Corner& corner, const Wedge& wedge) {
    const Vector3 metric = wedge.metric();
    const Vector3& rest = corner.rest_metric;
    const double scale = 1 / (4 * corner.rest_area * corner.rest_area);
    const double squares = scale * (rest[2] * metric[0] - 2 * rest[1] * metric[1] + rest[0] * metric[2]);
    const double dilation = wedge.area / corner.rest_area;
    const double tension = membrane.area * (dilation - 1) - membrane.shear * squares / (2 * dilation * dilation);
    const double by_squares = membrane.shear * corner.rest_area * scale / dilation;
    const double by_area = tension / (4 * wedge.area);
    share.pull(by_squares * (rest[2] - rest[1]) + by_area * (metric[2] - metric[1]), wedge.first);
    share.pull(by_squares * (rest[0] - rest[1]) + by_area * (metric[0] - metric[1]), wedge.second);
    share.energy += corner.rest_area / 6 *
                    (membrane.shear * (squares / dilation - 2) + membrane.area * (dilation - 1) * (dilation - 1));
    share.area += wedge.area / 3;
  }

  template <class PlaceOf>
  static void bend(Share& share, const Hinge& hinge, int vertex, PlaceOf place_of) {
    constexpr double full_turn = 6.283185307179586;
    Array<Vector3, 4> at;
    int corner = 0;
    unroll<4>([&]<int K>() {
      at[K] = place_of(hinge.vertices[K]);
      corner = hinge.vertices[K] == vertex ? K : corner;
    });
    const Fold fold(at);
    const double turned = fold.angle() - hinge.rest_angle;
    const double bent = turned - full_turn * ::rint(turned / full_turn);
    share.pull(-hinge.stiffness * bent, fold.angle_gradient(corner));
    share.energy += hinge.stiffness * bent * bent / 8;
  }
};

}  // namespace sim::coupling
