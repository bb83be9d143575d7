#include "io/checkpoint_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

#include "core/files.hpp"
#include "core/stopwatch.hpp"
#include "device/cpu/host_memory.hpp"

namespace sim::io {
namespace fs = std::filesystem;
namespace {

using Bytes = std::span<const std::byte>;
using Sink = std::function<void(Bytes)>;

constexpr std::string_view signature = "sim checkpoint ";
constexpr std::size_t piece_bytes = std::size_t{32} << 20;

std::string header() { return fmt::format("{}{}\n", signature, checkpoint_format_version); }

std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// Turns the pieces into a run of bytes. With no sink it only counts them.
class Saver : public StateArchive {
 public:
  explicit Saver(Sink sink = {}) : StateArchive(false), sink_(std::move(sink)) {
    const std::string text = header();
    put(std::as_bytes(std::span(text)));
  }

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  void memory(const std::string& name, Device& device, void* address, std::size_t bytes) override {
    introduce(name, bytes);
    const Bytes source(static_cast<const std::byte*>(address), bytes);
    if (!sink_ || device.target().backend == Backend::cpu) {
      device.await();
      return put(source);
    }
    // A GPU copies to pinned memory several times faster, but pinning all of it would take longer than the copy.
    if (const std::size_t wanted = std::min(bytes, piece_bytes); pinned_.size() < wanted)
      pinned_ = device.allocate_host(wanted);
    for (std::size_t done = 0; done < bytes; done += piece_bytes) {
      const std::span part(pinned_.data(), std::min(piece_bytes, bytes - done));
      device.download(part, source.data() + done);
      put(part);
    }
  }

 private:
  Bytes piece(const std::string& name, Bytes present) override {
    introduce(name, present.size());
    put(present);
    return present;
  }

  void introduce(const std::string& name, UInt64 bytes) {
    put(bytes_of(UInt64{name.size()}));
    put(std::as_bytes(std::span(name)));
    put(bytes_of(bytes));
  }

  void put(Bytes bytes) {
    if (sink_ && !bytes.empty()) sink_(bytes);
    bytes_ += bytes.size();
  }

  Sink sink_;
  Buffer pinned_;
  std::size_t bytes_ = 0;
};

// A checkpoint on its way to the disk. Unless it is committed, it leaves nothing.
class Draft {
 public:
  explicit Draft(const fs::path& folder)
      : folder_(folder), path_(folder / "checkpoint.tmp"), file_(path_, O_WRONLY | O_CREAT | O_TRUNC) {
    XXH3_INITSTATE(&checksum_);
    XXH3_64bits_reset(&checksum_);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    std::error_code ignored;
    fs::remove(path_, ignored);
  }

  void append(Bytes bytes) {
    XXH3_64bits_update(&checksum_, bytes.data(), bytes.size());
    file_.append(as_text(bytes));
  }

  void commit(const std::vector<std::function<void()>>& deferred) {
    file_.append(as_text(bytes_of(UInt64{XXH3_64bits_digest(&checksum_)})));
    file_.sync();
    for (const auto& work : deferred) work();
    const auto [newest, previous] = checkpoint_paths(folder_);
    if (fs::exists(newest)) fs::rename(newest, previous);
    fs::rename(path_, newest);
    // Not every file system can sync a folder.
    ::fsync(File(folder_, O_RDONLY | O_DIRECTORY).descriptor());
  }

 private:
  XXH3_state_t checksum_;
  fs::path folder_;
  fs::path path_;
  File file_;
};

void copy_on_all_cores(Bytes source, std::byte* destination) {
  constexpr std::size_t share = std::size_t{1} << 20;
#pragma omp parallel for if (source.size() > share)
  for (std::size_t first = 0; first < source.size(); first += share)
    std::memcpy(destination + first, &source[first], std::min(share, source.size() - first));
}

// With room for lists that grow as the run goes on.
std::size_t with_slack(std::size_t bytes) { return bytes + bytes / 16; }

bool fits_on_host(std::size_t bytes) { return with_slack(bytes) < free_host_memory() / 4; }

}  // namespace

std::array<fs::path, 2> checkpoint_paths(const fs::path& folder) {
  return {folder / "checkpoint.bin", folder / "checkpoint.previous.bin"};
}

CheckpointWriter::CheckpointWriter(fs::path folder, Keep keep) : folder_(std::move(folder)), keep_(std::move(keep)) {}

std::size_t CheckpointWriter::bytes() const {
  Saver counter;
  keep_(counter);
  return counter.bytes();
}

bool CheckpointWriter::is_busy() {
  if (work_.valid() && work_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) finish();
  return work_.valid();
}

void CheckpointWriter::prepare() {
  if (is_busy() || !copy_.empty() || !fits_on_host(bytes())) return;
  work_ = std::async(std::launch::async, [this, size = with_slack(bytes()), unchanged = seconds_] {
    copy_.resize(size);
    return unchanged;
  });
}

void CheckpointWriter::start() {
  finish();
  const std::size_t size = bytes();
  if (copy_.size() < size) {
    copy_ = std::vector<std::byte>();
    if (!fits_on_host(size)) return write();
    copy_.resize(with_slack(size));
  }
  std::byte* end = copy_.data();
  Saver saver([&](Bytes bytes) { copy_on_all_cores(bytes, std::exchange(end, end + bytes.size())); });
  keep_(saver);
  work_ = std::async(std::launch::async, [this, size, deferred = saver.take_deferred()] {
    const Stopwatch stopwatch;
    Draft draft(folder_);
    draft.append({copy_.data(), size});
    draft.commit(deferred);
    return stopwatch.seconds();
  });
}

void CheckpointWriter::write() {
  finish();
  const Stopwatch stopwatch;
  Draft draft(folder_);
  Saver saver([&](Bytes bytes) { draft.append(bytes); });
  keep_(saver);
  draft.commit(saver.take_deferred());
  seconds_ = stopwatch.seconds();
}

void CheckpointWriter::finish() {
  if (work_.valid()) seconds_ = work_.get();
}

CheckpointReader::CheckpointReader(const fs::path& path) : StateArchive(true) {
  const File file(path, O_RDONLY);
  const std::size_t size = fs::file_size(path);
  if (size < header().size() + sizeof(UInt64)) throw StateMismatch("it is cut short");
  void* memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor(), 0);
  if (memory == MAP_FAILED) throw_system_error("cannot read " + path.string());
  mapped_ = {memory, size, [size](void* held) { ::munmap(held, size); }};
  unread_ = {mapped_.data(), size - sizeof(UInt64)};
  const UInt64 checksum = XXH3_64bits(unread_.data(), unread_.size());
  if (std::memcmp(&checksum, mapped_.data() + unread_.size(), sizeof checksum) != 0)
    throw StateMismatch("it is damaged: its checksum is wrong");
  if (as_text(take(header().size())) != header()) throw StateMismatch("it is in the format of another version of sim");
}

void CheckpointReader::restore(const Keep& keep) {
  keep(*this);
  if (!unread_.empty()) throw StateMismatch("it holds more than this run has");
  for (const auto& work : take_deferred()) work();
}

void CheckpointReader::memory(const std::string& name, Device& device, void* address, std::size_t bytes) {
  const Bytes stored = piece(name, {});
  require_size(name, stored.size(), bytes);
  if (bytes > 0) device.upload(address, stored);
}

Bytes CheckpointReader::piece(const std::string& name, Bytes /*present*/) {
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
