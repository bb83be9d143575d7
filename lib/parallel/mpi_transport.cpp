// Only the C interface is linked.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <limits>
#include <map>
#include <thread>

#include "core/process.hpp"
#include "core/stopwatch.hpp"
#include "parallel/transport.hpp"

namespace sim::parallel {
namespace {

int as_count(std::size_t count) {
  if (count > std::numeric_limits<int>::max()) throw RunError("a list is too long to be given to every rank");
  return static_cast<int>(count);
}

bool is_cuda_aware() {
  if (const std::string choice = environment_variable("SIM_CUDA_AWARE_MPI"); !choice.empty()) return choice != "0";
#ifdef MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

// Nothing here blocks while a rank may have failed. One that does sends all an alarm, which says how many collectives
// it has finished. The others finish those too, so that all leave the same together(), and give up any wait after them.
class MpiTransport : public Transport {
 public:
  MpiTransport() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_dup(MPI_COMM_WORLD, &work_);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
    int local_size = 0;
    MPI_Comm_size(host, &local_size);
    local_ranks.resize(local_size);
    MPI_Allgather(&rank, 1, MPI_INT, local_ranks.data(), 1, MPI_INT, host);
    MPI_Comm_free(&host);
    takes_gpu_memory = is_cuda_aware();
  }

  Bytes all_gather(Bytes own) override {
    const int count = as_count(own.size());
    Bytes all(own.size() * size);
    std::ranges::copy(own, all.begin() + std::ssize(own) * rank);
    return collective(std::move(all), [&](Bytes& held, MPI_Request* request) {
      MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, held.data(), count, MPI_BYTE, work_, request);
    });
  }

  Bytes all_gather(Bytes own, const std::vector<UInt64>& sizes) override {
    struct Gathered {
      std::vector<int> counts;
      std::vector<int> starts{0};
      Bytes bytes;
    } all;
    for (const UInt64 count : sizes) {
      all.counts.push_back(as_count(count));
      all.starts.push_back(as_count(all.starts.back() + count));
    }
    all.bytes.resize(all.starts.back());
    std::ranges::copy(own, all.bytes.begin() + all.starts[rank]);
    const auto start = [&](Gathered& held, MPI_Request* request) {
      MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_BYTE, held.bytes.data(), held.counts.data(), held.starts.data(), MPI_BYTE,
                      work_, request);
    };
    return collective(std::move(all), start).bytes;
  }

  std::vector<UInt64> all_to_all(std::vector<UInt64> words) override {
    const auto start = [&](auto& held, MPI_Request* request) {
      MPI_Ialltoall(held.first.data(), 1, MPI_UINT64_T, held.second.data(), 1, MPI_UINT64_T, work_, request);
    };
    return collective(std::pair(words, words), start).second;
  }

  std::vector<UInt64> reduce(std::vector<UInt64> words, bool is_sum) override {
    // Some versions of Open MPI compare unsigned words as if they had signs.
    const UInt64 flip = is_sum ? 0 : UInt64{1} << 63;
    for (UInt64& word : words) word ^= flip;
    words = collective(std::move(words), [&](std::vector<UInt64>& held, MPI_Request* request) {
      MPI_Iallreduce(MPI_IN_PLACE, held.data(), as_count(held.size()), MPI_INT64_T, is_sum ? MPI_SUM : MPI_MAX, work_,
                     request);
    });
    for (UInt64& word : words) word ^= flip;
    return words;
  }

  Int64 post(const std::vector<Message>& sends, const std::vector<Message>& receives,
             std::shared_ptr<void> owner) override {
    Pending& pending = pending_[++tickets_] = {std::move(owner)};
    const auto post_each = [&](const std::vector<Message>& messages, auto call) {
      constexpr std::size_t longest = std::size_t{1} << 30;
      for (const auto& [other, bytes] : messages) {
        for (std::size_t done = 0; done < bytes.size(); done += longest) {
          call(bytes.data() + done, as_count(std::min(longest, bytes.size() - done)), MPI_BYTE, other, 0, work_,
               &pending.requests.emplace_back());
        }
      }
    };
    post_each(receives, MPI_Irecv);
    post_each(sends, MPI_Isend);
    return tickets_;
  }

