#include "particles/archive.hpp"

#include <numeric>

#include "particles/trajectory_paths.hpp"

namespace sim::particles {

using namespace trajectory_paths;

Archive::Archive(const std::filesystem::path& path) : path_(path), in_(path) {
  dimensions = in_.numbers(own_group, "dimensions").at(0) == 2 ? 2 : 3;
  times = in_.read(group + "box/edges/time");
  type_names = in_.texts(own_group, "types");
  width_ = in_.shape(group + "position/value").at(1);
  require(width_ > 0);
}

parallel::Slice Archive::deal(std::size_t frame) {
  is_dealt_ = parallel::is_split();
  last_rows_.reset();
  return rows(frame);
}

std::vector<double> Archive::read_slice(const std::string& path, std::optional<std::size_t> frame,
                                        parallel::Slice rows) const {
  io::Shape extent = in_.shape(path);
  io::Shape start(extent.size());
  const std::size_t axis = frame ? 1 : 0;
  require(extent.size() > axis && static_cast<std::size_t>(rows.end()) <= extent[axis]);
  if (frame) std::tie(start[0], extent[0]) = std::pair(*frame, 1);
  std::tie(start[axis], extent[axis]) = std::pair(rows.first, rows.count);
  std::vector<double> values(std::reduce(extent.begin(), extent.end(), std::size_t{1}, std::multiplies()));
  if (!values.empty()) in_.read_block(path, start, extent, io::Type::float64, values.data());
  return values;
}

parallel::Slice Archive::filled_rows(const std::string& path, std::optional<std::size_t> frame) const {
  const auto own = [&](Int64 count) { return is_dealt_ ? parallel::even_slice(count) : parallel::Slice{0, count}; };
  const parallel::Slice all = own(static_cast<Int64>(in_.shape(path).at(frame ? 1 : 0)));
  if (!frame) return all;
  const std::vector<double> values = read_slice(path, frame, all);
  const Int64 filled = std::ranges::find(values, -1) - values.begin();
  return own(is_dealt_ ? parallel::sum(filled) : filled);
}

parallel::Slice Archive::rows(std::size_t frame) const {
  if (!last_rows_ || last_rows_->first != frame)
    last_rows_ = {frame,
                  has("id") ? filled_rows(group + "id/value", frame) : filled_rows(group + "species", std::nullopt)};
  return last_rows_->second;
}

Cast Archive::cast(std::size_t frame) const {
  const parallel::Slice own = rows(frame);
  Cast cast{counting_numbers(own.count, own.first), indices(values("species", frame), 0, type_names.size())};
  require(cast.types.size() == cast.ids.size());
  if (has("id")) std::ranges::copy(values("id", frame), cast.ids.begin());
  const std::string chain_path = own_group + "/chain";
  cast.chains = has("chain")          ? indices(values("chain", frame), -1, width_)
                : in_.has(chain_path) ? indices(read_slice(chain_path, std::nullopt, own), -1, width_)
                                      : std::vector(cast.ids.size(), -1);
  require(cast.chains.size() == cast.ids.size());
  for (const int part : term_parts) {
    if (in_.has(members_path(part))) cast.terms.at(part) = terms(part, frame, cast.ids);
  }
  return cast;
}

Terms Archive::terms(int part, std::size_t frame, const std::vector<Int64>& ids) const {
  const std::optional when = in_.shape(kinds_path(part)).size() > 1 ? std::optional(frame) : std::nullopt;
  const parallel::Slice slice = filled_rows(kinds_path(part), when);
  Terms own{in_.texts(kinds_path(part), "names")};
  own.kinds = indices(read_slice(kinds_path(part), when, slice), 0, own.kind_names.size());
  std::vector<Int64> named;
  for (const double id : read_slice(members_path(part) + (when ? "/value" : ""), when, slice)) {
    require(id >= 0 && id < 0x1p53);
    named.push_back(static_cast<Int64>(id));
  }
  require(named.size() == own.kinds.size() * (part + 1));
  // An id is known if one more lies before the next.
  std::vector<Int64> next = named;
  for (Int64& id : next) ++id;
  const auto places = [&](std::vector<Int64> wanted) {
    if (is_dealt_) return parallel::places_among(ids, wanted);
    for (Int64& id : wanted) id = std::ranges::lower_bound(ids, id) - ids.begin();
    return wanted;
  };
  const std::vector<Int64> found = places(named);
  require(std::ranges::equal(found, places(next), std::less()));
  own.members.assign(found.begin(), found.end());
  return own;
}

scenario::Box Archive::box(std::size_t frame) const {
  scenario::Box found{.dimensions = dimensions};
  for (int axis = 0; axis < dimensions; ++axis) {
    found.size.at(axis) = in_.read_rows(group + "box/edges/value", frame, 1).at(4 * axis);
    found.origin.at(axis) = in_.numbers(own_group, "origin").at(axis);
    found.periodic.at(axis) = in_.texts(group + "box", "boundary").at(axis) == "periodic";
  }
  return found;
}

std::vector<std::string> Archive::quantities() const {
  std::vector<std::string> names = in_.names(group);
  std::erase_if(names, [](const std::string& name) {
    return name == "box" || name == "species" || name == "id" || name == "chain";
  });
  return names;
}

bool Archive::has(const std::string& quantity) const { return in_.has(group + quantity); }

std::vector<double> Archive::values(const std::string& quantity, std::size_t frame) const {
  if (!has(quantity)) {
    throw InputError(
        fmt::format("{} holds no {}; add it to that run's output.save, or leave that out", path_.string(), quantity));
  }
  const std::string series = group + quantity + "/value";
  const parallel::Slice own = rows(frame);
  std::vector<double> all =
      in_.has(series) ? read_slice(series, frame, own) : read_slice(group + quantity, std::nullopt, own);
  require(std::ssize(all) == own.count || std::ssize(all) == 3 * own.count);
  return all;
}

std::vector<Point> Archive::points(const std::string& quantity, std::size_t frame) const {
  const std::vector<double> flat = values(quantity, frame);
  std::vector<Point> all(rows(frame).count);
  require(flat.size() == 3 * all.size());
  for (std::size_t i = 0; i < flat.size(); ++i) all[i / 3][i % 3] = flat[i];
  return all;
}

std::vector<int> Archive::indices(const std::vector<double>& values, int least, std::size_t limit) const {
  require(
      std::ranges::all_of(values, [&](double value) { return value >= least && value < static_cast<double>(limit); }));
  return {values.begin(), values.end()};
}

void Archive::require(bool holds) const {
  if (!holds) throw InputError(path_.string() + " has been changed since sim wrote it, and does not add up");
}

}  // namespace sim::particles
