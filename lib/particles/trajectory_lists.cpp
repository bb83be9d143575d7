#include "particles/trajectory_lists.hpp"

namespace sim::particles {
namespace {

// This rank's slice of 0, step, 2*step...
std::vector<Int64> own_multiples(Int64 count, Int64 step) {
  const parallel::Slice own = parallel::even_slice(count);
  std::vector<Int64> values = counting_numbers(own.count, own.first);
  for (Int64& value : values) value *= step;
  return values;
}

std::vector<Int64> on_root_only(std::vector<Int64> values) {
  if (!parallel::is_root()) values.clear();
  return values;
}

// This rank's slice of a list with `each` values for every term. `held` has those of its own terms first.
template <class T>
std::vector<Int64> in_term_order(const State& state, const TermStore& terms, const std::vector<T>& held, int each) {
  std::vector<Int64> own(held.begin(), held.begin() + Int64{terms.own()} * each);
  if (!state.is_split) return own;
  return parallel::from_bytes<Int64>(
      terms.share(state).to_even_slice(std::as_bytes(std::span(own)), each * sizeof(Int64)));
}

std::vector<Int64> named_members(const World& world, int part, const std::vector<Int64>& names) {
  const TermStore& terms = world.terms.at(part);
  std::vector<Int64> members;
  for (const int member : terms.download_members(world.state.device, part)) members.push_back(names[member]);
  return in_term_order(world.state, terms, members, part + 1);
}

class FixedDatasets {
 public:
  explicit FixedDatasets(io::FrameFormat& format) : format_(format) {}

  // `values` gives a vector with `each` values for each of this rank's share.
  template <class Values>
  void add(const std::string& path, io::Shape shape, int each, const std::function<parallel::Share()>& share,
           const Values& values) {
    using T = typename std::remove_cvref_t<decltype(values())>::value_type;
    const io::Type type = std::is_same_v<T, double> ? io::Type::float64
                          : sizeof(T) == 4          ? io::Type::int32
                                                    : io::Type::int64;
    const std::size_t number = format_.fixed.size();
    format_.fixed.push_back({path, type, std::move(shape)});
    format_.put_fixed = [=, earlier = format_.put_fixed](const io::PutInFrame& put) {
      if (earlier) earlier(put);
      const std::vector<T>& own = values();
      io::put_share(put, number, share(), each * sizeof(T), std::as_bytes(std::span(own)));
    };
  }

  void add_multiples(const std::string& path, Int64 count, Int64 step) {
    add(
        path, {static_cast<std::size_t>(count)}, 1,
        [count] { return parallel::Share(count, parallel::even_slice(count)); },
        [count, step] { return own_multiples(count, step); });
  }

 private:
  io::FrameFormat& format_;
};

}  // namespace

void add_fixed_datasets(io::FrameFormat& format, const Configuration& configuration, const Constants& constants) {
  namespace paths = trajectory_paths;
  const Configuration& all = configuration;
  FixedDatasets fixed(format);
  const io::Shape particles{static_cast<std::size_t>(all.total())};
  const auto share = [&all] { return all.hand.share(all.count()); };
  if (!all.changes.count()) {
    fixed.add(paths::group + "species", particles, 1, share, [&all] { return all.types; });
    if (all.chain_count > 0) fixed.add(paths::own_group + "/chain", particles, 1, share, [&all] { return all.chains; });
  }
  for (const auto& constant : constants) {
    fixed.add(paths::group + constant.first, particles, 1, share, [&all, value_of = constant.second] {
      std::vector<double> values(all.count());
      for (int row = 0; row < all.count(); ++row) values[row] = value_of(row);
      return values;
    });
  }
  if (!all.changes.any()) {
    fixed.add_multiples("VTKHDF/Vertices/Offsets", all.total() + 1, 1);
    fixed.add_multiples("VTKHDF/Vertices/Connectivity", all.total(), 1);
  }
  for (const int part : term_parts) {
    const Terms& terms = all.terms.at(part);
    if (all.changes.terms.at(part) || terms.total() == 0) continue;
    const std::size_t total = terms.total();
    const auto own = [&terms] { return terms.hand.share(terms.count()); };
    fixed.add(paths::members_path(part), {total, static_cast<std::size_t>(part + 1)}, part + 1, own,
              [&terms] { return terms.members; });
    fixed.add(paths::kinds_path(part), {total}, 1, own, [&terms] { return terms.kinds; });
    if (part != 1) continue;
    fixed.add_multiples("VTKHDF/Lines/Offsets", terms.total() + 1, 2);
    fixed.add("VTKHDF/Lines/Connectivity", {2 * total}, 2, own,
              [&terms] { return std::vector<Int64>(terms.members.begin(), terms.members.end()); });
  }
}

std::vector<CopiedSeries> changing_topology(const World& world, const Changes& changes) {
  namespace paths = trajectory_paths;
  if (!changes.any()) return {};
  const State& state = world.state;
  const TermStore& bonds = world.terms[1];
  std::vector<CopiedSeries> all;
  const auto add = [&](const std::string& path, const io::Shape& row, int width, const auto& values) {
    all.push_back({{path, io::Type::int64, row, width}, values});
  };
  add("VTKHDF/NumberOfPoints", {}, -1, [&] { return on_root_only({state.total}); });
  add("VTKHDF/Lines/NumberOfCells", {}, -1, [&] { return on_root_only({bonds.total()}); });
  add("VTKHDF/Lines/NumberOfConnectivityIds", {}, -1, [&] { return on_root_only({Int64{2} * bonds.total()}); });
  add(paths::vertex_offsets_path, {2}, -1, [&] { return on_root_only({0, state.total}); });
  add(paths::line_offsets_path, {1}, line_offsets_width, [&] { return own_multiples(bonds.total() + 1, 2); });
  add(paths::bond_rows_path, {1, 2}, 1, [&] { return named_members(world, 1, state.download_ids()); });
  for (const int part : term_parts) {
    if (!changes.terms.at(part)) continue;
    const TermStore& terms = world.terms.at(part);
    add(paths::kinds_path(part), {1}, part,
        [&] { return in_term_order(state, terms, terms.download_kinds(state.device), 1); });
    add(paths::members_path(part) + "/value", {1, static_cast<std::size_t>(part + 1)}, part, [&, part] {
      world.refresh(Ghosts::fields);
      return named_members(world, part, state.download_labels());
    });
  }
  return all;
}

}  // namespace sim::particles
