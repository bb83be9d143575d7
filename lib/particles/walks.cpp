#include "particles/walks.hpp"

#include <fmt/core.h>

#include <numbers>

#include "core/threads.hpp"
#include "particles/kernels/noise.hpp"

// A batch of walks grows in rounds. In each, every walker looks for its next place among a few draws, and the rank that
// has a place's tile says whether there is room. Then all ranks grant the places in the walkers' order, but for those
// that clash with one of the same round. So each place is the first free one in a random sequence, as if they had
// been made one by one.
namespace sim::particles {
namespace {

constexpr int most_walkers = 4096;
constexpr int most_in_batch = 1 << 17;
constexpr int tries_per_link = 50;
constexpr int most_lost_to_restarts = 10'000;  // places, for each chain

// A vector of one entry, for each of its chains.
class PerChain {
 public:
  PerChain(const Packing& packing, const char* key) : setting_(packing.entry[key]), is_given_(setting_.is_given()) {
    if (!is_given_) return;
    formula::Scope scope(&packing.stage.constants());
    scope.define("chain", "the chain's number within this entry", id_variable());
    scope.set_draws(formula::DrawKey{packing.stage.seed(), id_variable(), position_variable(0)});
    components_ = scenario::read_vector(setting_, packing.all.box->dimensions, scope);
  }

  [[nodiscard]] bool is_given() const { return is_given_; }

  [[nodiscard]] Point operator()(int chain, Int64 attempt) const {
    HostParticle values{static_cast<double>(attempt)};
    values[id_slot] = chain;
    Point point;
    std::ranges::transform(components_, point.begin(),
                           [&](const Expression& one) { return one.evaluate({.variables = values}); });
    if (!std::isfinite(point[0] + point[1] + point[2])) setting_.fail(fmt::format("is not finite for chain {}", chain));
    return point;
  }

 private:
  scenario::Setting setting_;
  bool is_given_;
  std::array<Expression, 3> components_;
};

struct Walker {
  int number;
  Point* places;
  int made = 0;
  Int64 attempt = 0;   // at its first place
  Int64 failures = 0;  // at its next place
  Int64 misses = 0;    // in all
  Int64 lost = 0;      // places that it has given up
  int farthest = 0;    // of its dead ends, since it last started
  Int64 stalls = 0;    // dead ends since that one
};

class Walks {
 public:
  Walks(const Packing& packing, const WalkPlan& plan)
      : packing_(packing),
        box_(*packing.all.box),
        plan_(plan),
        start_(packing, "start"),
        direction_(packing, "direction"),
        confines_(packing) {
    if (plan.count / share_of_box() > tries_left_) narrow_down();
    const scenario::Setting least = packing.entry["min_distance"];
    if (!least.is_given() || least.number(packing.stage.constants()) == 0) return;
    const double distance = least.positive(packing.stage.constants());
    crowd_ = &packing.crowds.ready_for(packing.all, distance, total_);
    round_.emplace(box_, distance, std::min(most_walkers, plan.count) * 4, 16);
  }

  // Returns the places of some walks from this one on.
  std::span<const Point> take_batch(int first) {
    // Unfinished chains stand in each other's way, which matters more as the room runs out.
    const int left = plan_.count - first;
    const int wanted =
        std::min({crowd_ && plan_.length > 1 ? left / 16 : left, most_walkers, most_in_batch / plan_.length});
    const std::size_t count = std::max(wanted, 1);
    places_.resize(count * plan_.length);
    for (std::size_t i = 0; i < count; ++i)
      walkers_.push_back({first + static_cast<int>(i), &places_[i * plan_.length]});
    while (!walkers_.empty()) take_round();
    return places_;
  }

  // Once the places have become particles. The crowd has those already.
  void finish() {
    if (crowd_) crowd_->rows = packing_.all.count();
  }

 private:
  [[nodiscard]] double share_of_box() const { return allowed_.volume() / box_.volume(); }

