#pragma once

#include "particles/kernels/step.hpp"
#include "sets/kernels/reduce.hpp"

// Thermostats, the barostat and FIRE act on sums over many particles, between the closing of one step and the opening
// of the next.
namespace sim::particles {

enum class BathKind { bussi, nose_hoover, fire };

struct BathSettings {
  BathKind kind;
  double freedoms;
  double temperature;
  double tau;
};

// Each bath's sums are of m*v^2, force*v, v^2 and force^2. After them all come the virial and every particle's m*v^2.
constexpr int sums_per_bath = 4;

template <int Baths>
struct BathSums {
  static constexpr int count = sums_per_bath * Baths + 2;
  static constexpr int sums = count;
};

template <class Real>
struct SumArguments : StepArguments<Real> {
  sets::ReduceArguments parts;
};

template <class Model, class Team>
struct SumForBaths {
  using Real = typename Model::Real;
  using L = Lanes<Real, 1>;
  using Sums = BathSums<Model::baths>;
  using Arguments = SumArguments<Real>;
  using Numbers = typename Stepping<Model, Team>::Numbers;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const Store<Real>& store = arguments.store;
    if (store.status->halt <= arguments.step) return;
    const auto around = Stepping<Model, Team>::template surroundings<L>(arguments, numbers);
    const auto sums_of = [&](Int64 slot) {
      const Body<Model, L, Real> body{around, static_cast<int>(slot), L::load(store.positions + slot),
                                      L::load(store.next_velocities + slot), store.status->scale};
      const Array<Real, 6> settings = Model::template mover<Real>(body, numbers.laws.items);
      const typename L::Records load = L::load(store.next_positions + slot);
      const Triple<double> force{L::real(load[0]), L::real(load[1]), L::real(load[2])};
      const Triple<double> velocity{body.velocity(0), body.velocity(1), body.velocity(2)};
      const double twice_kinetic = dot(velocity, velocity) / settings[1];
      const Array<double, sums_per_bath> own{twice_kinetic, dot(force, velocity), dot(velocity, velocity),
                                             dot(force, force)};
      Array<double, Sums::count> sums;
      unroll<Sums::count - 2>([&]<int I>() {
        constexpr int bath = I / sums_per_bath;
        sums[I] = settings[5] == bath ? own[I % sums_per_bath] : 0;
      });
      sums[Sums::count - 2] = L::real(load[3]);
      sums[Sums::count - 1] = twice_kinetic;
      return sums;
    };
    sets::reduce_parts<Sums>(block, arguments.parts, [&](Int64 first, Int64 end, auto add) {
      for (Int64 slot = first; slot < end; ++slot) add(sums_of(slot), slot);
    });
  }
};

struct Barostat {
  double pressure;
  double tau;     // 0 if there is none
  double volume;  // at scale 1
  int dimensions;
};

struct RegulateArguments {
  Status* status;
  const double* parts;
  Int64 part_count;
  Int64 step;
  double dt;
  Barostat barostat;  // it takes its temperature from the first bath
  Array<BathSettings, most_baths> baths;
  UInt32 seed;
};

// A stream of draws for one bath and step.
class BathDraws {
 public:
  BathDraws(const RegulateArguments& arguments, int bath) : arguments_(arguments), bath_(bath) {}

  double uniform() { return next().centred(0) + 0.5; }
  double normal() { return next().normals()[0]; }

  // The sum of the squares of this many normal draws, by Marsaglia and Tsang's method (2000).
  double squares(double count) {
    if (count < 0.5) return 0;
    const double boost = count < 2 ? ::pow(uniform(), 2 / count) : 1;
    const double centre = count / 2 + (count < 2 ? 1 : 0) - 1.0 / 3;
    while (true) {
      const double x = normal();
      const double root = 1 + x / ::sqrt(9 * centre);
      const double cube = root * root * root;
      if (cube > 0 && ::log(uniform()) < x * x / 2 + centre * (1 - cube + ::log(cube)))
        return 2 * centre * cube * boost;
    }
  }

 private:
  Noise<Lanes<double, 1>> next() { return {arguments_.seed, bath_site, arguments_.step, bath_, turn_++}; }

  const RegulateArguments& arguments_;
  UInt64 bath_;
  UInt64 turn_ = 0;
};

// Bussi, Donadio and Parrinello (2007).
inline double rescale_at_random(const BathSettings& settings, double twice_kinetic, double dt, BathDraws& draws) {
  if (twice_kinetic <= 0) return 1;
  const double kept = ::exp(-dt / settings.tau);
  const double fresh = (1 - kept) * settings.temperature / twice_kinetic;
  const double along = ::sqrt(kept) + draws.normal() * ::sqrt(fresh);
  return ::sqrt(along * along + fresh * draws.squares(settings.freedoms - 1));
}

