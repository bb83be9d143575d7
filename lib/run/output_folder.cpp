#include "run/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <sys/file.h>

#include <cerrno>

#include "core/log.hpp"

namespace sim::run {
namespace fs = std::filesystem;
namespace {

constexpr const char* room_name = "run.json.room.tmp";

bool contains(const fs::path& folder, const fs::path& file) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

// A run that was killed while writing its first record leaves only that record's draft.
bool holds_nothing(const fs::path& folder) {
  return std::ranges::all_of(fs::directory_iterator(folder), [](const fs::directory_entry& entry) {
    return entry.path().filename().string().starts_with(record_name) && entry.path().extension() == ".tmp";
  });
}

}  // namespace

OutputFolder::OutputFolder(const fs::path& path, const std::vector<fs::path>& inputs, Hold how)
    : path_(fs::weakly_canonical(fs::absolute(path))), how_(how) {
  if (!path_.has_filename()) path_ = path_.parent_path();
  for (const fs::path& input : inputs) {
    const fs::path folder_as_named = fs::canonical(fs::absolute(input).parent_path());
    if (contains(path_, fs::canonical(input)) || contains(path_, folder_as_named)) {
      throw InputError(fmt::format("the output folder {} holds the input {}. Choose another with --output.",
                                   path_.string(), input.string()));
    }
  }
  if (parallel::is_root() && fs::exists(path_)) hold();
  share_record();
}

void OutputFolder::make_ready() {
  if (parallel::is_root()) clear();
  share_record();
}

void OutputFolder::share_record() {
  if (!parallel::is_split()) return;
  std::string text = parallel::is_root() && earlier_run_ ? read_file(path_ / record_name).value_or("") : "";
  parallel::broadcast_list(text);
  earlier_run_ = parse_record(text);
}

void OutputFolder::clear() {
  if (earlier_run_) {
    fs::path aside;
    for (int number = 1; aside.empty() || fs::exists(fs::symlink_status(aside)); ++number)
      aside = fmt::format("{}.{}", path_.string(), number);
    fs::rename(path_, aside);
    log::info("The earlier run is now in " + aside.string());
    lock_.reset();
  }
  if (lock_) return;
  if (std::error_code failure; !fs::create_directories(path_, failure) && failure)
    throw RunError(fmt::format("cannot create the output folder {}: {}", path_.string(), failure.message()));
  hold();
  if (earlier_run_ && how_ == Hold::alone)
    throw InputError(
        fmt::format("another sim has just written to {}. Choose another folder with --output.", path_.string()));
}

fs::path OutputFolder::preserve_end() const {
  fs::path kept = path_ / "earlier-ends" / std::to_string(earlier_run_->steps);
  fs::create_directories(kept);
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const fs::path& file = entry.path();
    if (fs::is_regular_file(file) &&
        (file.extension() == ".csv" || file.filename() == record_name || file.filename() == "scenario.yaml"))
      fs::copy_file(file, kept / file.filename(), fs::copy_options::overwrite_existing);
  }
  return kept;
}

void OutputFolder::remove_drafts() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const fs::path& file = entry.path();
    if (::fnmatch("*.????????.tmp", file.filename().c_str(), 0) == 0) fs::remove(file);
  }
}

void OutputFolder::reserve_room() const {
  const std::size_t bytes = 2 * fs::file_size(path_ / record_name) + 16384;
  File(path_ / room_name, O_WRONLY | O_CREAT).append(std::string(bytes, ' '));
}

void OutputFolder::release_room() const { fs::remove(path_ / room_name); }

void OutputFolder::hold() {
  const auto refuse = [&](const char* cause) {
    return InputError(fmt::format("the output folder {} {}. Choose another with --output.", path_.string(), cause));
  };
  if (!fs::is_directory(path_)) throw refuse("is a file");
  // The kernel drops this lock when the process ends, however it ends. Some cluster file systems have none to give.
  const int descriptor = lock_.emplace(path_, O_RDONLY | O_DIRECTORY).descriptor();
  const bool is_taken =
      ::flock(descriptor, (how_ == Hold::alone ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // Another process may have moved the folder aside just before it was locked.
  if (is_taken || !fs::equivalent(fmt::format("/proc/self/fd/{}", descriptor), path_))
    throw refuse(parallel::is_split() || parallel::several_tasks().empty()
                     ? "is in use by another sim"
                     : "is in use by another sim. A task with a --member works alone, so each needs its own");
  // In this order, since another member of a sweep may write the record, and then more, at any moment.
  const bool is_empty = holds_nothing(path_);
  earlier_run_ = read_record(path_);
  if (!earlier_run_ && !is_empty) throw refuse("is not empty, and is not a run of sim");
}

}  // namespace sim::run
