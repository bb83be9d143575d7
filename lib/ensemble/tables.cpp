#include "ensemble/tables.hpp"

#include <fmt/format.h>

#include <tuple>

#include "core/text.hpp"
#include "core/threads.hpp"
#include "ensemble/kernels/system_element.hpp"
#include "io/csv_writer.hpp"

namespace sim::ensemble {
namespace {

constexpr std::pair<int, const char*> advice[] = {
    {cause::not_finite, "a position or the energy was not a number; look for two bodies in one place"},
    {cause::step_collapse, "two bodies all but hit; give them radii and a collision monitor"},
    {cause::step_budget, "these would take more steps than ensemble.limits.steps allows"},
    {cause::energy_limit, "the energy error passed ensemble.limits.energy_error; use shorter steps, or gauss_radau"},
    {cause::unresolved, "time.dt was too long for a close passage; use a shorter one, or gauss_radau"}};

// With what only the rank of its system knows.
struct ListedEvent : Event {
  double id;
  double shown_time;
};

// Each rank gets those of one stretch of time, in order.
std::vector<ListedEvent> sort_among_ranks(std::vector<ListedEvent> events) {
  if (parallel::is_split()) {
    double first = never;
    double last = -never;
    for (const ListedEvent& event : events) {
      first = std::min(first, event.time);
      last = std::max(last, event.time);
    }
    first = parallel::min(first);
    last = parallel::max(last);
    events = deal::send_each(events, [&](const ListedEvent& event) {
      const double share = last > first ? (event.time - first) / (last - first) : 0;
      return std::min(static_cast<int>(share * parallel::size()), parallel::size() - 1);
    });
  }
  sort_in_parallel(events, [](const Event& e) { return std::tie(e.time, e.system, e.cause, e.body, e.other); });
  return events;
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
  const Int64 count = parallel::sum(std::ssize(events));
  event_count_ += count;
  if (count == 0) return events_.append_in_turns({});  // the header, even if there is no event
  std::vector<ListedEvent> listed;
  listed.reserve(events.size());
  for (const Event& event : events) {
    const Int64 place = deal::place_of(event.system);
    listed.push_back(population.is_filed
                         ? ListedEvent{event, population.ids[place], population.epochs[place] + event.time}
                         : ListedEvent{event, static_cast<double>(event.system), event.time});
  }
  listed = sort_among_ranks(std::move(listed));
  std::vector<std::string> body_cells;
  std::ranges::transform(population.body_names, std::back_inserter(body_cells), io::csv_cell);
  const auto write_event = [&](std::string& text, const ListedEvent& event) {
    io::append_number(text, event.id);
    io::append_cell(text, event.shown_time);
    text.append(",").append(cause_cells_[event.cause]);
    for (const signed char body : {event.body, event.other}) {
      text += ',';
      if (body >= 0) text += body_cells[static_cast<unsigned char>(body)];
    }
    io::append_cell(text, event.value);
  };
  // A rank must know the length of the text before its own, so only one alone can take it in pieces.
  const Int64 piece = parallel::is_split() ? count : 1 << 16;
  for (Int64 first = 0; first < count; first += piece) {
    const std::vector<std::string> parts =
        io::make_rows(std::min(piece, std::ssize(listed) - first), 1024,
                      [&](std::string& text, Int64 i) { write_event(text, listed[first + i]); });
    events_.append_in_turns(parallel::is_split() ? std::vector{join(parts, "")} : parts);
  }
}

void Tables::write_systems(Device& device, const State& state, const Constants& constants) {
  const std::filesystem::path draft = folder_ / "systems.csv.tmp";
  io::GrowingFile file(draft, header() + "\n");
  std::vector<UInt64> statuses(roster_.cause_names.size());
  state.download(device, [&](const Sheet& sheet, Int64 count) {
    const auto record = [&](Int64 i) { return Record{sheet.row(i), roster_.layout.bodies}; };
    for (Int64 i = 0; i < count; ++i) ++statuses[static_cast<int>(record(i)[field::status])];
    std::vector<std::string> parts =
        io::make_rows(count, parallel::is_split() ? Sheet::tile : 256,
                      [&](std::string& text, Int64 i) { write_row(text, record(i), constants); });
    parts.resize(parallel::max(parts.size()));
    file.append_in_turns(parts);
  });
  file.sync();
  events_.sync();
  parallel::sum_each(statuses);
  statuses_.assign(statuses.begin(), statuses.end());
  if (parallel::is_root()) std::filesystem::rename(draft, folder_ / "systems.csv");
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
    names.push_back(std::ranges::contains(names, input) ? "input." + input : input);
  for (const std::string& body : std::span(roster_.population.body_names).subspan(1)) {
    for (const char* element : {"mass", "a", "e", "inc", "node", "arg_peri", "mean_anomaly"})
      names.push_back(body + "." + element);
  }
  std::ranges::transform(names, names.begin(), io::csv_cell);
  return join(names, ",");
}

void Tables::write_row(std::string& row, const Record& record, const Constants& constants) const {
  const SystemView<Record> view{record, constants};
  io::append_number(row, record[field::id]);
  row.append(",").append(cause_cells_[static_cast<int>(record[field::status])]);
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
}

}  // namespace sim::ensemble
