#include "io/state_archive.hpp"

#include <fmt/core.h>

#include <numeric>

namespace sim::io {

void StateArchive::memory(const std::string& name, Device& device, void* address, std::size_t bytes) {
  const Bytes stored = open_sized(name, bytes);
  if (bytes == 0) return;
  if (is_restoring_) return device.upload(address, stored);
  if (parallel::is_root()) put(0, bytes, [&](const Sink& sink) { read_out(device, address, bytes, 1, sink); });
}

void StateArchive::array(const std::string& name, const parallel::Share& share, std::size_t element_bytes,
                         Device& device, void* address) {
  const Bytes stored = open_sized(name, share.total() * element_bytes);
  if (element_bytes == 0) return;
  if (!is_restoring_) {
    return put_share(0, share, element_bytes,
                     [&](const Sink& sink) { read_out(device, address, share.count() * element_bytes, 1, sink); });
  }
  const auto part = [&](parallel::Slice run) {
    return stored.subspan(run.first * element_bytes, run.count * element_bytes);
  };
  if (share.runs().size() == 1) return device.upload(address, part(share.runs().front()));
  parallel::Bytes own;
  own.reserve(share.count() * element_bytes);
  for (const parallel::Slice& run : share.runs()) own.insert(own.end(), part(run).begin(), part(run).end());
  if (!own.empty()) device.upload(address, own);
}

void StateArchive::records(const std::string& name, parallel::Bytes& kept, std::size_t record_bytes) {
  std::vector<Int64> counts = parallel::all_gather(static_cast<Int64>(kept.size() / record_bytes));
  list(name + " on each rank", counts);
  const auto before = [&](auto end) { return std::accumulate(counts.begin(), end, Int64{0}); };
  const Bytes stored = open_sized(name, before(counts.end()) * record_bytes);
  const parallel::Slice own = std::ssize(counts) == parallel::size()
                                  ? parallel::Slice{before(counts.begin() + parallel::rank()), counts[parallel::rank()]}
                                  : parallel::even_slice(before(counts.end()));
  if (!is_restoring_) return put(own.first * record_bytes, kept.size(), [&](const Sink& sink) { sink(kept); });
  kept = parallel::to_bytes(stored.subspan(own.first * record_bytes, own.count * record_bytes));
}

void StateArchive::require(const std::string& name, const std::string& choice) {
  std::string saved = choice;
  list(name, saved);
  if (saved != choice) throw StateMismatch(fmt::format("the {} was {}, and is now {}", name, saved, choice));
}

StateArchive::Bytes StateArchive::piece(const std::string& name, Bytes present) {
  // Lists that should be the same on all ranks must not put their writing out of step if they are not.
  const Bytes stored = open_piece(name, is_restoring_ ? 0 : parallel::broadcast(present.size()));
  if (is_restoring_) return stored;
  if (parallel::is_root()) put(0, present.size(), [&](const Sink& sink) { sink(present); });
  return present;
}

StateArchive::Bytes StateArchive::sized_piece(const std::string& name, Bytes present) {
  const Bytes stored = open_sized(name, present.size());
  if (!is_restoring_ && parallel::is_root()) put(0, present.size(), [&](const Sink& sink) { sink(present); });
  return stored;
}

StateArchive::Bytes StateArchive::open_sized(const std::string& name, std::size_t bytes) {
  const Bytes stored = open_piece(name, bytes);
  if (is_restoring_) require_size(name, stored.size(), bytes);
  return stored;
}

void StateArchive::require_size(const std::string& name, std::size_t stored, std::size_t wanted) {
  if (stored != wanted) throw StateMismatch(fmt::format("'{}' took {} bytes, and now takes {}", name, stored, wanted));
}

void StateArchive::read_out(Device& device, const void* address, std::size_t bytes, std::size_t grain,
                            const Sink& sink) {
  const Bytes source(static_cast<const std::byte*>(address), bytes);
  const bool is_on_host = device.target().backend == Backend::cpu;
  const std::size_t most = std::min(bytes, round_up(std::size_t{32} << 20, grain));
  // A GPU copies to pinned memory several times faster, but pinning all of it would take longer than the copy.
  if (!is_on_host && pinned_.size() < most) pinned_ = device.allocate_host(most);
  device.await();
  for (std::size_t done = 0; done < bytes; done += most) {
    const Bytes part = source.subspan(done, std::min(most, bytes - done));
    if (!is_on_host) device.download({pinned_.data(), part.size()}, part.data());
    sink(is_on_host ? part : Bytes(pinned_.data(), part.size()));
  }
}

void StateArchive::put_share(std::size_t offset, const parallel::Share& share, std::size_t element_bytes,
                             const Source& source) {
  const std::optional<parallel::Slice> own = share.as_slice();
  // Long runs go straight to their places, which takes no memory.
  constexpr std::size_t long_run = 8192;
  if (!own && parallel::all(share.count() * element_bytes >= share.runs().size() * long_run)) {
    auto run = share.runs().begin();
    std::size_t done = 0;
    const auto scatter = [&](Bytes rest) {
      while (!rest.empty()) {
        const Bytes part = rest.first(std::min<std::size_t>(rest.size(), run->count * element_bytes - done));
        put(offset + run->first * element_bytes + done, part.size(), [&](const Sink& sink) { sink(part); });
        rest = rest.subspan(part.size());
        done = (done + part.size()) % (run->count * element_bytes);
        if (done == 0) ++run;
      }
    };
    // The outer put is all that a count sees.
    return put(offset, share.count() * element_bytes, [&](const Sink& /*in_order*/) { source(scatter); });
  }
  const parallel::Slice written = own.value_or(parallel::even_slice(share.total()));
  put(offset + written.first * element_bytes, written.count * element_bytes, [&](const Sink& sink) {
    if (own) return source(sink);
    parallel::Bytes held;
    held.reserve(share.count() * element_bytes);
    source([&](Bytes part) { held.append_range(part); });
    sink(share.to_even_slice(held, element_bytes));
  });
}

}  // namespace sim::io
