#pragma once

#include "core/kernels/draws.hpp"
#include "core/kernels/quick_math.hpp"
#include "sets/kernels/user_fields.hpp"

#ifndef __CUDACC_RTC__
#include "device/cpu/kernels/vector.hpp"
#endif

// Objects do not see each other, so one sweep over memory takes each through many steps.
namespace sim::objects {

struct SweepArguments {
  sets::FieldColumns columns;
  Int64 count;
  Int64 first_id;
  Int64 first_step;
  Int64 stride;  // steps from one round of the kernels to the next
  UInt64* fault;
  UInt32 rounds;
  UInt32 seed;
};

// Of one of the user's kernels. It runs in the rounds that leave `phase` when divided by `period`.
struct Schedule {
  UInt32 phase;
  UInt32 period;
  UInt64 first_site;
};

// One object, or a vector of them, as a user's code sees it.
template <class T, int Fields>
struct Object {
  Array<T, Fields> values;
  Int64 first_id;
  Int64 step_number;

  [[nodiscard]] T field(int number) const { return values[number]; }
  [[nodiscard]] T step() const { return splat<T>(step_number); }

  [[nodiscard]] T id() const {
    T ids = splat<T>(first_id);
    if constexpr (Vectorised<T>) unroll<lane_count<T>>([&]<int I>() { ids[I] += I; });
    return ids;
  }
};

// What one thread of a GPU moves in one instruction.
template <class Stored, int Width>
struct alignas(Width * sizeof(Stored)) Packet {
  Stored values[Width];
};

// `Code` has the user's kernels, each as `kernel<T>(Index<K>, object, numbers, draws)`, which returns all the fields.
// `Width` objects go to each thread of a GPU.
template <class Stored, class Code, int Width>
struct Sweep {
  using Arguments = SweepArguments;
  struct Numbers {
    Array<double, Code::number_count> table;
    Array<Schedule, Code::kernels> schedules;
  };

#ifdef __CUDACC_RTC__
  // The objects stay in registers through all rounds.
  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    block.for_each_run(divide_up<Int64>(arguments.count, Width), [&](Int64 item, Int64 /*end*/) {
      const auto packet = [&](int field) -> Packet<Stored, Width>& {
        return reinterpret_cast<Packet<Stored, Width>&>(arguments.columns.at<Stored>(field, item * Width));
      };
      Array<Object<double, Code::fields>, Width> objects;
      unroll<Code::fields>([&]<int F>() {
        const Packet<Stored, Width> loaded = packet(F);
        unroll<Width>([&]<int I>() { objects[I].values[F] = loaded.values[I]; });
      });
      unroll<Width>([&]<int I>() { objects[I].first_id = arguments.first_id + item * Width + I; });
      UInt32 round = 0;
#pragma unroll 1
      do {
        Array<Array<SpareBits, Code::kernels>, divide_up(Width, 2)> spares{};
        unroll<Width>([&]<int I>() {
          take_round(objects[I], arguments, numbers, round, Width > 1 ? spares[I / 2].items : nullptr);
        });
      } while (++round < arguments.rounds);
      for_each_changed([&]<int F>() {
        Packet<Stored, Width> stored;
        unroll<Width>([&]<int I>() { stored.values[I] = static_cast<Stored>(objects[I].values[F]); });
        packet(F) = stored;
      });
      unroll<Width>([&]<int I>() { check(block, arguments, objects[I]); });
    });
  }
#else
  // A tile stays in the cache through all rounds. Its vectors take turns, since each one's steps wait for each other.
  template <class Block>
  static void run(const Block& block, const Arguments& shared_arguments, const Numbers& shared_numbers) {
    using T = NativeVector<double>;
    using Narrow = Vector<Stored, lane_count<T>>;
    // No store can alias these copies, so they stay in registers.
    const Arguments arguments = shared_arguments;
    const Numbers numbers = shared_numbers;
    const auto load = [&](Int64 id) {
      Object<T, Code::fields> object{.first_id = arguments.first_id + id};
      unroll<Code::fields>(
          [&]<int F>() { object.values[F] = convert<T>(load_vector<Narrow>(&arguments.columns.at<Stored>(F, id))); });
      return object;
    };
    const Int64 tile = round_up(block.threads, lane_count<T>);
    const Int64 share = divide_up(divide_up(arguments.count, tile), block.count) * tile;
    const Int64 last = smaller((block.index + 1) * share, arguments.count);
    for (Int64 first = block.index * share; first < last; first += tile) {
      const Int64 end = smaller(first + tile, last);
      for (UInt32 round = 0; round < arguments.rounds; ++round) {
        for (Int64 id = first; id < end; id += lane_count<T>) {
          Object<T, Code::fields> object = load(id);
          take_round(object, arguments, numbers, round);
          for_each_changed(
              [&]<int F>() { store_vector(&arguments.columns.at<Stored>(F, id), convert<Narrow>(object.values[F])); });
        }
      }
      for (Int64 id = first; id < end; id += lane_count<T>) check(block, arguments, load(id));
    }
  }
#endif

 private:
  template <class Body>
  static void for_each_changed(Body body) {
    unroll<Code::fields>([&]<int F>() {
      if constexpr (Code::is_changed(F)) body.template operator()<F>();
    });
  }

  template <class T>
  static void take_round(Object<T, Code::fields>& object, const Arguments& arguments, const Numbers& numbers,
                         UInt32 round, SpareBits* spares = nullptr) {
    object.step_number = arguments.first_step + round * arguments.stride;
    unroll<Code::kernels>([&]<int K>() {
      const Schedule& schedule = numbers.schedules[K];
      if (Code::skips_rounds(K) && round % schedule.period != schedule.phase) return;
      const Draws<T> draws{{arguments.seed, static_cast<UInt32>(schedule.first_site)},
                           object.first_id,
                           object.step_number,
                           spares != nullptr ? spares + K : nullptr};
      object.values = Code::template kernel<T>(Index<K>{}, object, numbers.table.items, draws);
      // As if it had been stored, so that fusing steps changes no bit.
      for_each_changed([&]<int F>() {
        object.values[F] = convert<T>(convert<typename LanesLike<T, Stored>::Type>(object.values[F]));
      });
    });
  }

  template <class Block, class T>
  static void check(const Block& block, const Arguments& arguments, const Object<T, Code::fields>& object) {
    for_each_changed([&]<int F>() {
      if (!any(sets::is_not_finite(object.values[F]))) return;
      for (int i = 0; i < lane_count<T> && object.first_id + i < arguments.first_id + arguments.count; ++i) {
        if (sets::is_not_finite(lane(object.values[F], i)))
          block.atomic_max(arguments.fault, sets::Fault::report(object.first_id + i, F));
      }
    });
  }
};

}  // namespace sim::objects
