#pragma once

#include "coupling/kernels/bead.hpp"
#include "coupling/kernels/deposits.hpp"

// The kernels by which particles read the lattice's scalars and add to them.
namespace sim::coupling {

template <class Model, class Rules>
struct Bathing : Meeting<Model, Rules> {
  using Kind = Secretions<Model, Rules>;

  [[nodiscard]] typename Kind::Reach reach() const { return {this->arguments.fluid, this->bead.place()}; }

  // As a change in one cell over one of the fluid's steps.
  [[nodiscard]] Array<double, Model::scalars> secreted() const {
    return Rules::template secreted<double>(this->bead, this->numbers.rules.items);
  }
};

template <class Model, class Rules>
struct Sample : Bathing<Model, Rules> {
  using Real = typename Model::Real;
  using Cells = lattice::Dynamics<Model, Real>;

  void look_ahead() const { this->template fetch<2, Cells::flow_components, Cells::components>(); }

  template <class Block>
  void act(const Block& /*block*/) const {
    const auto offsets = Model::template scalar_offsets<Real>(lattice::Site<Real>{}, this->numbers.fluid.items);
    Array<double, Model::scalars> sums{};
    this->reach().for_each_wetted([&](const auto& contact, double weight) {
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
    Rules::Delivery::template post<Secretions<Model, Rules>>(block, this->arguments, this->bead.slot(), this->reach(),
                                                             {this->secreted(), 0});
  }
};

}  // namespace sim::coupling
