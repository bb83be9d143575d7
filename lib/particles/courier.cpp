#include "particles/courier.hpp"

#include <numeric>

namespace sim::particles {

// Returns how many go to each rank, and then to all.
std::vector<int> Courier::issue_tickets(const Request& request) {
  const int ranks = parallel::size();
  bulk_.reserve(tallies_, (ranks + 1) * sizeof(int));
  RouteArguments route{.slabs = cuts_.slabs(),
                       .spots = request.spots,
                       .ids = request.ids,
                       .core = request.includes_own_rank ? Region{} : state_.core(request.width),
                       .width = state_.in_spots(request.width),
                       .spared = request.includes_own_rank ? -1 : parallel::rank(),
                       .count = request.count,
                       .ranks = ranks,
                       .tallies = tallies_.data<int>()};
  while (true) {
    route.tickets = tickets_.data<Ticket>();
    route.room = static_cast<int>(tickets_.size() / sizeof(Ticket));
    bulk_.copy(route.tallies, nullptr, ranks + 1, sizeof(int));
    bulk_.chores.queue("IssueTickets", route.count, route);
    std::vector<int> tallies = download_values<int>(state_.device, route.tallies, ranks + 1);
    if (tallies.back() <= route.room) return tallies;
    bulk_.reserve(tickets_, tallies.back() * sizeof(Ticket));
  }
}

int Courier::plan(const Request& request) {
  const std::vector<int> leaving = issue_tickets(request);
  departures_ = leaving.back();
  std::vector<int> starts(leaving.size());
  std::exclusive_scan(leaving.begin(), leaving.end(), starts.begin(), 0);
  state_.device.upload(tallies_.data(), std::as_bytes(std::span(starts)));
  bulk_.reserve(items_, departures_ * sizeof(int));
  bulk_.chores.queue("QueueByRank", departures_,
                     QueueArguments{tickets_.data<Ticket>(), tallies_.data<int>(), items_.data<int>(), departures_});

  const std::vector<UInt64> coming = parallel::exchange_counts({leaving.begin(), leaving.end() - 1});
  arrivals_ = static_cast<int>(std::reduce(coming.begin(), coming.end()));
  routes_.clear();
  for (int rank = 0; rank < parallel::size(); ++rank) {
    if (leaving[rank] > 0 || coming[rank] > 0)
      routes_.push_back({rank, rank, static_cast<std::size_t>(leaving[rank]), coming[rank]});
  }
  return arrivals_;
}

void Courier::carry(const Cargo& cargo, const std::function<void(Strided arrived)>& unpack) {
  if (routes_.empty()) return unpack({});
  int words = 0;
  for (const Lane& lane : cargo) words += lane.words;
  // With rows of whole records, the routes' rows follow each other without a gap.
  words = round_up(words, 4);
  std::vector<parallel::Route> routes = routes_;
  for (parallel::Route& route : routes) {
    route.send_bytes *= words * sizeof(int);
    route.receive_bytes *= words * sizeof(int);
  }
  exchange_.plan(std::move(routes));
  exchange_.start([&] {
    Strided parcel{reinterpret_cast<int*>(exchange_.outgoing(0)), words};
    for (const Lane& lane : cargo) {
      bulk_.carry({parcel}, {lane.rows, departing()}, departures_, lane.words);
      parcel = parcel.from_word(lane.words);
    }
  });
  exchange_.finish([&] { unpack({reinterpret_cast<int*>(exchange_.incoming(0)), words}); });
}

void Courier::carry(const Cargo& from, const Cargo& to, Strided places) {
  if (from.empty()) return;
  carry(from, [&](Strided parcel) {
    for (const Lane& lane : to) {
      bulk_.carry({lane.rows, places}, {parcel}, arrivals_, lane.words);
      parcel = parcel.from_word(lane.words);
    }
  });
}

}  // namespace sim::particles
