#pragma once

#include <cstring>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "device/field.hpp"

namespace sim::io {

// Raise it with any change to what a keep() names, or to the layout of a type that one names.
constexpr int checkpoint_format_version = 1;

// A checkpoint is damaged, or does not fit the job or the files beside it.
class StateMismatch : public RunError {
 public:
  using RunError::RunError;
};

// A checkpoint that is being saved or restored. Whatever has state has one keep() that names each piece of it, in the
// same order both ways. Nothing that is named may hold a pointer, or depend on the backend or the launch shape.
class StateArchive {
 public:
  StateArchive(const StateArchive&) = delete;
  StateArchive& operator=(const StateArchive&) = delete;
  virtual ~StateArchive() = default;

  [[nodiscard]] bool is_restoring() const { return is_restoring_; }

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
  virtual void memory(const std::string& name, Device& device, void* address, std::size_t bytes) = 0;
  void buffer(const std::string& name, Device& device, const Buffer& kept) {
    memory(name, device, kept.data(), kept.size());
  }
  // It may be restored into either layout.
  void field(const std::string& name, Device& device, const Field& kept);

  // A choice that the state depends on. Restoring fails if it was made otherwise.
  void require(const std::string& name, const std::string& choice);

  // Puts off work on the files beside the checkpoint. Saving does it on any thread, just before the checkpoint counts.
  // Restoring does it once every piece is known to fit.
  void on_commit(std::function<void()> work) { deferred_.push_back(std::move(work)); }
  std::vector<std::function<void()>> take_deferred() { return std::move(deferred_); }

 protected:
  explicit StateArchive(bool is_restoring) : is_restoring_(is_restoring) {}

  // Returns what the checkpoint holds under this name, which is `present` when saving.
  virtual std::span<const std::byte> piece(const std::string& name, std::span<const std::byte> present) = 0;
  std::span<const std::byte> sized_piece(const std::string& name, std::span<const std::byte> present);
  static void require_size(const std::string& name, std::size_t stored, std::size_t wanted);

 private:
  bool is_restoring_;
  std::vector<std::function<void()>> deferred_;
};

}  // namespace sim::io