  // A small `where` in a large box is hit too seldom, so first places are then drawn only around it.
  bool narrow_down() {
    if (is_narrowed_ || start_.is_given() || share_of_box() > 0.9) return false;
    tries_left_ = most_tries_;
    return is_narrowed_ = true;
  }

  [[nodiscard]] int tries_left_for_link(const Walker& walker) const {
    return (direction_.is_given() ? 1 : tries_per_link) - static_cast<int>(walker.failures);
  }

  // Ranks may look past a draw that another finds room for, so there are only many where many have failed.
  [[nodiscard]] int draws_in_round(const Walker& walker) const {
    return static_cast<int>(
        std::min<Int64>(1 + 3 * walker.failures, walker.made == 0 ? 1024 : tries_left_for_link(walker)));
  }

  [[nodiscard]] Int64 number_of_place(const Walker& walker) const {
    return Int64{walker.number} * plan_.length + walker.made;
  }

  [[nodiscard]] Noise<Lanes<double, 1>> noise(const Walker& walker, int draw) const {
    const Int64 turn = direction_.is_given() ? walker.number : number_of_place(walker);
    return {seed_, creation_site, turn + 1, first_id_, static_cast<UInt64>(walker.misses + draw)};
  }

  [[nodiscard]] Point first_place(const Walker& walker, int draw) const {
    if (start_.is_given()) return start_(walker.number, walker.attempt + draw);
    const auto shares = noise(walker, draw);
    const scenario::Box& within = is_narrowed_ ? allowed_ : box_;
    Point point{};
    for (int axis = 0; axis < box_.dimensions; ++axis)
      point.at(axis) = within.origin.at(axis) + (shares.centred(axis) + 0.5) * within.size.at(axis);
    return point;
  }

