#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "device/field.hpp"
#include "parallel/share.hpp"

namespace sim::io {

// Raise it with any change to what a keep() names, or to the layout of a type that one names.
constexpr int checkpoint_format_version = 1;

// A checkpoint is damaged, or does not fit the job or the files beside it.
class StateMismatch : public RunError {
 public:
  using RunError::RunError;
};

// Where a rank's field lies in the whole grid.
struct GridPart {
  Cell whole;
  Cell origin;  // of the field's first cell that is not a ghost, in the grid
  Cell first;   // of the cells that the rank owns, from there
  Cell extent;
};

// A checkpoint that is being saved or restored. Whatever has state has one keep() that names each piece of it, in the
// same order both ways. Nothing that is named may hold a pointer, or depend on the backend or the launch shape.
// All ranks make each call together. What they name must be the same on all, but for arrays, grids and records.
class StateArchive {
 public:
  StateArchive(const StateArchive&) = delete;
  StateArchive& operator=(const StateArchive&) = delete;
  virtual ~StateArchive() = default;

  [[nodiscard]] bool is_restoring() const { return is_restoring_; }
  [[nodiscard]] bool has_same_ranks() const { return saved_ranks_ == parallel::size(); }

  template <class T>
    requires std::is_trivially_copyable_v<T>
  void value(const std::string& name, T& kept) {
    const std::span bytes = std::as_writable_bytes(std::span(&kept, 1));
    const std::span stored = sized_piece(name, bytes);
    if (is_restoring_) std::memcpy(bytes.data(), stored.data(), stored.size());
  }

  // A vector or a string, which restoring resizes.
  template <class List>
    requires std::is_trivially_copyable_v<typename List::value_type>
  void list(const std::string& name, List& kept) {
    const std::span stored = piece(name, std::as_bytes(std::span(kept)));
    if (!is_restoring_) return;
    kept.resize(stored.size() / sizeof(typename List::value_type));
    const std::span bytes = std::as_writable_bytes(std::span(kept));
    std::ranges::copy(stored.first(bytes.size()), bytes.begin());
  }

  // Memory on a device, which must have its saved size before it is restored.
  void memory(const std::string& name, Device& device, void* address, std::size_t bytes);
  void buffer(const std::string& name, Device& device, const Buffer& kept) {
    memory(name, device, kept.data(), kept.size());
  }

  // The elements of `share`, end to end on a device. They may be restored into any other shares.
  void array(const std::string& name, const parallel::Share& share, std::size_t element_bytes, Device& device,
             void* address);

  // It may be restored into either layout and any other parts. That fills all its cells, ghosts too, as if the grid
  // were periodic.
  void field(const std::string& name, Device& device, const Field& kept, const GridPart& part);
  void field(const std::string& name, Device& device, const Field& kept, const Cell& whole) {
    field(name, device, kept, GridPart{whole, kept.shape().first, {}, kept.shape().size});
  }
  void field(const std::string& name, Device& device, const Field& kept) {
    field(name, device, kept, kept.shape().size);
  }
  // Likewise for a plain array of `size` cells, with x fastest.
  void cells(const std::string& name, Device& device, void* address, const Cell& size, std::size_t cell_bytes,
             const GridPart& part);

  // Any number on each rank. With the same ranks, restoring gives each its own again. With others it deals them out
  // evenly, in the order that they were in, so lists that had the same lengths still match.
  void records(const std::string& name, parallel::Bytes& kept, std::size_t record_bytes);
  template <class T>
  void records(const std::string& name, std::vector<T>& kept) {
    parallel::Bytes bytes = parallel::to_bytes<T>(kept);
    records(name, bytes, sizeof(T));
    if (is_restoring_) kept = parallel::from_bytes<T>(bytes);
  }

  // A choice that the state depends on. Restoring fails if it was made otherwise.
  void require(const std::string& name, const std::string& choice);

  // Puts off work on the files beside the checkpoint. Saving does it on any thread, just before the checkpoint counts.
  // Restoring does it once every piece is known to fit.
  void on_commit(std::function<void()> work) { deferred_.push_back(std::move(work)); }
  std::vector<std::function<void()>> take_deferred() { return std::move(deferred_); }

 protected:
  using Bytes = std::span<const std::byte>;
  using Sink = std::function<void(Bytes)>;
  using Source = std::function<void(const Sink&)>;

  explicit StateArchive(bool is_restoring) : is_restoring_(is_restoring) {}

  // Comes before any other piece.
  void keep_ranks() { value("ranks", saved_ranks_); }
  // Begins a piece, which takes this many bytes when saving. Restoring returns what it holds.
  virtual Bytes open_piece(const std::string& name, std::size_t bytes) = 0;
  // Saves this rank's part of that piece. One that only counts does not call `source`.
  virtual void put(std::size_t /*offset*/, std::size_t /*bytes*/, const Source& /*source*/) {}

 private:
  struct Grid;

  // Returns what the checkpoint holds under this name, which is `present` when saving.
  Bytes piece(const std::string& name, Bytes present);
  Bytes sized_piece(const std::string& name, Bytes present);
  Bytes open_sized(const std::string& name, std::size_t bytes);
  static void require_size(const std::string& name, std::size_t stored, std::size_t wanted);
  // Passes a device's memory to a sink, in multiples of `grain` bytes.
  void read_out(Device& device, const void* address, std::size_t bytes, std::size_t grain, const Sink& sink);
  // `source` gives the elements of the share, of an array that begins at `offset` in the piece.
  void put_share(std::size_t offset, const parallel::Share& share, std::size_t element_bytes, const Source& source);
  void grid(const std::string& name, const Grid& kept);
  void save_grid(const Grid& kept);
  static void restore_grid(const Grid& kept, Layout saved, Bytes stored);

  bool is_restoring_;
  int saved_ranks_ = parallel::size();
  Buffer pinned_;
  std::vector<std::function<void()>> deferred_;
};

}  // namespace sim::io
