#pragma once

#include "device/device.hpp"
#include "parallel/transport.hpp"
#include "parallel/world.hpp"

// Messages between neighbours. Only the ranks at the two ends of a route need take part in it.
namespace sim::parallel {

constexpr int nobody = -1;

// The k-th route of A that goes to B feeds the k-th route of B that comes from A. Either end may be this rank itself.
struct Route {
  int to = nobody;
  int from = nobody;
  std::size_t send_bytes = 0;
  std::size_t receive_bytes = 0;
};

// Stretches of the host's memory that pass between other ranks and this one just as they lie, beside the routes.
struct Unpacked {
  std::vector<Message> sends;
  std::vector<Message> receives;
  std::shared_ptr<void> owner;  // of the memory, which must stay if a failure leaves them under way
};

// What this rank's exchanges have cost so far.
struct Traffic {
  double bytes = 0;    // sent to other ranks
  double packing = 0;  // seconds in packing and unpacking
  double waiting = 0;  // seconds in copies through the host, and in waiting for messages
};

Traffic& traffic();
// Collective. Since each rank's was `earlier`: the bytes of all ranks, and the seconds of the slowest at each.
Traffic traffic_of_all(const Traffic& earlier);

// Whether a device's messages must go through the host, as a GPU's do unless MPI is CUDA-aware.
bool is_staged(const Device& device);

// Carries bytes between devices while they work.
class Exchange {
 public:
  explicit Exchange(Device& device);

  // The two ends of a route must agree on its size. The addresses below hold until the next plan.
  void plan(std::vector<Route> routes);
  // On the device, and aligned to 16 bytes. The routes lie one after another.
  [[nodiscard]] std::byte* outgoing(std::size_t route) const;
  [[nodiscard]] std::byte* incoming(std::size_t route) const;

  // `pack` queues the kernels that fill outgoing(). Kernels that are queued between these two calls run while the bytes
  // travel, and must touch neither buffer. `unpack` queues those that read incoming().
  void start(const std::function<void()>& pack, const Unpacked& unpacked = {});
  void finish(const std::function<void()>& unpack);

 private:
  struct Side {
    Buffer on_device;
    Buffer on_host;  // only if the bytes are staged
    std::vector<std::size_t> starts;
  };

  void post(const Unpacked& unpacked = {});

  Device& device_;
  bool is_staged_;
  std::vector<Route> routes_;
  std::shared_ptr<std::pair<Side, Side>> sides_;  // out and in
  Int64 ticket_ = 0;
};

// Collective, for ranks that do not know who will send to them. Takes a count for each, and returns the one from each.
std::vector<UInt64> exchange_counts(std::vector<UInt64> to_each);

}  // namespace sim::parallel
