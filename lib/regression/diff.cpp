#include "regression/diff.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

#include "io/blocks.hpp"
#include "io/hdf5_reader.hpp"
#include "io/output_table.hpp"
#include "io/records.hpp"
#include "regression/gap.hpp"
#include "run/inventory.hpp"
#include "run/run_record.hpp"

namespace sim::regression {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

bool has_frames(const io::Hdf5Reader& file, const fs::path& dataset) {
  if (file.has("h5md")) return std::set<fs::path>{"value", "step", "time", "Values"}.contains(dataset.filename());
  const char* clock = file.has("step") ? "step" : "time";
  return file.has(clock) && file.shape(clock).front() == file.shape(dataset).front();
}

// Without those that only say what wrote the file.
Names result_attributes(const io::Hdf5Reader& file) {
  Names all = file.attributes();
  std::erase_if(all, [](const std::string& name) { return name.starts_with("h5md/") || name == "./format_version"; });
  return all;
}

// A name that comes again is numbered, as in "count#2".
Names distinct(const Names& columns) {
  Names all;
  std::map<std::string, int> seen;
  for (const std::string& name : columns)
    all.push_back(++seen[name] == 1 ? name : fmt::format("{}#{}", name, seen[name]));
  return all;
}

class Comparer {
 public:
  Comparer(fs::path first, fs::path second, const run::Comparison& allowed)
      : roots_{std::move(first), std::move(second)}, allowed_(allowed) {}

  Diff run() {
    std::ranges::for_each(roots_, run::require_run);
    compare_folders("");
    for (const std::string& name : allowed_.only) {
      if (!used_.contains(name)) mismatch(fmt::format("'{}' names no file, dataset or column of these runs", name));
    }
    std::ranges::sort(diff_.differences, {},
                      [](const Difference& one) { return std::pair(-one.relative, one.description); });
    return diff_;
  }

 private:
  void compare_folders(const fs::path& folder) {
    const std::array records{run::read_record(roots_[0] / folder), run::read_record(roots_[1] / folder)};
    for (const int side : {0, 1}) {
      if (!records.at(side))
        return mismatch((roots_.at(side) / folder).string() + " is not the output folder of a run");
    }
    if (records[0]->members != records[1]->members)
      return mismatch(fmt::format("sweep members: {} against {}", records[0]->members, records[1]->members));
    compare_records(folder, *records[0], *records[1]);
    for (std::size_t member = 0; member < records[0]->members; ++member)
      compare_folders(folder / std::to_string(member));
    // A sweep's own table only repeats its members' results.
    if (records[0]->members > 0) return;
    const auto files = [&](const fs::path& root) {
      Names names = run::data_files(root / folder);
      std::erase(names, "timing.csv");
      return names;
    };
    for (const std::string& name : in_both(folder, files(roots_[0]), files(roots_[1])))
      run::is_table(name) ? compare_tables(folder / name) : compare_snapshots(folder / name);
  }

  void compare_records(const fs::path& folder, const run::RecordSummary& a, const run::RecordSummary& b) {
    if (a.status != b.status)
      mismatch(fmt::format("{}: status {} against {}", (folder / run::record_name).string(), a.status, b.status));
    const auto names = [](const run::RecordSummary& record) {
      Names all;
      for (const run::Result& result : record.results) all.push_back(result.name);
      return all;
    };
    for (const std::string& name : in_both(folder / "results", names(a), names(b))) {
      if (!is_wanted(folder / "results" / name)) continue;
      const auto value = [&](const run::RecordSummary& record) {
        return std::ranges::find(record.results, name, &run::Result::name)->value;
      };
      Gap gap;
      gap.add(value(a), value(b));
      judge(gap, fmt::format("{}: result '{}'", (folder / run::record_name).string(), name));
    }
  }

  void compare_snapshots(const fs::path& file) {
    const io::Hdf5Reader a(roots_[0] / file);
    const io::Hdf5Reader b(roots_[1] / file);
    for (const std::string& dataset : in_both(file, a.datasets(), b.datasets())) {
      if (!is_wanted(file / dataset)) continue;
      const std::string name = fmt::format("{}: {}", file.string(), dataset);
      const io::Shape shape = a.shape(dataset);
      if (shape != b.shape(dataset)) {
        mismatch(fmt::format("{} has shape [{}] against [{}]", name, fmt::join(shape, ", "),
                             fmt::join(b.shape(dataset), ", ")));
        continue;
      }
      Gap gap{.is_exact = a.holds_integers(dataset)};
      std::vector<double> ours;
      std::vector<double> theirs;
      io::for_each_block(shape, 1 << 20, [&](const io::Shape& start, const io::Shape& extent) {
        ours.resize(io::count_of(extent));
        theirs.resize(ours.size());
        a.read_block(dataset, start, extent, io::Type::float64, ours.data());
        b.read_block(dataset, start, extent, io::Type::float64, theirs.data());
        for (std::size_t i = 0; i < ours.size(); ++i) gap.add(ours[i], theirs[i]);
      });
      std::string place;
      if (gap.differing > 0) {
        io::Shape index = io::unravel(gap.place, shape);
        if (has_frames(a, dataset)) {
          place = fmt::format(", frame {}", index.front());
          index.erase(index.begin());
        }
        if (!index.empty()) place += fmt::format(", element [{}]", fmt::join(index, ", "));
      }
      judge(gap, name + place);
    }
    for (const std::string& attribute : in_both(file, result_attributes(a), result_attributes(b))) {
      if (is_wanted(file / attribute))
        compare_attribute(a, b, attribute, fmt::format("{}: {}", file.string(), attribute));
    }
  }

