#pragma once

#include "particles/kernels/records.hpp"
#include "sets/kernels/user_fields.hpp"

// What the host and the kernels both know of the particles' memory. Particles lie in slots, sorted by place.
namespace sim::particles {

// Arrays over slots are padded to a multiple of this, and may be read this far past their end.
constexpr int slot_group = 32;
constexpr int most_baths = 8;
constexpr int thermostat_chain = 3;
constexpr Int64 never = 0x7FFFFFFFFFFFFFFF;

// Pairs, then the terms of two, three and four particles.
constexpr int part_count = 4;
constexpr int pair_part = 0;

// Particles that are thermostatted or minimised together. Before each step, v becomes scale*v + mix*force.
struct Bath {
  double scale = 1;
  double mix = 0;
  double stretch = 1;  // of the time step
  Array<double, thermostat_chain> rates{};
  double steering = 0;
  Int64 steps_downhill = 0;
};

// What is to become of a particle once the step or the kernel is over. The greatest holds.
enum class Fate { none, divided, removed };

// Kernels set these to 1, to tell the host what they have marked.
struct Events {
  int divisions = 0;
  int removals = 0;
  int endings = 0;     // of terms
  int proposals = 0;   // of bonds
  int contests = 0;    // a particle had more than one partner to choose from
  int overdrafts = 0;  // of a species
};

// What belongs to all particles. It stays on the device, so steps follow each other without the host.
struct Status {
  Int64 halt = never;    // the first step that must wait for the host
  UInt64 lost = 0;       // in its low half, one more than the id of a particle that cannot go on
  UInt64 pooled = 0;     // how much of the neighbour lists' pool is asked for
  UInt64 sampled = 0;    // the neighbours of every `sample_stride`-th particle
  double scale = 1;      // of the box, since the start
  double mid_scale = 1;  // half a step ago
  double piston = 0;     // the rate at which the box grows
  Array<Bath, most_baths> baths{};
  Events events;
};

constexpr int sample_stride = 61;

// A list for each slot. Each has `capacity` entries to itself, and one that is longer lies in the pool after them all.
// Starts count in units of `Rows::unit` entries.
struct Row {
  UInt32 start;
  int count;
};

template <class Entry, int Unit>
struct Rows {
  static constexpr int unit = Unit;

  Row* rows;
  Entry* entries;
  int capacity;

  [[nodiscard]] Entry* begin(Row row) const { return entries + static_cast<UInt64>(row.start) * Unit; }
};

using NeighbourRows = Rows<int, 8>;
// The slots of a term's other members, then 2*term + role. Role 0 is an end, and role 1 is next to that end.
using TermRows = Rows<Record<int>, 1>;

// A number that a kernel reads in its own precision, with no conversion in its loops.
struct Twofold {
  double wide;
  float narrow;

  constexpr Twofold(double value = 0) : wide(value), narrow(static_cast<float>(value)) {}

  template <class Real>
  [[nodiscard]] Real as() const {
    return sizeof(Real) == sizeof(float) ? static_cast<Real>(narrow) : static_cast<Real>(wide);
  }
};

// Positions are whole numbers of ticks. A periodic axis spans all that a word holds, so that it wraps by itself.
struct Geometry {
  Array<double, 3> origin;
  Array<double, 3> tick;
  Array<UInt64, 3> top;  // the upper face of an axis that is not periodic
};

template <class Real>
struct Store {
  using Word = typename WordsOf<Real>::Word;

  Record<Word>* positions;   // and the type
  Record<Word>* velocities;  // half a step behind, once a stage is under way; and the id
  Record<Word>* next_positions;
  Record<Word>* next_velocities;
  Record<Word>* anchors;  // the positions at the last sort
  Real* columns;          // the properties that differ between particles, one after another
  Real* next_columns;
  int* slot_of_id;
  Array<int, 3>* images;  // by id, as of the last sort
  Status* status;
  int count;
  int padded;  // the slots that there is room for
  Geometry geometry;
  sets::FieldColumns user;  // by id
  Int64* labels;            // by id: what a user knows as the id. These two are null unless the count can change
  Fate* fates;
  int covered;  // the count, in whole groups
  // Among several ranks, `count` is of this rank's own, and copies of others' lie from `covered` on. The arrays that
  // one process keeps by id then go by slot.
  bool is_split;

  [[nodiscard]] const Real* column(int number) const { return columns + static_cast<Int64>(number) * padded; }
  [[nodiscard]] int id_at(int slot) const { return static_cast<int>(velocities[slot].words[3]); }
};

// Whether a particle has left through the upper face (1) or the lower (-1) of a periodic axis since it was anchored.
template <class Word>
inline int crossing(Word position, Word anchor) {
  const bool went_up = position - anchor <= ~Word{} / 2;
  return went_up ? static_cast<int>(position < anchor) : -static_cast<int>(position > anchor);
}

}  // namespace sim::particles
