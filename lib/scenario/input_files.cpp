#include "scenario/input_files.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace sim::scenario {

namespace fs = std::filesystem;

namespace {

[[noreturn]] void reject_missing(const Node& node, const fs::path& path) {
  std::vector<std::string> neighbours;
  std::error_code no_folder;
  for (const fs::directory_entry& entry : fs::directory_iterator(path.parent_path(), no_folder)) {
    neighbours.push_back(entry.path().filename());
  }
  throw InputError(node.position,
                   fmt::format("there is no file {}; paths are relative to the scenario. {}", path.string(),
                               neighbours.empty() ? "" : suggest(path.filename().string(), neighbours)));
}

void resolve(Node& node, const Option& option, const fs::path& folder, std::vector<fs::path>& files) {
  if (option.kind == Option::Kind::file) {
    const fs::path path = fs::absolute(folder / node.text);
    if (std::error_code unreadable; !fs::exists(path, unreadable)) reject_missing(node, path);
    node.text = files.emplace_back(path);
  }
  if (!option.holds_others()) return;
  for (Node& child : node.children) resolve(child, *option.child(child.key), folder, files);
}

}  // namespace

std::vector<fs::path> resolve_files(Node& root, const Option& schema, const fs::path& folder) {
  std::vector<fs::path> files;
  resolve(root, schema, folder, files);
  return files;
}

}  // namespace sim::scenario
