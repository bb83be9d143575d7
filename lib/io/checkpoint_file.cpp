#include "io/checkpoint_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <utility>

#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "device/cpu/host_memory.hpp"
#include "io/checkpoint_draft.hpp"

namespace sim::io {
namespace fs = std::filesystem;
namespace {

using Bytes = std::span<const std::byte>;
using Writer = std::function<void(std::size_t offset, Bytes)>;

constexpr std::string_view signature = "sim checkpoint ";

std::string header() { return fmt::format("{}{}\n", signature, checkpoint_format_version); }

std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Gives this rank's parts of the file to a writer. With none it only counts them.
class Saver : public StateArchive {
 public:
  explicit Saver(Writer writer = {}) : StateArchive(false), writer_(std::move(writer)) {
    const std::string text = header();
    add_label(std::as_bytes(std::span(text)));
    keep_ranks();
  }

  [[nodiscard]] std::size_t bytes() const { return own_bytes_; }

 private:
  Bytes open_piece(const std::string& name, std::size_t bytes) override {
    parallel::Bytes label = bytes_of(UInt64{name.size()});
    label.append_range(std::as_bytes(std::span(name)));
    label.append_range(bytes_of(UInt64{bytes}));
    add_label(label);
    piece_start_ = std::exchange(end_, end_ + bytes);
    return {};
  }

  void put(std::size_t offset, std::size_t bytes, const Source& source) override {
    if (!writer_) {
      own_bytes_ += bytes;
      return;
    }
    offset += piece_start_;
    source([&](Bytes part) {
      if (!part.empty()) writer_(std::exchange(offset, offset + part.size()), part);
    });
  }

  void add_label(Bytes label) {
    piece_start_ = std::exchange(end_, end_ + label.size());
    if (parallel::is_root()) put(0, label.size(), [&](const Sink& sink) { sink(label); });
  }

  Writer writer_;
  std::size_t piece_start_ = 0;
  std::size_t end_ = 0;
  std::size_t own_bytes_ = 0;
};

void copy_on_all_cores(Bytes source, std::byte* destination) {
  constexpr std::size_t share = std::size_t{1} << 20;
#pragma omp parallel for if (source.size() > share)
  for (std::size_t first = 0; first < source.size(); first += share)
    std::memcpy(destination + first, &source[first], std::min(share, source.size() - first));
}

// With room for lists that grow as the run goes on.
std::size_t with_slack(std::size_t bytes) { return bytes + bytes / 16; }

bool fits_on_host(std::size_t bytes) {
  return parallel::all(with_slack(bytes) < free_host_memory() / 4 / parallel::local_ranks().size());
}

}  // namespace

std::array<fs::path, 2> checkpoint_paths(const fs::path& folder) {
  return {folder / "checkpoint.bin", folder / "checkpoint.previous.bin"};
}

CheckpointWriter::CheckpointWriter(fs::path folder, Keep keep) : folder_(std::move(folder)), keep_(std::move(keep)) {}

CheckpointWriter::~CheckpointWriter() = default;

std::size_t CheckpointWriter::bytes() const {
  Saver counter;
  keep_(counter);
  return counter.bytes();
}

bool CheckpointWriter::is_busy() {
  if (work_.valid() && parallel::all(work_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)) finish();
  return work_.valid();
}

void CheckpointWriter::prepare() {
  if (is_busy() || parallel::any(!copy_.empty()) || !fits_on_host(bytes())) return;
  work_ = std::async(std::launch::async, [this, size = with_slack(bytes()), unchanged = seconds_] {
    copy_.resize(size);
    return unchanged;
  });
}

void CheckpointWriter::start() {
  finish();
  const std::size_t size = bytes();
  if (parallel::any(copy_.size() < size)) {
    copy_ = std::vector<std::byte>();
    if (!fits_on_host(size)) return write();
    copy_.resize(with_slack(size));
  }
  std::byte* end = copy_.data();
  std::vector<std::pair<std::size_t, Bytes>> parts;
  Saver saver([&](std::size_t offset, Bytes bytes) {
    parts.emplace_back(offset, Bytes(end, bytes.size()));
    copy_on_all_cores(bytes, std::exchange(end, end + bytes.size()));
  });
  keep_(saver);
  draft_ = std::make_unique<CheckpointDraft>(folder_);
  work_ = std::async(std::launch::async, [this, parts, deferred = saver.take_deferred()] {
    const Stopwatch stopwatch;
    for (const auto& [offset, bytes] : parts) draft_->write(offset, bytes);
    draft_->sync(deferred);
    // Ranks agree only on their main threads, so theirs waits for finish().
    if (!parallel::is_split()) std::exchange(draft_, nullptr)->commit();
    return stopwatch.seconds();
  });
}

void CheckpointWriter::write() {
  finish();
  const Stopwatch stopwatch;
  CheckpointDraft draft(folder_);
  Saver saver([&](std::size_t offset, Bytes bytes) { draft.write(offset, bytes); });
  keep_(saver);
  draft.sync(saver.take_deferred());
  draft.commit();
  seconds_ = stopwatch.seconds();
}

void CheckpointWriter::finish() {
  // After a failure, some ranks may have given their parts up.
  const bool is_whole = parallel::all(work_.valid());
  if (!work_.valid()) return;
  work_.wait();
  const std::unique_ptr<CheckpointDraft> draft = std::move(draft_);
  seconds_ = work_.get();
  if (draft && is_whole) draft->commit();
}

CheckpointReader::CheckpointReader(const fs::path& path) : StateArchive(true) {
  const File file(path, O_RDONLY);
  const std::size_t size = fs::file_size(path);
  if (size < header().size() + 2 * sizeof(UInt64)) throw StateMismatch("it is cut short");
  void* memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (memory == MAP_FAILED) throw_system_error("cannot read " + path.string());
  mapped_ = {memory, size, [size](void* held) { ::munmap(held, size); }};
  const std::optional<Bytes> checked = CheckpointDraft::verify({mapped_.data(), size});
  if (!checked) throw StateMismatch("it is damaged: its checksum is wrong");
  unread_ = *checked;
  if (as_text(take(header().size())) != header()) throw StateMismatch("it is in the format of another version of sim");
  keep_ranks();
}

void CheckpointReader::restore(const Keep& keep) {
  keep(*this);
  if (!unread_.empty()) throw StateMismatch("it holds more than this run has");
  parallel::barrier();
  for (const auto& work : take_deferred()) work();
}

Bytes CheckpointReader::open_piece(const std::string& name, std::size_t /*bytes*/) {
  if (as_text(take_counted()) != name) throw StateMismatch(fmt::format("it does not hold '{}'", name));
  return take_counted();
}

Bytes CheckpointReader::take(std::size_t bytes) {
  if (bytes > unread_.size()) throw StateMismatch("it holds less than this run has");
  return std::exchange(unread_, unread_.subspan(bytes)).first(bytes);
}

Bytes CheckpointReader::take_counted() {
  UInt64 bytes = 0;
  std::memcpy(&bytes, take(sizeof bytes).data(), sizeof bytes);
  return take(bytes);
}

}  // namespace sim::io