  [[nodiscard]] Point any_direction(const Walker& walker, int draw) const {
    const auto shares = noise(walker, draw);
    const double z = box_.dimensions == 3 ? 2 * shares.centred(0) : 0;
    const double angle = 2 * std::numbers::pi * shares.centred(1);
    return {std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
  }

  [[nodiscard]] Point next_place(const Walker& walker, int draw) const {
    if (walker.made == 0) return first_place(walker, draw);
    const bool is_straight = direction_.is_given();
    const Point direction = is_straight ? direction_(walker.number, walker.attempt) : any_direction(walker, draw);
    const double norm = std::hypot(direction[0], direction[1], direction[2]);
    if (norm == 0) packing_.entry["direction"].fail("cannot be zero");
    Point next = walker.places[is_straight ? 0 : walker.made - 1];
    for (int axis = 0; axis < 3; ++axis)
      next.at(axis) += (is_straight ? walker.made : 1) * plan_.spacing * (direction.at(axis) / norm);
    return next;
  }

  // Returns how many of the round's draws were left when one had room here, which is then the walker's next place.
  [[nodiscard]] UInt64 look(const Walker& walker) const {
    for (int draw = 0, draws = draws_in_round(walker); draw < draws; ++draw) {
      const Point point = next_place(walker, draw);
      const double trial =
          static_cast<double>(number_of_place(walker) + 1) + total_ * static_cast<double>(walker.misses + draw);
      if (!confines_.allow(point, trial) || (crowd_ && !crowd_->has_room_here(folded(box_, point)))) continue;
      walker.places[walker.made] = point;
      return draws - draw;
    }
    return 0;
  }

  void take_round() {
    if (tries_left_ < 0 && !narrow_down()) {
      packing_.entry.fail(
          fmt::format("found no room for particle {}. Lower the count or 'min_distance', or widen 'where'; a crystal "
                      "packs tighter.",
                      first_id_ + finished_ * plan_.length + walkers_.front().made));
    }
    own_finds_.resize(walkers_.size());
    const Int64 worth_threads = 1024 / draws_in_round(walkers_.front()) + 2;
    for_each_in_parallel(std::ssize(walkers_), [&](Int64 i) { own_finds_[i] = look(walkers_[i]); }, worth_threads);
    finds_ = own_finds_;
    if (crowd_ && parallel::is_split()) parallel::max_each(finds_);
    for (std::size_t i = 0; i < walkers_.size(); ++i) {
      Walker& walker = walkers_[i];
      const int draw = draws_in_round(walker) - static_cast<int>(finds_[i]);
      Point& place = walker.places[walker.made];
      if (finds_[i] != own_finds_[i]) place = next_place(walker, draw);
      const bool is_granted = finds_[i] > 0 && (!crowd_ || grant(folded(box_, place)));
      go_on(walker, draw + static_cast<int>(finds_[i] > 0 && !is_granted), is_granted);
    }
    for (; round_ && !granted_.empty(); granted_.pop_back()) round_->remove(granted_.back());
    finished_ += std::erase_if(walkers_, [&](const Walker& walker) { return walker.made == plan_.length; });
  }

  bool grant(const Point& place) {
    if (walkers_.size() > 1) {
      if (!round_->has_room(place)) return false;
      round_->add(granted_.emplace_back(place));
    }
    crowd_->add(place);
    return true;
  }

  void go_on(Walker& walker, int misses, bool is_granted) {
    tries_left_ -= misses + static_cast<int>(is_granted);
    walker.misses += misses;
    if (walker.made == 0) walker.attempt += misses;
    walker.failures = is_granted ? 0 : walker.failures + misses;
    walker.made += static_cast<int>(is_granted);
    if (walker.made > 0 && tries_left_for_link(walker) <= 0) leave_dead_end(walker);
  }

  // A walk that is boxed in starts again. A long one would then hardly ever finish, so it backs up instead: by 1, 2, 1,
  // 4, 1, 2, 1, 8... times a few links, which gets it out of a pocket of any size.
  void leave_dead_end(Walker& walker) {
    constexpr int shortest_retreat = 5;
    walker.stalls = walker.made > walker.farthest ? 1 : walker.stalls + 1;
    walker.farthest = std::max(walker.farthest, walker.made);
    const bool starts_again = direction_.is_given() || walker.lost + walker.made <= most_lost_to_restarts;
    const Int64 retreat = starts_again ? walker.made : shortest_retreat * (walker.stalls & -walker.stalls);
    for (const Int64 kept = std::max<Int64>(walker.made - retreat, 0); walker.made > kept;
         --walker.made, ++walker.lost) {
      if (crowd_) crowd_->remove(folded(box_, walker.places[walker.made - 1]));
    }
    walker.failures = 0;
    if (walker.made > 0) return;
    walker.farthest = 0;
    ++walker.attempt;
  }

  const Packing& packing_;
  const scenario::Box& box_;
  WalkPlan plan_;
  PerChain start_;
  PerChain direction_;
  Confines confines_;
  UInt32 seed_ = static_cast<UInt32>(packing_.stage.seed());
  UInt64 first_id_ = packing_.all.total();
  double total_ = static_cast<double>(plan_.count) * plan_.length;
  double most_tries_ = 2e6 + 1000 * total_;
  double tries_left_ = most_tries_;
  scenario::Box allowed_ = confines_.bounding_box();
  bool is_narrowed_ = false;
  UInt64 finished_ = 0;
  SharedCrowd* crowd_ = nullptr;
  std::optional<Crowd> round_;  // of the places granted in this one
  std::vector<Point> granted_;
  std::vector<Point> places_;
  std::vector<Walker> walkers_;  // that are not done
  std::vector<UInt64> own_finds_;
  std::vector<UInt64> finds_;
};

}  // namespace

void take_walks(const Packing& packing, const WalkPlan& plan, const std::function<void(std::span<const Point>)>& keep) {
  Walks walks(packing, plan);
  for (int done = 0; done < plan.count;) {
    for (std::span places = walks.take_batch(done); !places.empty(); places = places.subspan(plan.length), ++done)
      keep(places.first(plan.length));
  }
  walks.finish();
}

}  // namespace sim::particles
