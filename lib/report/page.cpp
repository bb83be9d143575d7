#include "report/page.hpp"

#include <fmt/format.h>

#include <future>
#include <map>
#include <sstream>

#include "core/files.hpp"
#include "core/text.hpp"
#include "io/output_table.hpp"
#include "report/ensemble_section.hpp"
#include "report/film.hpp"
#include "report/page_assets.hpp"
#include "report/plot.hpp"
#include "run/inventory.hpp"
#include "run/run_record.hpp"
#include "scenario/yaml.hpp"

namespace sim::report {
namespace {

namespace fs = std::filesystem;
using run::RecordSummary;
using Rows = std::vector<std::vector<std::string>>;
using Table = std::vector<io::OutputColumn>;

std::string text_of(double value) { return std::isnan(value) ? "NaN" : fmt::format("{:.8g}", value); }

void add_outcome(const Element& page, const RecordSummary& record) {
  const std::string status =
      record.exit_status == ExitStatus::check_failed ? "done, but a check failed" : record.status;
  const Element line = page.add("p");
  line.add("span", status, {{"class", record.exit_status == ExitStatus::done ? "good" : "bad"}});
  if (!record.device.empty() && record.exit_status)
    line.add("span", fmt::format(": {} steps, to t = {}, on {}", record.steps, text_of(record.time), record.device));
  if (!record.error.empty()) page.add("pre", record.error);
}

void add_findings(const Element& page, const RecordSummary& record) {
  Rows verdicts{{"Verdict", "Value", "Actual", "Expected"}};
  for (const run::Verdict& one : record.verdicts)
    verdicts.push_back({one.passed ? "pass" : "FAIL", one.formula, text_of(one.actual), one.expected});
  if (verdicts.size() > 1) page.add_section("Verdicts").add_table(verdicts);
  Rows results{{"Name", "Value"}};
  for (const run::Result& result : record.results) results.push_back({result.name, text_of(result.value)});
  if (results.size() > 1) page.add_section("Results").add_table(results);
}

double range_of(const std::vector<double>& values) { return std::ranges::max(values) - std::ranges::min(values); }

// Where the start dwarfs what follows, a second plot shows the second half.
void add_observable(const Element& figures, const io::OutputColumn& time, const io::OutputColumn& values) {
  add_plot(figures, {values.name, time.name, {{"", time.numbers, values.numbers}}});
  const auto half = std::ssize(values.numbers) / 2;
  const Curve late{
      "", {time.numbers.begin() + half, time.numbers.end()}, {values.numbers.begin() + half, values.numbers.end()}};
  if (half >= 20 && range_of(late.y) > 0 && range_of(late.y) < 0.03 * range_of(values.numbers))
    add_plot(figures, {values.name + ", in the second half", time.name, {late}});
}

void add_tables(const Element& page, const fs::path& folder, const scenario::Node& scenario) {
  const Table observed =
      fs::exists(folder / "observables.csv") ? io::read_output_table(folder / "observables.csv") : Table{};
  if (observed.size() > 2) {
    const Element figures = page.add_section("Observables").add_figures();
    for (std::size_t i = 2; i < observed.size(); ++i) add_observable(figures, observed[1], observed[i]);
  }

  const scenario::Node* observe = scenario.find("observe");
  const scenario::Node* tables = observe != nullptr ? observe->find("tables") : nullptr;
  if (tables == nullptr) return;
  const Element figures = page.add_section("Tables").add_figures();
  for (const scenario::Node& table : tables->children) {
    const fs::path file = folder / (table.key + ".csv");
    const Table columns = fs::exists(file) ? io::read_output_table(file) : Table{};
    for (std::size_t i = 1; i < columns.size(); ++i)
      add_plot(figures,
               {table.key + ": " + columns[i].name, columns[0].name, {{"", columns[0].numbers, columns[i].numbers}}});
  }
}

void add_film(const Element& figures, const Film& film) {
  constexpr std::size_t most_frames = 24;
  const std::vector<std::size_t> frames = spread_over(film.times.size(), most_frames);
  const auto moment = [&](std::size_t frame) { return fmt::format("t = {:.6g}", film.times[frame]); };
  if (frames.empty()) return;
  const Element figure = figures.add("figure", "", {{"class", "film"}});
  figure.add("figcaption", film.name).add("small", film.caption);
  // Only one thread may read the file, but others can compress meanwhile.
  std::map<std::size_t, std::future<std::string>> urls;
  for (const std::size_t frame : frames) urls[frame] = std::async(std::launch::async, data_url, film.draw(frame));
  for (const std::size_t frame : frames) {
    Element::Attributes image{{"class", "frame"}, {"alt", moment(frame)}, {"src", urls[frame].get()}};
    if (frame != frames.back()) image.emplace_back("hidden", "");
    figure.add("img", "", image);
  }
  film.scale ? figure.add_colour_bar(*film.scale) : figure.add_legend(film.legend);
  const Element slider = figure.add("label", "", {{"class", "slider"}});
  slider.add("output", moment(frames.back()));
  const std::string last = std::to_string(frames.size() - 1);
  if (frames.size() > 1)
    slider.add("input", "", {{"type", "range"}, {"min", "0"}, {"max", last}, {"value", last}, {"autocomplete", "off"}});
}

void add_snapshots(const Element& page, const fs::path& folder, const scenario::Node& scenario) {
  for (const std::string& name : run::data_files(folder)) {
    if (name == "particles.h5md") add_film(page.add_section("Particles").add_figures(), particle_film(folder / name));
    if (!name.ends_with(".vtkhdf") || run::is_view(folder / name)) continue;
    const Element figures = page.add_section("Fields in " + name).add_figures();
    for (const Film& film : lattice_films(folder / name, scenario, {})) add_film(figures, film);
  }
}

void add_timing(const Element& page, const fs::path& folder, const RecordSummary& record) {
  const Element section = page.add_section("Where the time went");
  const Element table = section.add("table");
  for (const auto& [phase, spent] : record.phases) {
    const Element row = table.add("tr");
    row.add("td", phase);
    row.add("td", format_duration(spent));
    row.add("td").add("meter", "", {{"value", text_of(spent)}, {"max", text_of(record.seconds)}});
  }
  const Table timing =
      fs::exists(folder / "timing.csv") ? io::read_output_table(folder / "timing.csv", {"step", "rate"}) : Table{};
  if (timing.size() < 2 || timing[0].numbers.size() < 3) return;
  Curve rate{"", timing[0].numbers, timing[1].numbers};
  rate.y[0] = std::nan("");
  add_plot(section.add_figures(), {"Element updates a second", "step", {rate}});
}

std::string cell_of(const io::OutputColumn& column, std::size_t row) {
  return !column.texts.empty()             ? column.texts[row]
         : std::isnan(column.numbers[row]) ? ""
                                           : fmt::format("{:.8g}", column.numbers[row]);
}

// Each result against the first key that was swept, with a curve for each combination of the others.
void add_sweep(const Element& page, const fs::path& folder, const RecordSummary& record) {
  constexpr std::size_t first_key = 3;
  const Table table = io::read_output_table(folder / "summary.csv");
  const std::size_t first_result = first_key + record.swept_keys;
  const Element section = page.add_section("Members");
  const Element figures = section.add_figures();
  const std::size_t members = table.at(first_key).numbers.size();
  const io::OutputColumn& across = table[table[first_key].texts.empty() ? first_key : 0];
  for (std::size_t result = first_result; result < table.size(); ++result) {
    Plot plot{table[result].name, across.name};
    for (std::size_t row = 0; row < members; ++row) {
      std::vector<std::string> others;
      for (std::size_t key = first_key + 1; key < first_result; ++key)
        others.push_back(table[key].name + " = " + cell_of(table[key], row));
      auto curve = std::ranges::find(plot.curves, join(others), &Curve::name);
      if (curve == plot.curves.end()) curve = plot.curves.insert(curve, {join(others)});
      curve->x.push_back(across.numbers[row]);
      curve->y.push_back(table[result].numbers[row]);
    }
    add_plot(figures, plot);
  }
  Rows rows(members + 1);
  for (const io::OutputColumn& column : table) {
    rows[0].push_back(column.name);
    for (std::size_t row = 0; row < members; ++row) rows[row + 1].push_back(cell_of(column, row));
  }
  section.add_table(rows);
}

void add_run(const Element& page, const fs::path& folder, const RecordSummary& record) {
  const std::string yaml = read_file(folder / "scenario.yaml").value_or("{}");
  const scenario::Node scenario = scenario::read_yaml({(folder / "scenario.yaml").string(), yaml});
  if (const scenario::Node* description = scenario.find("description")) page.add("p", description->text);
  add_findings(page, record);
  add_snapshots(page, folder, scenario);
  if (fs::exists(folder / "systems.csv") && scenario.find("ensemble") != nullptr)
    add_ensemble_section(page, folder, scenario);
  add_tables(page, folder, scenario);
  add_timing(page, folder, record);
  Rows derived{{"Name", "Value"}};
  for (const sets::Fact& fact : record.derived) derived.push_back({fact.label, fact.value});
  page.add_section("What sim derived").add_table(derived);
  page.add_section("The scenario").add("pre", yaml);
}

}  // namespace

std::string make_page(const fs::path& folder) {
  run::require_run(folder);
  const RecordSummary record = run::read_record(folder).value();
  const std::string title = fs::canonical(folder).filename();
  pugi::xml_document document;
  document.append_child(pugi::node_doctype).set_value("html");
  const Element html = Element(document).add("html", "", {{"lang", "en"}});
  const Element head = html.add("head");
  head.add("meta", "", {{"charset", "utf-8"}});
  head.add("meta", "", {{"name", "viewport"}, {"content", "width=device-width"}});
  head.add("title", title);
  head.add("style", page_style);
  const Element page = html.add("body");
  page.add("h1", title);
  add_outcome(page, record);
  record.members > 0 ? add_sweep(page, folder, record) : add_run(page, folder, record);
  page.add("script", page_script);
  std::ostringstream text;
  document.save(text, "", pugi::format_raw | pugi::format_no_declaration);
  return text.str();
}

}  // namespace sim::report
