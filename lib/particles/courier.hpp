#pragma once

#include "parallel/exchange.hpp"
#include "particles/cuts.hpp"

namespace sim::particles {

// Takes items to the ranks whose domains they are in or near, as often as is asked. All its calls are collective.
class Courier {
 public:
  struct Request {
    Spots spots;
    Strided ids;  // an item with a negative id goes nowhere
    int count;
    double width = 0;  // how near a domain an item must be
    bool includes_own_rank = false;
  };

  Courier(const State& state, Bulk& bulk, Cuts& cuts)
      : state_(state), bulk_(bulk), cuts_(cuts), exchange_(state.device) {}

  // Returns how many items will arrive. They come in an order that may differ from run to run.
  int plan(const Request& request);
  [[nodiscard]] int departures() const { return departures_; }
  [[nodiscard]] int arrivals() const { return arrivals_; }
  // The items that are sent.
  [[nodiscard]] Strided departing() const { return {items_.data<int>(), 1}; }

  // `unpack` is given a row for each arrival, which holds its part of each lane in turn.
  void carry(const Cargo& cargo, const std::function<void(Strided arrived)>& unpack);
  // Puts each lane of an arrival in the row of `to` that `places` names, or with no places, in order.
  void carry(const Cargo& from, const Cargo& to, Strided places = {});

 private:
  std::vector<int> issue_tickets(const Request& request);

  const State& state_;
  Bulk& bulk_;
  Cuts& cuts_;
  parallel::Exchange exchange_;
  std::vector<parallel::Route> routes_;  // with items in place of bytes
  Buffer tallies_;
  Buffer tickets_;
  Buffer items_;
  int departures_ = 0;
  int arrivals_ = 0;
};

}  // namespace sim::particles
