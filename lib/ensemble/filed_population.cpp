#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>
#include <memory>

#include "core/text.hpp"
#include "ensemble/population.hpp"
#include "io/records.hpp"
#include "io/table_reader.hpp"

namespace sim::ensemble {
namespace {

struct FiledBody {
  bool is_present = false;
  double mass = 0;
  double radius = 0;
  Motion<double> motion{};
};

struct FiledSystem {
  double id = 0;
  double epoch = 0;
  bool is_disabled = false;
  std::vector<FiledBody> bodies;
};

// Those that this rank holds.
using FiledSystems = std::vector<FiledSystem>;

// Empty if there is none.
std::string fault_of(const FiledBody& body, bool is_star) {
  if (is_star && body.mass <= 0) return "the first body of a system is its star, and must have mass";
  return body.mass < 0 || body.radius < 0 ? "a mass or a radius cannot be negative" : "";
}

void name_by_number(std::size_t bodies, Population& population) {
  population.body_names = {"star"};
  for (std::size_t body = 1; body < bodies; ++body) population.body_names.push_back(fmt::format("body{}", body));
}

// Swarm-NG's text format, in which any white space separates the words.
class SwarmReader {
 public:
  SwarmReader(std::string path, std::string_view text) : path_(std::move(path)), rows_(text, ' ') {}

  FiledSystems read(Population& population) {
    word("SwarmDataFile");
    if (word("the version") != "2") fail("only version 2 of Swarm-NG's text format can be read");
    const std::size_t bodies = count("the number of bodies", 2, most_bodies);
    const std::size_t systems = count("the number of systems", 1, 1e12);
    constexpr double most_attributes = 1000;
    Attributes& attributes = population.attributes;
    attributes.for_system = count("the number of system attributes", 0, most_attributes);
    const std::size_t for_body = count("the number of body attributes", 0, most_attributes);
    attributes.for_body = for_body > 0 ? for_body - 1 : 0;
    name_by_number(bodies, population);

    FiledSystems all;
    for (; population.count < static_cast<Int64>(systems); ++population.count) {
      const std::size_t kept_attributes = attributes.values.size();
      FiledSystem& system = all.emplace_back(FiledSystem{number("a system's id"), number("its time")});
      system.is_disabled = number("its state") < 0;
      for (std::size_t i = 0; i < attributes.for_system; ++i)
        attributes.values.push_back(number_or_nan("an attribute"));
      while (system.bodies.size() < bodies) {
        system.bodies.push_back(read_body(for_body > 0, system.bodies.empty(), system.is_disabled));
        for (std::size_t i = 0; i < attributes.for_body; ++i)
          attributes.values.push_back(number_or_nan("an attribute"));
      }
      if (deal::is_own(population.count)) continue;
      all.pop_back();
      attributes.values.resize(kept_attributes);
    }
    if (has_word())
      fail(fmt::format("the header promises {} systems of {} bodies, but there is more", systems, bodies));
    return all;
  }

 private:
  FiledBody read_body(bool has_radius, bool is_star, bool is_disabled) {
    FiledBody body{.mass = is_disabled ? number_or_nan("a mass") : number("a mass")};
    // This is how `sim export` writes a body that has merged with another, and a system that never was sound.
    const bool may_be_nan = body.mass == 0 || is_disabled;
    std::array<double, 6> v{};
    for (double& value : v) value = may_be_nan ? number_or_nan("a coordinate") : number("a coordinate");
    body.motion = {{v[0], v[1], v[2]}, {v[3], v[4], v[5]}};
    body.is_present = body.mass != 0 || !std::isnan(v[0]);
    if (has_radius) body.radius = number("a radius");
    if (const std::string fault = fault_of(body, is_star); !fault.empty()) fail(fault);
    return body;
  }

  bool has_word() {
    if (next_ < rows_.cells().size()) return true;
    next_ = 0;
    return rows_.next();
  }

  std::string_view word(std::string_view what) {
    if (!has_word()) fail(fmt::format("the file ends where {} should follow", what));
    return rows_.cells()[next_++];
  }

  double number_or_nan(std::string_view what) {
    const std::string_view text = word(what);
    if (const std::optional<double> value = io::parse_number(text)) return *value;
    if (!equal_ignoring_case(text, "nan") && !equal_ignoring_case(text, "-nan"))
      fail(fmt::format("expected {}, but '{:.60}' is not a finite number", what, text));
    return not_a_number();
  }

  double number(std::string_view what) {
    const double value = number_or_nan(what);
    if (std::isnan(value)) fail(fmt::format("expected {}, but found NaN", what));
    return value;
  }

  std::size_t count(std::string_view what, double least, double most) {
    const double value = number(what);
    if (value != std::floor(value) || value < least || value > most)
      fail(fmt::format("{} must be from {} to {}, but it is {}", what, least, most, value));
    return static_cast<std::size_t>(value);
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw InputError(fmt::format("{}:{}: {}", path_, rows_.line(), message));
  }

