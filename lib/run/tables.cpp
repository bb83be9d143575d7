#include "run/tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "io/csv_writer.hpp"
#include "sets/set_tables.hpp"

namespace sim::run {
namespace {

void check_name(const scenario::Setting& table) {
  std::string name = table.name();
  std::ranges::replace(name, '-', '_');
  if (!formula::is_name(name) || name.size() > 100)
    table.fail("names a file, so use only letters, digits, '_' and '-', and start with a letter");
  for (const char* taken : {"observables", "timing", "systems", "events"}) {
    if (equal_ignoring_case(name, taken)) table.fail("has the name of a file that sim writes; choose another");
  }
}

void check_keys(const scenario::Setting& table) {
  const std::vector<std::vector<std::string>> kinds{{"rdf", "max"},
                                                    {"histogram", "over", "where", "min", "max"},
                                                    {"profile", "over", "where", "along", "min", "max"},
                                                    {"line", "over", "where", "start", "end"}};
  const auto kind = std::ranges::find_if(kinds, [&](const auto& keys) { return table[keys[0]].is_given(); });
  if (kind == kinds.end()) table.fail("needs one of 'rdf', 'histogram', 'profile' and 'line'");
  for (const scenario::Node& entry : table.node().children) {
    if (entry.key != "bins" && entry.key != "from" && !std::ranges::contains(*kind, entry.key))
      table[entry.key].fail(fmt::format("does not go with '{}'; remove it", kind->front()));
  }
}

}  // namespace

scenario::Option table_options() {
  using namespace scenario::declare;
  return named("tables", "Each is written to `NAME.csv`, averaged over the observations.",
               section("", "",
                       {list("rdf", "The radial distribution function of these two types.", text("", "")),
                        number("histogram", "What to count the elements by."),
                        list("profile", "What to average in each bin: one formula, or several.", text("", "")),
                        list("line", "What to interpolate between cells, likewise.", text("", "")),
                        text("over", "The set. If left out: `cells`, `particles`, `systems` or the first objects."),
                        number("where", "A condition that leaves some elements out."),
                        number("along", "What a profile is binned by: an axis, or any formula."),
                        number("min", "Where the first bin begins. Along an axis, the box's face if left out."),
                        number("max", "Where the last bin ends. Along an axis, the box's face if left out."),
                        numbers("start", "A line's first point."), numbers("end", "Its last."),
                        number("bins", "How many rows. Along an axis of a lattice, one for each cell if left out.")
                            .defaults_to("100"),
                        number("from", "Earlier observations are left out.").defaults_to("0")}))
      .fixed();
}

Tables::Tables(const scenario::Stages& stages, sets::Engine& engine, Device& device) {
  const scenario::Stage& first = stages.front();
  for (const scenario::Setting& settings : first["observe"]["tables"].items()) {
    check_name(settings);
    check_keys(settings);
    // A step's time may fall a rounding error short of the time that was meant.
    Table& table =
        tables_.emplace_back(Table{settings.name(), settings["from"].number(first.constants()) - 1e-6 * first.dt()});
    for (const scenario::Stage& stage : stages) {
      const std::size_t number = table.plans.size();
      const scenario::Setting own = stage["observe"]["tables"][table.name];
      table.plans.push_back(own["rdf"].is_given() ? engine.table(number, own)
                                                  : sets::plan_table(own, stage, engine.sets(number), device));
      const auto places = [](const sets::TablePlan& plan) { return std::pair(plan.rows, plan.place(plan.rows - 1)); };
      if (places(table.plans.back()) != places(table.plans.front()))
        settings.fail("must keep its bins through all stages");
    }
  }
}

std::vector<Program> Tables::programs() const {
  std::vector<Program> all;
  for (const Table& table : tables_) {
    for (const sets::TablePlan& plan : table.plans) all.append_range(plan.programs);
  }
  return all;
}

void Tables::record(std::size_t stage, Int64 step, double time) {
  for (Table& table : tables_) {
    if (time < table.from) continue;
    const std::vector<double> values = table.plans[stage].measure(static_cast<double>(step));
    table.sums.resize(values.size());
    std::ranges::transform(table.sums, values, table.sums.begin(), std::plus{});
    ++table.observations;
  }
}

void Tables::keep(io::StateArchive& archive) {
  for (Table& table : tables_) {
    archive.list("sums", table.sums);
    archive.value("observations", table.observations);
  }
}

void Tables::write(const std::filesystem::path& folder) const {
  for (const Table& table : tables_) {
    const sets::TablePlan& plan = table.plans.front();
    std::vector<std::string> header(plan.columns.size());
    std::ranges::transform(plan.columns, header.begin(), io::csv_cell);
    std::string text = join(header, ",") + "\n";
    std::vector<double> means = table.sums;
    for (double& mean : means) mean /= table.observations;
    if (means.empty()) log::warning(fmt::format("{}.csv is empty: the run ended before its 'from'", table.name));
    for (int row = 0; row < plan.rows && !means.empty(); ++row) {
      text += fmt::format("{},{}\n", fmt::join(plan.place(row), ","), fmt::join(plan.values(means, row), ","));
    }
    replace_file(folder / (table.name + ".csv"), text);
  }
}

}  // namespace sim::run