  void compare_attribute(const io::Hdf5Reader& a, const io::Hdf5Reader& b, const fs::path& path,
                         const std::string& name) {
    const std::string object = path.parent_path();
    const std::string own = path.filename();
    const auto differ = [&](const auto& ours, const auto& theirs) {
      mismatch(fmt::format("{} is [{}] against [{}]", name, fmt::join(ours, ", "), fmt::join(theirs, ", ")));
    };
    if (a.holds_text(object, own)) {
      if (a.texts(object, own) != b.texts(object, own)) differ(a.texts(object, own), b.texts(object, own));
      return;
    }
    const std::vector<double> ours = a.numbers(object, own);
    const std::vector<double> theirs = b.numbers(object, own);
    if (ours.size() != theirs.size()) return differ(ours, theirs);
    Gap gap;
    for (std::size_t i = 0; i < ours.size(); ++i) gap.add(ours[i], theirs[i]);
    judge(gap, name);
  }

  struct Column {
    std::string name;
    std::array<std::size_t, 2> places;
    Gap gap;
    std::string worst_row;
    std::string texts;  // of the worst pair, if they are not both numbers
  };

  void compare_tables(const fs::path& file) {
    io::TableRows a(roots_[0] / file);
    io::TableRows b(roots_[1] / file);
    std::vector<Column> columns;
    const std::array names{distinct(a.columns()), distinct(b.columns())};
    for (const std::string& name : in_both(file, names[0], names[1])) {
      const auto place = [&](const Names& all) {
        return static_cast<std::size_t>(std::ranges::find(all, name) - all.begin());
      };
      if (is_wanted(file / name) || is_wanted(file / a.columns()[place(names[0])]))
        columns.push_back({name,
                           {place(names[0]), place(names[1])},
                           {.is_exact = name == "step" || name == "id" || name == "system"}});
    }
    if (columns.empty()) return;
    while (a.next() && b.next()) {
      for (Column& column : columns) {
        const std::array cells{a.cell(column.places[0]), b.cell(column.places[1])};
        const std::array numbers{io::parse_number(cells[0]), io::parse_number(cells[1])};
        const bool are_numbers = numbers[0] && numbers[1];
        if (!(are_numbers ? column.gap.add(*numbers[0], *numbers[1])
                          : column.gap.add(0, cells[0] == cells[1] ? 0 : Gap::endless)))
          continue;
        column.worst_row = fmt::format("row {} ({} {})", column.gap.place, a.columns().front(), a.cell(0));
        column.texts = are_numbers ? "" : fmt::format("'{}' against '{}'", cells[0], cells[1]);
      }
    }
    if (a.count() != b.count()) mismatch(fmt::format("{} has {} rows against {}", file.string(), a.count(), b.count()));
    for (const Column& column : columns)
      judge(column.gap, fmt::format("{}: {}, {}", file.string(), column.name, column.worst_row), column.texts);
  }

  // Reports the names that only one side has.
  Names in_both(const fs::path& parent, const Names& first, const Names& second) {
    Names common;
    for (const int side : {0, 1}) {
      for (const std::string& name : side == 0 ? first : second) {
        if (std::ranges::contains(side == 0 ? second : first, name)) {
          if (side == 0) common.push_back(name);
        } else if (is_wanted(parent / name)) {
          mismatch(fmt::format("{} is only in {}", (parent / name).string(), roots_.at(side).string()));
        }
      }
    }
    return common;
  }

  // `only` may name any part of the path, a file with or without its extension.
  bool is_wanted(const fs::path& path) {
    bool is_named = allowed_.only.empty();
    for (const std::string& name : allowed_.only) {
      const auto matches = [&](const fs::path& part) { return part == name || part.stem() == name; };
      if (std::ranges::none_of(path, matches) && !path.string().ends_with("/" + name)) continue;
      used_.insert(name);
      is_named = true;
    }
    return is_named;
  }

  void judge(const Gap& gap, const std::string& where, const std::string& texts = "") {
    ++diff_.compared;
    if (gap.differing == 0) return;
    const double relative = gap.size / gap.scale;
    if (!gap.exceeds(allowed_)) {
      diff_.largest_tolerated = std::max(diff_.largest_tolerated, relative);
      return;
    }
    const std::string values = !texts.empty()
                                   ? texts
                                   : fmt::format("{} against {}, off by {:.3g}, or {:.3g} of the largest value",
                                                 gap.first, gap.second, gap.size, relative);
    diff_.differences.push_back(
        {fmt::format("{}: {} ({} of {} differ)", where, values, gap.differing, gap.values), relative});
  }

  void mismatch(const std::string& description) { diff_.differences.push_back({description, Gap::endless}); }

  std::array<fs::path, 2> roots_;
  const run::Comparison& allowed_;
  std::set<std::string> used_;  // of `only`
  Diff diff_;
};

}  // namespace

Diff compare_runs(const fs::path& first, const fs::path& second, const run::Comparison& allowed) {
  return Comparer(first, second, allowed).run();
}

}  // namespace sim::regression