  std::string path_;
  io::Records rows_;
  std::size_t next_ = 0;
};

// Where names are given, they say which body is which. Otherwise the order of a system's rows does.
std::size_t place_of_body(const io::Table& table, std::size_t row, bool is_named, const FiledSystem& system) {
  const std::size_t place = is_named ? table.labels("name").places[row] : system.bodies.size();
  if (place >= most_bodies) {
    table.fail(row, fmt::format("a system may have at most {} bodies{}", most_bodies,
                                is_named ? ", with the same names in every system" : ""));
  }
  if (place < system.bodies.size() && system.bodies[place].is_present)
    table.fail(row, fmt::format("system {} already has a body named '{}'", system.id, table.labels("name")[row]));
  if (is_named && table.labels("name")[row].empty()) table.fail(row, "this body has no name");
  return place;
}

// Numbers systems in the order that their ids first appear. Ids that count up take no room.
class Numbering {
 public:
  [[nodiscard]] Int64 count() const { return count_; }

  Int64 number_of(double id) {
    const bool is_whole = id == std::floor(id) && std::abs(id) < 0x1p52;
    if (!is_whole) return others_.contains(id) ? others_[id] : others_[id] = count_++;
    if (const auto after = runs_.upper_bound(id); after != runs_.begin()) {
      auto& [first_id, run] = *std::prev(after);
      const auto offset = static_cast<Int64>(id - first_id);
      if (offset < run.count) return run.first + offset;
      if (offset == run.count && run.end() == count_) {
        ++run.count;
        return count_++;
      }
    }
    runs_[id] = {count_, 1};
    return count_++;
  }

 private:
  std::map<double, parallel::Slice> runs_;  // by first id
  std::map<double, Int64> others_;
  Int64 count_ = 0;
};

FiledSystems read_csv(const std::string& path, Population& population) {
  Numbering numbering;
  const io::Table table(path, {"name"}, [&](const io::Table& so_far) {
    return deal::is_own(numbering.number_of(so_far.has("system") ? so_far.numbers("system").back() : 0));
  });
  population.count = numbering.count();
  const std::string mass_name = table.has("m") && !table.has("mass") ? "m" : "mass";
  table.allow_only({"system", mass_name, "x", "y", "z", "vx", "vy", "vz", "name", "radius", "time"});
  const std::vector<double> zeros(table.rows());
  const auto or_zeros = [&](const char* name) { return table.has(name) ? table.numbers(name).data() : zeros.data(); };
  const std::array optional{or_zeros("system"), or_zeros("time"), or_zeros("radius")};
  const auto [ids, times, radii] = optional;
  std::vector<const double*> v;
  for (const char* name : {"x", "y", "z", "vx", "vy", "vz"}) v.push_back(table.numbers(name).data());
  const std::vector<double>& masses = table.numbers(mass_name);
  const bool is_named = table.has("name");

  FiledSystems all;
  std::vector<std::size_t> first_rows;
  std::size_t bodies = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const Int64 held = deal::place_of(numbering.number_of(ids[row]));
    const bool is_new = held == std::ssize(all);
    if (is_new) all.push_back({ids[row], times[row]});
    if (is_new) first_rows.push_back(row);
    FiledSystem& system = all[held];
    if (times[row] != system.epoch) table.fail(row, fmt::format("system {} is given at more than one time", system.id));
    const std::size_t place = place_of_body(table, row, is_named, system);
    system.bodies.resize(std::max(system.bodies.size(), place + 1));
    system.bodies[place] = {
        true, masses[row], radii[row], {{v[0][row], v[1][row], v[2][row]}, {v[3][row], v[4][row], v[5][row]}}};
    if (const std::string fault = fault_of(system.bodies[place], place == 0); !fault.empty()) table.fail(row, fault);
    bodies = std::max(bodies, system.bodies.size());
  }
  bodies = parallel::max(bodies);
  parallel::on_root([&] {
    if (bodies < 2) table.fail(0, "no system has more than one body. The rows of a system need the same 'system'.");
  });
  name_by_number(bodies, population);
  if (is_named) population.body_names = table.labels("name").distinct;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].bodies[0].is_present) continue;
    table.fail(first_rows[i],
               fmt::format("system {} has no '{}', which is the star. Use the same names in every system.", all[i].id,
                           population.body_names[0]));
  }
  return all;
}

}  // namespace

Population read_population(const std::string& path) {
  Population population;
  const io::MappedText text(path);
  io::Records first(text.text(), ' ');
  const bool is_swarm = first.next() && first.cells()[0] == "SwarmDataFile";
  const auto systems = std::make_shared<const FiledSystems>(is_swarm ? SwarmReader(path, text.text()).read(population)
                                                                     : read_csv(path, population));

  population.is_filed = true;
  for (const FiledSystem& system : *systems) {
    population.ids.push_back(system.id);
    population.epochs.push_back(system.epoch);
    population.star_has_radius |= system.bodies[0].radius > 0;
    population.has_radii |= std::ranges::any_of(system.bodies, [](const FiledBody& body) { return body.radius > 0; });
  }
  population.star_has_radius = parallel::any(population.star_has_radius);
  population.has_radii = parallel::any(population.has_radii);
  population.fill = [systems](Int64 number, const Record& record, std::vector<double>& /*inputs*/) {
    const FiledSystem& system = (*systems)[deal::place_of(number)];
    record[field::id] = system.id;
    record[field::epoch] = system.epoch;
    record[field::status] = system.is_disabled ? cause::disabled : cause::none;
    for (int i = 0; i < record.bodies; ++i) {
      const FiledBody body = i < std::ssize(system.bodies) ? system.bodies[i] : FiledBody{};
      record.set_motion(i, body.motion);
      record.of(i, body_field::mass) = body.mass;
      record.of(i, body_field::radius) = body.radius;
      if (!body.is_present) record.remove(i);
    }
  };
  return population;
}

}  // namespace sim::ensemble
