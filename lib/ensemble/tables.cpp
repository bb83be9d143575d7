#include "ensemble/tables.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "core/text.hpp"
#include "ensemble/kernels/system_element.hpp"
#include "ensemble/parallel.hpp"
#include "io/csv_writer.hpp"

namespace sim::ensemble {
namespace {

constexpr std::pair<int, const char*> advice[] = {
    {cause::not_finite, "a position or the energy was not a number; look for two bodies in one place"},
    {cause::step_collapse, "two bodies all but hit; give them radii and a collision monitor"},
    {cause::step_budget, "these would take more steps than ensemble.limits.steps allows"},
    {cause::energy_limit, "the energy error passed ensemble.limits.energy_error; use shorter steps, or gauss_radau"},
    {cause::unresolved, "time.dt was too long for a close passage; use a shorter one, or gauss_radau"}};

// Appends the lines in order, though they are made side by side.
void append_lines(auto& file, Int64 count, const std::function<std::string(Int64)>& line) {
  constexpr Int64 piece = 1 << 16;
  for (Int64 first = 0; first < count; first += piece) {
    std::vector<std::string> lines(std::min(piece, count - first));
    for_each_in_parallel(std::ssize(lines), [&](Int64 i) { lines[i] = line(first + i) + "\n"; });
    file.append(join(lines, ""));
  }
}

}  // namespace

Tables::Tables(const Roster& roster, std::filesystem::path folder)
    : roster_(roster),
      folder_(std::move(folder)),
      events_(folder_ / "events.csv", "system,time,monitor,body,other,value\n") {
  std::ranges::transform(roster.cause_names, std::back_inserter(cause_cells_), io::csv_cell);
}

void Tables::write_events(const std::vector<Event>& events) {
  const Population& population = roster_.population;
  event_count_ += std::ssize(events);
  events_.append("");  // the header, even if there is no event
  append_lines(events_, std::ssize(events), [&](Int64 i) {
    const Event& event = events[i];
    const bool is_filed = !population.ids.empty();
    std::string row = fmt::to_string(is_filed ? population.ids[event.system] : static_cast<double>(event.system));
    io::append_cell(row, is_filed ? population.epochs[event.system] + event.time : event.time);
    row += "," + cause_cells_[event.cause];
    for (const signed char body : {event.body, event.other})
      row += body < 0 ? "," : "," + io::csv_cell(population.body_names[static_cast<unsigned char>(body)]);
    io::append_cell(row, event.value);
    return row;
  });
}

void Tables::write_systems(Device& device, const State& state, const Constants& constants) {
  const std::filesystem::path draft = folder_ / "systems.csv.tmp";
  File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  file.append(header() + "\n");
  statuses_.assign(roster_.cause_names.size(), 0);
  state.download(device, [&](const Sheet& sheet, Int64 count) {
    const auto record = [&](Int64 i) { return Record{sheet.row(i), roster_.layout.bodies}; };
    for (Int64 i = 0; i < count; ++i) ++statuses_[static_cast<int>(record(i)[field::status])];
    append_lines(file, count, [&](Int64 i) { return row_of(record(i), constants); });
  });
  file.sync();
  events_.sync();
  std::filesystem::rename(draft, folder_ / "systems.csv");
}

void Tables::keep(io::StateArchive& archive) {
  events_.keep(archive);
  archive.value("event count", event_count_);
}

std::vector<std::string> Tables::summary() const {
  if (statuses_.empty()) return {};
  std::vector<std::string> counts;
  for (std::size_t status = 0; status < statuses_.size(); ++status) {
    if (statuses_[status] > 0) counts.push_back(fmt::format("{} {}", statuses_[status], roster_.cause_names[status]));
  }
  std::vector lines{fmt::format("Systems: {}. Events: {}.", join(counts), event_count_)};
  for (const auto& [status, text] : advice) {
    if (statuses_[status] > 0) lines.push_back(fmt::format("  {}: {}", roster_.cause_names[status], text));
  }
  return lines;
}

std::string Tables::header() const {
  std::vector<std::string> names{"id", "status", "time", "energy_error"};
  if (roster_.has_megno()) names.emplace_back("megno");
  names.emplace_back("steps");
  for (const std::string& input : roster_.population.input_names)
    names.push_back(std::ranges::find(names, input) == names.end() ? input : "input." + input);
  for (const std::string& body : std::span(roster_.population.body_names).subspan(1)) {
    for (const char* element : {"mass", "a", "e", "inc", "node", "arg_peri", "mean_anomaly"})
      names.push_back(body + "." + element);
  }
  std::ranges::transform(names, names.begin(), io::csv_cell);
  return join(names, ",");
}

std::string Tables::row_of(const Record& record, const Constants& constants) const {
  const SystemView<Record> view{record, constants};
  std::string row = fmt::format("{},{}", record[field::id], cause_cells_[static_cast<int>(record[field::status])]);
  io::append_cell(row, view.time());
  io::append_cell(row, view.energy_error());
  if (roster_.has_megno()) io::append_cell(row, view.megno());
  io::append_cell(row, record[field::steps]);
  for (int input = 0; input < roster_.layout.inputs; ++input) io::append_cell(row, record[roster_.layout.input(input)]);
  for (int body = 1; body < record.bodies; ++body) {
    const Orbit<double> orbit = view.orbit(body);
    for (const double value :
         {record.mass(body), orbit.a(), orbit.e(), orbit.inc(), orbit.node(), orbit.arg_peri(), orbit.mean_anomaly()})
      io::append_cell(row, value);
  }
  return row;
}

}  // namespace sim::ensemble
