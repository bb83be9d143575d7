#pragma once

#include "coupling/kernels/membrane.hpp"
#include "particles/kernels/roaming.hpp"

// Among several ranks, each works for its own particles, and finds their neighbours in the mesh among its ghosts.
// The copies of a surface share its vertices, corners and hinges.
namespace sim::coupling {

template <class Real>
struct SplitMembraneArguments : MembraneArguments<Real> {
  particles::Directory directory;
  particles::Ledger first_ids;  // of the membranes
  Array<UInt64, 3>* origins;    // the bits of each one's first vertex's place, from the one rank that has it
  UInt64* volumes;              // in fixed point, so that the order of the sum does not matter
  UInt64* span;
};

// The vertex that a slot holds, if any.
template <class Real>
class HeldVertex {
 public:
  const particles::ParticleElement<Real> particle;
  const int number;  // of its membrane

  HeldVertex(const SplitMembraneArguments<Real>& all, int slot)
      : particle(all.particles, slot), number(all.first_ids.before(particle.number() + 1) - 1), all_(all) {}

  [[nodiscard]] bool exists() const {
    return number >= 0 && particle.number() - membrane().first_id < membrane().vertices;
  }
  [[nodiscard]] const Membrane& membrane() const { return all_.membranes[number]; }
  [[nodiscard]] int vertex() const { return particle.number() - membrane().first_id + membrane().first_vertex; }
  [[nodiscard]] double volume_unit() const { return membrane().size * membrane().size * membrane().size * 0x1p-48; }
  [[nodiscard]] int slot_of(int other) const { return all_.directory.slot_of(other - vertex() + particle.number()); }

  // The way to a vertex of the same membrane.
  Vector3 operator()(int other) const {
    if (other == vertex()) return {};
    const particles::ParticleElement<Real> there(all_.particles, slot_of(other));
    return {there.distance_from(particle, 0), there.distance_from(particle, 1), there.distance_from(particle, 2)};
  }

 private:
  const SplitMembraneArguments<Real>& all_;
};

template <class Real, class Work>
struct OverHeldVertices {
  using Arguments = SplitMembraneArguments<Real>;
  static int items(const Arguments& all) { return all.particles.store.count; }

  template <class Block>
  static void run(const Block& block, const Arguments& all, int slot) {
    if (const HeldVertex<Real> own(all, slot); own.exists()) Work::run(block, all, own);
  }
};

struct MeasureSpan {
  template <class Block, class Real>
  static void run(const Block& block, const SplitMembraneArguments<Real>& all, const HeldVertex<Real>& own) {
    UInt64 span = 0;
    const auto reach = [&](int other) {
      if (own.slot_of(other) < 0) span = particles::infinite_span;
      if (span == particles::infinite_span) return;
      const Vector3 way = own(other);
      unroll<3>([&]<int A>() { span = larger(span, particles::with_bits_of<UInt64>(::fabs(way[A]))); });
    };
    const Vertex* vertex = all.vertices + own.vertex();
    for (Int64 i = vertex[0].first_corner; i < vertex[1].first_corner; ++i)
      unroll<2>([&]<int K>() { reach(all.corners[i].others[K]); });
    for (Int64 i = vertex[0].first_hinge; i < vertex[1].first_hinge; ++i)
      unroll<4>([&]<int K>() { reach(all.hinges[i].vertices[K]); });
    block.atomic_max(all.span, span);
  }
};

struct TellOrigins {
  template <class Block, class Real>
  static void run(const Block& /*block*/, const SplitMembraneArguments<Real>& all, const HeldVertex<Real>& own) {
    if (own.particle.number() != own.membrane().first_id) return;
    unroll<3>(
        [&]<int A>() { all.origins[own.number][A] = particles::with_bits_of<UInt64>(own.particle.unwrapped(A)); });
  }
};

struct AddVolumes {
  template <class Block, class Real>
  static void run(const Block& block, const SplitMembraneArguments<Real>& all, const HeldVertex<Real>& own) {
    Vector3 place;
    unroll<3>([&]<int A>() {
      place[A] = own.particle.unwrapped(A) - particles::with_bits_of<double>(all.origins[own.number][A]);
    });
    const Vertex* vertex = all.vertices + own.vertex();
    double volume = 0;
    for (Int64 i = vertex[0].first_corner; i < vertex[1].first_corner; ++i)
      volume += corner_volume(place, wedge_at(own, own.vertex(), all.corners[i]));
    block.atomic_add(all.volumes + own.number,
                     static_cast<UInt64>(static_cast<Int64>(::rint(volume / own.volume_unit()))));
  }
};

struct PullHeldVertices {
  template <class Block, class Real>
  static void run(const Block& /*block*/, const SplitMembraneArguments<Real>& all, const HeldVertex<Real>& own) {
    const double volume = static_cast<double>(static_cast<Int64>(all.volumes[own.number])) * own.volume_unit();
    PullVertices<Real>::pull(all, own.membrane(), own.vertex(), volume, own.particle.index(), own);
  }
};

}  // namespace sim::coupling
