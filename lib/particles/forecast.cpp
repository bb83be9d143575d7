#include "particles/forecast.hpp"

#include <cmath>
#include <numbers>

namespace sim::particles {
namespace {

// The fastest of many thermal particles, in units of the spread along one axis.
double top_speed_among(int count) { return std::sqrt(2 * std::log(count) + 4); }

}  // namespace

void Forecast::expect_searches(double reach, Int64 every) {
  search_reach_ = std::max(search_reach_, reach);
  if (reach > 0) search_rate_ = std::max(search_rate_, 1 / static_cast<double>(every));
}

void Forecast::guess_pace(double usual_move) { top_move_ = usual_move * top_speed_among(state_.total); }

void Forecast::learn_pace(double skin, Int64 age, bool is_early) {
  const double seen = skin / 2 / std::max(static_cast<double>(age) - 0.5, 0.25);
  if (is_early) {
    top_move_ = std::min(top_move_, seen);
    if (state_.step > interrupted_at_) interruptions_apart_ = state_.step - std::exchange(interrupted_at_, state_.step);
  } else {
    top_move_ = top_move_ > 0 && seen < 2 * top_move_ ? 0.75 * top_move_ + 0.25 * seen : seen;
  }
}

void Forecast::keep(io::StateArchive& archive) {
  archive.value("top move", top_move_);
  archive.value("crowding", crowding_);
  archive.value("interrupted at", interrupted_at_);
  archive.value("interruptions apart", interruptions_apart_);
}

Int64 Forecast::life_of(double skin) const {
  return top_move_ > 0 ? static_cast<Int64>(std::min(skin / 2 / top_move_, 1e6)) : 0;
}

double Forecast::mean_within(double reach) const {
  const double ball = std::numbers::pi * reach * reach * (state_.box.dimensions == 3 ? 4 * reach / 3 : 1);
  return state_.total * std::min(ball / state_.volume(), 1.0);
}

double Forecast::best_skin(const Pairs& pairs, double top_move, double crowding) const {
  // Images are counted from the anchors, so nothing may stray half the box.
  const double widest = state_.narrowest() / 4;
  const double spacing = std::pow(state_.volume() / state_.total, 1.0 / state_.box.dimensions);
  const double without_pairs = std::max(60 * top_move, spacing);
  if (!pairs.exist() && search_reach_ == 0) return std::min(widest, without_pairs);
  // Costs for each particle, in units of one entry of a list in one step. A GPU also pays for launches and a wait.
  const bool on_gpu = state_.device.target().backend == Backend::cuda;
  const double entry = pairs.temperature ? 3 : 1;
  const double sorting = on_gpu ? 70 + 2e7 * parallel::size() / state_.total : 130;
  const auto apart =
      static_cast<double>(interruptions_apart_ > 0 ? std::max(interruptions_apart_, state_.step - interrupted_at_) : 0);
  const double cutoff = pairs.exist() ? mixture_of(pairs).typical : search_reach_;
  const auto cost = [&](double skin) {
    const double listed = crowding * mean_within(cutoff + skin);
    // Between early rebuilds, the others come in whole numbers.
    const double rebuilds =
        apart > 0 ? std::ceil(1.25 * apart * 2 * top_move / skin + 1e-9) / apart : 2 * top_move / skin;
    if (!pairs.exist()) return search_rate_ * 2.2 * listed + sorting * std::min(rebuilds, 1.0);
    return entry * listed + (sorting + 2.2 * listed) * std::min(rebuilds, 1.0);
  };
  double best = std::min(cutoff / 32, widest);
  for (double skin = best; skin < std::min(pairs.exist() ? cutoff : without_pairs, widest); skin *= 1.1)
    best = cost(skin) < cost(best) ? skin : best;
  return best;
}

double Forecast::expected_neighbours(const Pairs& pairs, double usual_move) const {
  return mean_within(mixture_of(pairs).typical + best_skin(pairs, usual_move * top_speed_among(state_.total), 1));
}

}  // namespace sim::particles