  void await(Int64 ticket) override {
    std::vector<MPI_Request>& requests = pending_.at(ticket).requests;
    const Stopwatch waited;
    for (int turn = 1;; ++turn) {
      int is_done = 0;
      MPI_Testall(as_count(requests.size()), requests.data(), &is_done, MPI_STATUSES_IGNORE);
      if (is_done != 0) break;
#ifdef __x86_64__
      // The rank that is awaited may be the other thread of this core.
      for (int i = 0; i < 8; ++i) __builtin_ia32_pause();
#endif
      if (turn % 64 != 0) continue;
      if (has_alarm()) throw Interrupted{};
      // A long wait is for a compiler or a disk, which may need this core.
      if (waited.seconds() > 0.05) std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    pending_.erase(ticket);
  }

  Failure recover(const std::optional<Failure>& own) override {
    std::vector<MPI_Request> alarms(own ? size : 0);
    for (int other = 0; other < std::ssize(alarms); ++other)
      MPI_Isend(&collectives_, 1, MPI_INT64_T, other, 0, MPI_COMM_WORLD, &alarms[other]);

    struct Report {
      int length;  // -1 for no failure
      ExitStatus status;
    };
    const Report report = own ? Report{as_count(own->text.size()), own->status} : Report{-1, {}};
    std::vector<Report> reports(size);
    MPI_Allgather(&report, sizeof report, MPI_BYTE, reports.data(), sizeof report, MPI_BYTE, MPI_COMM_WORLD);
    const auto has_failed = [](const Report& one) { return one.length >= 0; };
    while (alarms_heard_ < std::ranges::count_if(reports, has_failed)) hear_alarm();
    MPI_Waitall(as_count(alarms.size()), alarms.data(), MPI_STATUSES_IGNORE);

    const int first = as_count(std::ranges::find_if(reports, has_failed) - reports.begin());
    Failure failure = rank == first ? *own : Failure{reports[first].status, std::string(reports[first].length, ' ')};
    MPI_Bcast(failure.text.data(), reports[first].length, MPI_CHAR, first, MPI_COMM_WORLD);
    // What was left half done must not meet what comes next.
    MPI_Comm_dup(MPI_COMM_WORLD, &work_);
    collectives_ = alarms_heard_ = 0;
    earliest_alarm_ = never;
    return failure;
  }

  void close() override {
    // A launcher may kill the rest as soon as one exits with an error.
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
  }

 private:
  struct Pending {
    std::shared_ptr<void> owner;
    std::vector<MPI_Request> requests;
  };

  template <class Held, class Start>
  Held collective(Held buffers, Start start) {
    const auto held = std::make_shared<Held>(std::move(buffers));
    Pending& pending = pending_[++tickets_] = {held};
    start(*held, &pending.requests.emplace_back());
    await(tickets_);
    ++collectives_;
    return std::move(*held);
  }

  bool has_alarm() {
    int has_come = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE);
    if (has_come != 0) hear_alarm();
    return earliest_alarm_ <= collectives_;
  }

  void hear_alarm() {
    Int64 finished = 0;
    MPI_Recv(&finished, 1, MPI_INT64_T, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    earliest_alarm_ = std::min(earliest_alarm_, finished);
    ++alarms_heard_;
  }

  static constexpr Int64 never = std::numeric_limits<Int64>::max();

  MPI_Comm work_ = MPI_COMM_NULL;
  std::map<Int64, Pending> pending_;
  Int64 tickets_ = 0;
  Int64 collectives_ = 0;
  Int64 alarms_heard_ = 0;
  Int64 earliest_alarm_ = never;
};

}  // namespace

Transport* open_transport() {
  // Never freed, since it may hold the memory of a device that is gone.
  static auto* const opened = new MpiTransport;
  return opened;
}

}  // namespace sim::parallel
