#include "parallel/exchange.hpp"

#include "core/stopwatch.hpp"

namespace sim::parallel {
namespace {

bool is_other(int end) { return end != nobody && end != rank(); }

// Calls join(sender, receiver) for the routes by which this rank feeds itself.
template <class Join>
void for_each_loop(const std::vector<Route>& routes, Join join) {
  for (std::size_t out = 0, in = 0; out < routes.size(); ++out) {
    if (routes[out].to != rank()) continue;
    while (routes.at(in).from != rank()) ++in;
    join(out, in++);
  }
}

}  // namespace

Traffic& traffic() {
  static thread_local Traffic so_far;
  return so_far;
}

Traffic traffic_of_all(const Traffic& earlier) {
  const Traffic& now = traffic();
  return {sum(now.bytes - earlier.bytes), max(now.packing - earlier.packing), max(now.waiting - earlier.waiting)};
}

bool is_staged(const Device& device) {
  return is_split() && device.target().backend != Backend::cpu && !transport()->takes_gpu_memory;
}

Exchange::Exchange(Device& device)
    : device_(device), is_staged_(is_staged(device)), sides_(std::make_shared<std::pair<Side, Side>>()) {}

void Exchange::plan(std::vector<Route> routes) {
  routes_ = std::move(routes);
  const auto lay_out = [&](Side& side, std::size_t Route::* bytes) {
    side.starts = {0};
    for (const Route& route : routes_)
      side.starts.push_back(side.starts.back() + round_up<std::size_t>(route.*bytes, 16));
    if (side.starts.back() <= side.on_device.size()) return;
    // What has grown once will grow again.
    const std::size_t room = side.starts.back() + side.on_device.size() / 4;
    device_.await();
    side.on_device = device_.allocate(room);
    if (is_staged_) side.on_host = device_.allocate_host(room);
  };
  lay_out(sides_->first, &Route::send_bytes);
  lay_out(sides_->second, &Route::receive_bytes);
}

std::byte* Exchange::outgoing(std::size_t route) const {
  return sides_->first.on_device.data() + sides_->first.starts[route];
}

std::byte* Exchange::incoming(std::size_t route) const {
  return sides_->second.on_device.data() + sides_->second.starts[route];
}

void Exchange::start(const std::function<void()>& pack, const Unpacked& unpacked) {
  device_.await();
  const ScopedTimer timer(traffic().packing);
  pack();
  for_each_loop(routes_, [&](std::size_t out, std::size_t in) {
    device_.copy(incoming(in), outgoing(out), routes_[out].send_bytes);
  });
  device_.await();
  if (!is_staged_) post(unpacked);
}

void Exchange::finish(const std::function<void()>& unpack) {
  const bool is_cpu = device_.target().backend == Backend::cpu;
  // This thread is one of those that run the kernels.
  if (is_cpu) device_.await();
  {
    const ScopedTimer timer(traffic().waiting);
    const auto& [out, in] = *sides_;
    if (is_staged_) {
      device_.download_aside({out.on_host.data(), out.starts.back()}, out.on_device.data());
      post();
    }
    if (is_split()) transport()->await(ticket_);
    // Neighbouring routes go in one copy, but those that this rank fed itself are on the device already.
    for (std::size_t first = 0, end = 0; is_staged_ && first < routes_.size(); first = end + 1) {
      for (end = first; end < routes_.size() && routes_[end].from != rank();) ++end;
      device_.upload_aside(incoming(first), {in.on_host.data() + in.starts[first], in.starts[end] - in.starts[first]});
    }
  }
  const ScopedTimer timer(traffic().packing);
  unpack();
  if (is_cpu) device_.await();
}

void Exchange::post(const Unpacked& unpacked) {
  const auto part = [&](const Side& side, std::size_t route, std::size_t bytes) {
    return std::span((is_staged_ ? side.on_host : side.on_device).data() + side.starts[route], bytes);
  };
  std::vector<Message> sends = unpacked.sends;
  std::vector<Message> receives = unpacked.receives;
  for (std::size_t i = 0; i < routes_.size(); ++i) {
    const Route& route = routes_[i];
    if (is_other(route.to)) sends.push_back({route.to, part(sides_->first, i, route.send_bytes)});
    if (is_other(route.from)) receives.push_back({route.from, part(sides_->second, i, route.receive_bytes)});
  }
  for (const Message& sent : sends) traffic().bytes += static_cast<double>(sent.bytes.size());
  const auto owners = std::make_shared<std::array<std::shared_ptr<void>, 2>>(
      std::array<std::shared_ptr<void>, 2>{sides_, unpacked.owner});
  if (is_split()) ticket_ = transport()->post(sends, receives, owners);
}

std::vector<UInt64> exchange_counts(std::vector<UInt64> to_each) {
  return is_split() ? transport()->all_to_all(std::move(to_each)) : to_each;
}

}  // namespace sim::parallel
