#pragma once

#include "coupling/kernels/bead.hpp"

// The kernels by which particles read the lattice's scalars and add to them. Weights are linear, and are shared among
// the fluid cells alone, so that nothing is lost to a wall.
namespace sim::coupling {

template <class Model, class Rules>
struct Bathing : Meeting<Model, Rules> {
  using Base = Meeting<Model, Rules>;
  using Reach = Footprint<Base::D, 2, double>;
  using Secretions = Deposits<UInt64, Model::scalars>;
  // Leaves room for eight million particles in one cell.
  static constexpr double counts_per_peak = 0x1p40;

  // As a change in one cell over one of the fluid's steps.
  [[nodiscard]] Array<double, Model::scalars> secreted() const {
    return Rules::template secreted<double>(this->bead, this->numbers.rules.items);
  }

  static double count_size(const typename Base::Arguments& all, int scalar) {
    return particles::with_bits_of<double>(all.peaks[scalar]) / counts_per_peak;
  }

  static void hand_over(const typename Base::Arguments& all, const typename Base::Numbers& given,
                        const Secretions& held, const Cell& cell) {
    const Contact<Model> contact(all.fluid, cell);
    const auto velocity = contact.velocity(given.fluid.items);
    unroll<Model::scalars>([&]<int K>() {
      const double amount = static_cast<double>(static_cast<Int64>(held.take(K))) * count_size(all, K);
      contact.template add_scalar<K>(static_cast<typename Model::Real>(amount), velocity);
    });
  }

  // Calls visit(contact, weight).
  template <class Visit>
  void for_each_wetted(Visit visit) const {
    const Reach reach(this->bead.place());
    double total = Model::has_solid_masks ? 0 : 1;
    if constexpr (Model::has_solid_masks) {
      reach.for_each([&](const Cell& cell, double weight) {
        total += Contact<Model>(this->arguments.fluid, cell).is_fluid() ? weight : 0;
      });
    }
    reach.for_each([&](const Cell& cell, double weight) {
      if (const Contact<Model> contact(this->arguments.fluid, cell); contact.is_fluid() && total > 0)
        visit(contact, weight / total);
    });
  }
};

template <class Model, class Rules>
struct Sample : Bathing<Model, Rules> {
  template <class Block>
  void act(const Block& /*block*/) const {
    using Real = typename Model::Real;
    const auto offsets = Model::template scalar_offsets<Real>(lattice::Site<Real>{}, this->numbers.fluid.items);
    Array<double, Model::scalars> sums{};
    this->for_each_wetted([&](const Contact<Model>& contact, double weight) {
      unroll<Model::scalars>([&]<int K>() { sums[K] += weight * contact.template scalar<K>(); });
    });
    unroll<Model::scalars>(
        [&]<int K>() { this->bead.field(this->arguments.first_scalar_field + K) = sums[K] + offsets[K]; });
  }
};

// Sets the size of a count, which the user's units leave open.
template <class Model, class Rules>
struct FindPeaks : Bathing<Model, Rules> {
  template <class Block>
  void act(const Block& block) const {
    const auto amounts = this->secreted();
    unroll<Model::scalars>([&]<int K>() {
      block.atomic_max(this->arguments.peaks + K, particles::with_bits_of<UInt64>(::fabs(amounts[K])));
    });
  }
};

template <class Model, class Rules>
struct Secrete : Bathing<Model, Rules> {
  template <class Block>
  void act(const Block& block) const {
    const auto amounts = this->secreted();
    this->for_each_wetted([&](const Contact<Model>& contact, double weight) {
      const typename Bathing<Model, Rules>::Secretions held(this->arguments.secretions, contact.number());
      unroll<Model::scalars>([&]<int K>() {
        if (amounts[K] == 0) return;
        held.add(block, K,
                 static_cast<UInt64>(
                     static_cast<Int64>(::rint(weight * amounts[K] / this->count_size(this->arguments, K)))));
      });
      if (this->arguments.footprints != nullptr) held.claim(this->bead.slot());
    });
  }
};

template <class Model, class Rules>
struct TakeSecretions : Bathing<Model, Rules> {
  template <class Block>
  void act(const Block& /*block*/) const {
    this->for_each_wetted([&](const Contact<Model>& contact, double /*weight*/) {
      const typename Bathing<Model, Rules>::Secretions held(this->arguments.secretions, contact.number());
      if (held.is_claimed_by(this->bead.slot())) this->hand_over(this->arguments, this->numbers, held, contact.cell());
    });
  }
};

// The same, and faster where the particles touch much of the fluid.
template <class Model, class Rules>
struct SweepSecretions : Bathing<Model, Rules> {
  using Base = Bathing<Model, Rules>;

  static void act(const typename Base::Arguments& arguments, const typename Base::Numbers& numbers, Int64 cell) {
    const typename Base::Secretions held(arguments.secretions, cell);
    if (!held.is_empty()) Base::hand_over(arguments, numbers, held, arguments.fluid.held_cell(cell));
  }
};

}  // namespace sim::coupling
