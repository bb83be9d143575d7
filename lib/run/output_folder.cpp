#include "run/output_folder.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>

#include "core/log.hpp"

namespace sim::run {
namespace fs = std::filesystem;
namespace {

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

OutputFolder::OutputFolder(const fs::path& path, const std::vector<fs::path>& inputs)
    : path_(fs::weakly_canonical(fs::absolute(path))) {
  if (!path_.has_filename()) path_ = path_.parent_path();
  for (const fs::path& input : inputs) {
    const fs::path folder_as_named = fs::canonical(fs::absolute(input).parent_path());
    if (contains(path_, fs::canonical(input)) || contains(path_, folder_as_named)) {
      throw InputError(fmt::format("the output folder {} holds the input {}. Choose another with --output.",
                                   path_.string(), input.string()));
    }
  }
  if (fs::exists(path_)) hold();
}

void OutputFolder::make_ready() {
  if (earlier_run_) {
    fs::path aside;
    for (int number = 1; aside.empty() || fs::exists(fs::symlink_status(aside)); ++number)
      aside = fmt::format("{}.{}", path_.string(), number);
    fs::rename(path_, aside);
    log::info("The earlier run is now in " + aside.string());
    lock_.reset();
  }
  if (lock_) return;
  fs::create_directories(path_);
  hold();
  if (earlier_run_)
    throw InputError(
        fmt::format("another sim has just written to {}. Choose another folder with --output.", path_.string()));
}

void OutputFolder::hold() {
  const auto refuse = [&](const char* cause) {
    return InputError(fmt::format("the output folder {} {}. Choose another with --output.", path_.string(), cause));
  };
  if (!fs::is_directory(path_)) throw refuse("is a file");
  // The kernel drops this lock when the process ends, however it ends. Some cluster file systems have none to give.
  const int descriptor = lock_.emplace(path_, O_RDONLY | O_DIRECTORY).descriptor();
  const bool is_taken = ::flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // Another process may have moved the folder aside just before it was locked.
  if (is_taken || !fs::equivalent(fmt::format("/proc/self/fd/{}", descriptor), path_))
    throw refuse("is in use by another sim");
  earlier_run_ = read_record(path_);
  if (!earlier_run_ && !holds_nothing(path_)) throw refuse("is not empty, and is not a run of sim");
}

}  // namespace sim::run