// A chain of Nose-Hoover thermostats, after Martyna, Tuckerman, Tobias and Klein (1996).
inline double rescale_by_chain(const BathSettings& settings, double twice_kinetic, double dt, Bath& bath) {
  const double stiffness = 1 / (settings.tau * settings.tau);
  const auto push = [&](int link) {
    const double previous = link == 0 ? 0 : bath.rates[link - 1];
    const double force = link == 0 ? stiffness * (twice_kinetic / (settings.freedoms * settings.temperature) - 1)
                                   : (link == 1 ? settings.freedoms : 1) * previous * previous - stiffness;
    const double kept = link + 1 < thermostat_chain ? ::exp(-dt / 4 * bath.rates[link + 1]) : 1;
    bath.rates[link] = (bath.rates[link] * kept + dt / 2 * force) * kept;
  };
  for (int link = thermostat_chain - 1; link >= 0; --link) push(link);
  const double scale = ::exp(-dt * bath.rates[0]);
  twice_kinetic *= scale * scale;
  for (int link = 0; link < thermostat_chain; ++link) push(link);
  return scale;
}

// FIRE, with the constants of Bitzek, Koskinen, Gaehler, Moseler and Gumbsch (2006).
inline void steer_downhill(const double* sums, Bath& bath) {
  if (sums[1] > 0) {
    bath.scale = 1 - bath.steering;
    bath.mix = bath.steering * ::sqrt(sums[2] / sums[3]);
    if (++bath.steps_downhill <= 5) return;
    bath.stretch = smaller(bath.stretch * 1.1, 10.0);
    bath.steering *= 0.99;
    return;
  }
  if (sums[2] > 0) bath.stretch = larger(bath.stretch / 2, 0.02);
  bath.scale = bath.mix = 0;
  bath.steering = 0.1;
  bath.steps_downhill = 0;
}

// The piston of Martyna, Tobias and Klein (1994), with Langevin's friction on it. Returns the factor on velocities.
inline double move_piston(const RegulateArguments& arguments, double virial, double twice_kinetic, Status& status) {
  const Barostat& barostat = arguments.barostat;
  const BathSettings& bath = arguments.baths[0];
  const double d = barostat.dimensions;
  const double dt = arguments.dt;
  const double coupling = 1 + d / bath.freedoms;
  const double mass = (bath.freedoms + d) * bath.temperature * barostat.tau * barostat.tau;
  const double volume = barostat.volume * ::pow(status.scale, d);
  const double before = status.piston;
  const double half_kick = dt / 2 * (coupling * twice_kinetic + virial - d * volume * barostat.pressure) / mass;
  const double kept = ::exp(-dt / barostat.tau);
  const double shake = ::sqrt((1 - kept * kept) * bath.temperature / mass) * BathDraws(arguments, most_baths).normal();
  status.piston = (before + half_kick) * kept + shake + half_kick;
  status.mid_scale = status.scale * ::exp(status.piston * dt / 2);
  status.scale *= ::exp(status.piston * dt);
  return ::exp(-coupling * dt * (before + status.piston) / 2);
}

// For one thread.
template <int Baths>
struct Regulate {
  using Arguments = RegulateArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& arguments, const Numbers& /*numbers*/) {
    constexpr int count = BathSums<Baths>::count;
    Status& status = *arguments.status;
    if (status.halt <= arguments.step) return;
    Array<double, count> sums{};
    for (Int64 part = 0; part < arguments.part_count; ++part) {
      unroll<count>([&]<int I>() { sums[I] += arguments.parts[part * count + I]; });
    }
    unroll<Baths>([&]<int B>() {
      const BathSettings& settings = arguments.baths[B];
      const double* own = sums.items + B * sums_per_bath;
      Bath& bath = status.baths[B];
      BathDraws draws(arguments, B);
      if (settings.kind == BathKind::bussi) bath.scale = rescale_at_random(settings, own[0], arguments.dt, draws);
      if (settings.kind == BathKind::nose_hoover) bath.scale = rescale_by_chain(settings, own[0], arguments.dt, bath);
      if (settings.kind == BathKind::fire) steer_downhill(own, bath);
    });
    if (arguments.barostat.tau > 0)
      status.baths[0].scale *= move_piston(arguments, sums[count - 2], sums[count - 1], status);
  }
};

}  // namespace sim::particles
