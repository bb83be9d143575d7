#include "ensemble/state.hpp"

#include "core/kernels/random.hpp"
#include "core/threads.hpp"

namespace sim::ensemble {
namespace {

// The systems that pass through the host at a time.
constexpr Int64 piece = Int64{512} * Sheet::tile;

std::size_t bytes_for(Int64 systems, Int64 fields) {
  return round_up<Int64>(systems, Sheet::tile) * fields * sizeof(double);
}

}  // namespace

State::State(const Roster& roster, int work_fields, bool has_copy)
    : roster_(roster),
      has_copy_(has_copy),
      systems_{{nullptr, roster.layout.fields()}, {nullptr, roster.layout.input(0)}, {nullptr, work_fields}},
      copy_(systems_) {}

double State::memory() const {
  const Int64 fields = systems_.records.fields + systems_.before.fields + systems_.work.fields;
  return static_cast<double>(bytes_for(roster_.population.held(), fields)) * (has_copy_ ? 2 : 1);
}

void State::create(Device& device) {
  const Int64 count = roster_.population.held();
  for (Sheets* sheets : {&systems_, &copy_}) {
    if (sheets == &copy_ && !has_copy_) break;
    for (Sheet* sheet : {&sheets->records, &sheets->before, &sheets->work})
      sheet->data = buffers_.emplace_back(device.allocate(bytes_for(count, sheet->fields))).data<double>();
  }
  const Sheet& records = systems_.records;
  std::vector<double> values;
  for (Int64 first = 0; first < count; first += piece) {
    const Int64 systems = std::min(piece, count - first);
    values.assign(bytes_for(systems, records.fields) / sizeof(double), 0);
    const Sheet here{values.data(), records.fields};
    for_each_in_parallel(systems,
                         [&](Int64 i) { fill({here.row(i), roster_.layout.bodies}, deal::system_at(first + i)); });
    device.upload(records.row(first), std::as_bytes(std::span(values)));
  }
}

void State::adopt_shown() {
  if (shows_copy_) std::swap(systems_, copy_);
  shows_copy_ = false;
}

void State::keep(io::StateArchive& archive, Device& device) {
  const auto keep_sheet = [&](const char* name, const Sheet& sheet) {
    archive.array(name, deal::tiles(roster_.population.count), bytes_for(Sheet::tile, sheet.fields), device,
                  sheet.data);
  };
  keep_sheet("records", systems_.records);
  keep_sheet("records before", systems_.before);
  keep_sheet("integrator", systems_.work);
  archive.value("shows copy", shows_copy_);
  // The rest of the copy is derived from its records whenever it is stepped.
  if (shows_copy_) keep_sheet("shown records", copy_.records);
}

void State::download(Device& device, const std::function<void(const Sheet&, Int64)>& visit) const {
  std::vector<double> values;
  for (Int64 first = 0; first < deal::held(roster_.population.count, 0); first += piece) {
    const Int64 systems = std::clamp<Int64>(roster_.population.held() - first, 0, piece);
    values.resize(bytes_for(systems, shown().fields) / sizeof(double));
    if (systems > 0) device.download(std::as_writable_bytes(std::span(values)), shown().row(first));
    visit({values.data(), shown().fields}, systems);
  }
}

void State::fill(const Record& record, Int64 system) const {
  const Layout& layout = roster_.layout;
  std::vector<double> inputs;
  roster_.population.fill(system, record, inputs);
  for (int i = 0; i < layout.inputs; ++i) record[layout.input(i)] = inputs[i];
  for (int i = 0; i < layout.monitors; ++i) record[layout.fired(cause::first_monitor + i)] = never;
  // Any direction will do for the tangent. The same one for all keeps a system's MEGNO apart from its number.
  for (int i = 0; i < 6 * layout.tangents; ++i)
    record[layout.tangent(0) + i] = record.has(i / 6) ? unit_draw(0, 0, i, 0) - 0.5 : 0;
}

}  // namespace sim::ensemble
