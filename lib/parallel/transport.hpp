#pragma once

#include <memory>
#include <optional>

#include "core/error.hpp"
#include "parallel/world.hpp"

// What the rest of this folder needs of MPI.
namespace sim::parallel {

// Thrown from a wait that another rank's failure has made hopeless. It is no std::exception, so that only together()
// catches it.
struct Interrupted {};

struct Failure {
  ExitStatus status;
  std::string text;
};

struct Message {
  int rank;
  std::span<std::byte> bytes;
};

class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  int rank = 0;
  int size = 1;
  std::vector<int> local_ranks;
  bool takes_gpu_memory = false;

  virtual Bytes all_gather(Bytes own) = 0;
  virtual Bytes all_gather(Bytes own, const std::vector<UInt64>& sizes) = 0;
  // One word for each rank.
  virtual std::vector<UInt64> all_to_all(std::vector<UInt64> words) = 0;
  virtual std::vector<UInt64> reduce(std::vector<UInt64> words, bool is_sum) = 0;

  // Messages between two ranks match in order, and empty ones are left out. `owner` holds their memory, for ever if
  // they are not awaited. Returns a ticket.
  virtual Int64 post(const std::vector<Message>& sends, const std::vector<Message>& receives,
                     std::shared_ptr<void> owner) = 0;
  virtual void await(Int64 ticket) = 0;

  // For a rank that failed or was interrupted. Waits for all, and returns the failure of the lowest that has one.
  virtual Failure recover(const std::optional<Failure>& own) = 0;
  virtual void close() = 0;
};

// Null in a build without MPI.
Transport* open_transport();
// Null in a world of one.
Transport* transport();

}  // namespace sim::parallel
