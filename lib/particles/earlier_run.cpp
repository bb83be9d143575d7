#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "particles/archive.hpp"
#include "particles/files.hpp"
#include "particles/trajectory_paths.hpp"

namespace sim::particles {
namespace {

// Each rank has read a slice of them, and sends each to the rank whose slice of particles has its first member.
Terms sent_to_first_members(Terms read, int part, parallel::Slice particles) {
  if (!parallel::is_split()) return read;
  struct Sent {
    int number;
    int kind;
    std::array<int, part_count> members;
  };
  const std::vector<Int64> ends = parallel::all_gather(particles.end());
  const auto before = static_cast<int>(parallel::sum_before(read.count()));
  std::vector<std::vector<Sent>> to_each(parallel::size());
  for (int row = 0; row < read.count(); ++row) {
    Sent term{before + row, read.kinds[row], {}};
    std::copy_n(read.members.begin() + Int64{row} * (part + 1), part + 1, term.members.begin());
    to_each[std::ranges::upper_bound(ends, term.members[0]) - ends.begin()].push_back(term);
  }
  Terms own{read.kind_names};
  for (const Sent& term : joined(parallel::all_to_all(std::move(to_each)))) {
    own.hand.deal(term.number, true);
    own.kinds.push_back(term.kind);
    own.members.insert(own.members.end(), term.members.begin(), term.members.begin() + part + 1);
  }
  own.hand.passed = parallel::sum(read.count()) - own.count();
  return own;
}

}  // namespace

Configuration read_earlier_run(const std::filesystem::path& folder) {
  using trajectory_paths::file_name;
  const auto record = nlohmann::json::parse(read_file(folder / "run.json").value_or(""), nullptr, false);
  if (!record.is_object() || !record.contains("status") || record["status"] != "done" ||
      !std::filesystem::exists(folder / file_name)) {
    throw InputError(fmt::format("{} is not the folder of a finished run with {} in it", folder.string(), file_name));
  }
  Archive archive(folder / file_name);
  const std::size_t last = archive.times.size() - 1;
  const parallel::Slice own = archive.deal(last);
  const Int64 total = parallel::sum(own.count);
  if (total == 0) throw InputError(fmt::format("the run in {} ended with no particles", folder.string()));
  const Cast cast = archive.cast(last);
  Configuration file{.box = archive.box(last),
                     .type_names = archive.type_names,
                     .types = cast.types,
                     .positions = archive.points("position", last),
                     .velocities = archive.points("velocity", last),
                     .chains = cast.chains};
  if (parallel::is_split()) file.hand = {counting_numbers(own.count, own.first), static_cast<int>(total - own.count)};
  for (const int part : term_parts) file.terms.at(part) = sent_to_first_members(cast.terms.at(part), part, own);
  const std::vector<Point> images = archive.points("image", last);
  for (int row = 0; row < file.count(); ++row) {
    for (int axis = 0; axis < 3; ++axis) file.positions[row].at(axis) += images[row].at(axis) * file.box->size.at(axis);
  }
  number_chains(file, 0);
  for (int property = 0; property < property_count; ++property)
    file.properties.at(property) = archive.values(property_names.at(property), last);
  for (const std::string& name : archive.quantities()) {
    if (std::ranges::contains(property_names, name)) continue;
    if (std::vector<double> values = archive.values(name, last); values.size() == cast.ids.size())
      file.amounts[name] = std::move(values);
  }
  return file;
}

}  // namespace sim::particles
