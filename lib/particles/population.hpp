#pragma once

#include "particles/bulk.hpp"
#include "particles/elements.hpp"
#include "particles/kernels/population.hpp"

namespace sim::particles {

// Changes the number of particles. Ids stay dense and in the order of birth, and each has a label that never changes,
// which is what a user knows as its id. The lists are left for the caller to rebuild.
class Population {
 public:
  Population(Viewpoint& viewpoint, Properties& properties, const Configuration& configuration, Bulk& bulk)
      : viewpoint_(viewpoint),
        state_(viewpoint.world.state),
        properties_(properties),
        configuration_(configuration),
        bulk_(bulk) {}

  void start();
  // Returns the id that each will have once those that are fated to go have gone.
  UInt64* number_survivors();
  // After that.
  void remove();
  // Among several ranks, `mothers` has the ids of all that divide, in order. The census is then left to the caller.
  void divide(UInt32 seed, const std::vector<int>& mothers = {});
  // Before all else that is kept, which this gives its size.
  void keep(io::StateArchive& archive);

  // The arrays by id, but for the fates.
  [[nodiscard]] Cargo belongings() const;
  // For a rank's own particles and its ghosts.
  void reserve_slots(int slots);

 private:
  struct ById {
    Buffer& buffer;
    std::size_t item_bytes;
  };

  [[nodiscard]] std::vector<ById> arrays_by_id() const;
  TurnoverArguments<AnyReal> arguments();
  void make_room(Int64 count, Int64 total);
  void resize(int padded);
  void recount(int count);

  Viewpoint& viewpoint_;
  State& state_;
  Properties& properties_;
  const Configuration& configuration_;
  Bulk& bulk_;
  Buffer by_id_;
  Buffer by_slot_;
  Buffer census_;
  Int64 next_label_ = 0;
};

}  // namespace sim::particles
