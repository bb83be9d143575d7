#include <numeric>

#include "particles/state.hpp"

// The state in a checkpoint, and on its way back from one.
namespace sim::particles {

parallel::Share State::keep(io::StateArchive& archive) {
  archive.require("precision", is_double ? "double" : "single");
  archive.value("step", step);
  archive.value("box", box.size);
  archive.value("fetched status", status);
  archive.buffer("status", device, status_on_device);

  // Records are saved as they lie, rank after rank, with an index from each id to its place among them.
  const bool is_dealt = is_split && archive.is_restoring();
  const parallel::Share by_id = is_dealt ? share_dealt_here(total) : share();
  parallel::Share by_slot(total, parallel::Slice{parallel::sum_before(count), count});
  std::vector<int> places(is_split ? count : 0);
  std::ranges::iota(places, places.empty() ? 0 : by_slot.number_of(0));
  const Buffer index = is_split ? upload_new(device, places) : Buffer();
  archive.array("slots", by_id, sizeof(int), device, (is_split ? index : slot_of_id_).data());
  if (is_dealt) by_slot = {total, download_as<int, Int64>(device, index.data(), count)};
  for (const Buffer* records : {&positions, &velocities, &anchors_})
    archive.array("records", by_slot, 4 * real_bytes(), device, records->data());
  for (const Lane& column : column_lanes()) archive.array("column", by_slot, real_bytes(), device, column.rows.words);
  return by_id;
}

void State::at_anchors(double scale, const std::function<void()>& work) {
  const std::size_t each = 4 * real_bytes();
  const Status fetched = status;
  fetch_own_status();
  const Status present = status;
  const std::vector<std::byte> places = download_values<std::byte>(device, positions.data(), each * count);
  const std::vector<int> before = download_slots();
  if (is_split) {
    stowed_ = device.allocate(each * padded);
    device.copy(stowed_.data(), positions.data(), each * count);
  }
  device.copy(positions.data(), anchors_.data(), each * count);
  status.scale = scale;
  send_status();
  work();

  if (is_split) {
    device.copy(positions.data(), stowed_.data(), each * count);
    device.await();
    stowed_ = {};
  } else {
    // The order is another if several ranks saved them.
    const std::vector<int> after = download_slots();
    std::vector<std::byte> sorted(places.size());
    for (int id = 0; id < count; ++id) std::memcpy(&sorted[each * after[id]], &places[each * before[id]], each);
    device.upload(positions.data(), sorted);
  }
  status = present;
  send_status();
  status = fetched;
}

}  // namespace sim::particles
