#pragma once

#include "particles/courier.hpp"
#include "particles/kernels/roaming.hpp"
#include "particles/rewiring.hpp"

namespace sim::particles {

// Takes each term to the rank of its first member, and a copy to each rank that has that member as a ghost.
//
// At each sort the own terms are packed with their members' ids, and are then delivered, again if the ghosts prove too
// few. What changes terms does so before they are packed, or adds to the parcels.
class RoamingTerms {
 public:
  RoamingTerms(World& world, const Configuration& configuration, Bulk& bulk, Cuts& cuts, Rewiring& rewiring);

  void start(const Physics& physics);
  // While the slots are still those of the last sort. It does nothing if they are packed already.
  void pack();
  // `first_slots` are where their first members are.
  void add(int part, const Terms& terms, const std::vector<Int64>& labels, const std::vector<int>& first_slots,
           const Bonded& bonded);
  // After those, while the particles are still in place.
  void locate();
  // Collective. Returns the farthest apart that any rank's term has two members, along an axis, or infinity if one
  // is missing. Terms among ghosts alone are dropped, unless `keeps_remote`.
  double deliver(int part, const Directory& directory, double width, bool keeps_remote);
  void finish();
  // Leaves none.
  void forget();

  // Collective, after the particles.
  void keep(io::StateArchive& archive);

 private:
  struct Parcel {
    Buffer records;
    int count = 0;
  };

  [[nodiscard]] int record_words(int part) const;
  [[nodiscard]] Strided records(int part) const;
  // Calls visit(a word of the records, the store's lane) for all that a record holds but its members.
  void for_each_lane(const TermStore& terms, const std::function<void(int word, const Lane&)>& visit) const;
  // From a store whose members are ids, after those that the parcel has.
  void append(int part, const TermStore& terms);
  [[nodiscard]] TermStore copy_of_own(int part) const;
  [[nodiscard]] TermStore room_for(int part, int count) const;
  void deal_to_first_members(int part);

  World& world_;
  State& state_;
  const Configuration& configuration_;
  Bulk& bulk_;
  Rewiring& rewiring_;
  Courier courier_;
  std::array<Parcel, part_count> parcels_;
  bool is_packed_ = true;
  Buffer by_slot_;
  Buffer scratch_;
};

}  // namespace sim::particles
