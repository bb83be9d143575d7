#include "particles/creation.hpp"
#include "particles/changes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "core/threads.hpp"
#include "particles/files.hpp"
#include "particles/packing.hpp"

namespace sim::particles {
namespace {

using scenario::Setting;

const std::map<std::string, std::vector<std::string>> keys_of_source{
    {"crystal", {"repeat", "where"}},
    {"random", {"where", "min_distance"}},
    {"chains", {"length", "spacing", "start", "direction", "bond", "angle", "dihedral", "where", "min_distance"}},
    {"positions", {"velocities"}},
    {"mesh", {"membrane", "bond", "scale", "rotate", "translate", "copies"}},
    {"sphere", {"membrane", "bond", "scale", "rotate", "translate", "copies"}},
    {"file", {}}};

std::string source_of(const Setting& entry) {
  const auto source =
      std::ranges::find_if(keys_of_source, [&](const auto& row) { return entry[row.first].is_given(); });
  if (source == keys_of_source.end())
    entry.fail("needs one of: crystal, random, chains, positions, mesh, sphere, file");
  for (const scenario::Node& key : entry.node().children) {
    const bool is_common =
        key.key == "type" || key.key == "velocity" || key.key == "temperature" || key.key == source->first;
    if (is_common || std::ranges::contains(source->second, key.key)) continue;
    entry[key.key].fail(fmt::format("does not go with '{}'; remove it, or start another entry", source->first));
  }
  return source->first;
}

template <class T>
void move_to_end(std::vector<T>& values, std::vector<T>& more) {
  if (values.empty()) return values.swap(more);
  values.append_range(more);
}

class Creator {
 public:
  Creator(const scenario::Stages& stages, const Reserve& reserve) : stage_(stages.front()), reserve_(reserve) {
    const Setting settings = stage_["particles"];
    const std::vector<Setting> entries = settings["create"].items();
    for (const Setting& type : settings["types"].items()) all_.type_names.push_back(type.name());
    for (const int part : term_parts) {
      for (const Setting& kind : settings[part_names.at(part)].items())
        all_.terms.at(part).kind_names.push_back(kind.name());
    }
    std::map<std::string, Configuration> files;
    std::optional<scenario::Box> brought;
    for (const Setting& entry : entries) {
      if (source_of(entry) != "file") continue;
      const Configuration& file = files[entry.path()] = read_particle_file(entry["file"].text());
      if (!brought) brought = file.box;
      if (entry["type"].is_given()) continue;
      for (const std::string& name : file.type_names) place_of(name, all_.type_names);
    }
    all_.box = scenario::read_box(stage_, brought);
    if (all_.type_names.empty()) settings["types"].fail("is missing; name one at least, as in 'types: {A: {mass: 1}}'");
    if (all_.type_names.size() > most_types)
      settings["types"].fail(fmt::format("has more than the {} that there may be", most_types));

    for (const Setting& entry : entries) {
      const int first = all_.count();
      const int before = all_.total();
      add(entry, files[entry.path()]);
      files.erase(entry.path());
      if (all_.total() == before && entry["where"].is_given() && entry["crystal"].is_given())
        entry["where"].fail("holds at none of the crystal's sites");
      check_inside(entry, first);
      set_velocities(entry, first);
    }
    if (all_.total() == 0)
      settings["create"].fail("makes no particles; add an entry such as '- {type: A, random: 1000}'");
    for (const int part : term_parts) add_listed_terms(part);
    take_census();
  }

  Creation result() && { return {std::move(all_), std::move(heatings_), std::move(surfaces_)}; }

 private:
  // It may empty the file.
  void add(const Setting& entry, Configuration& file) {
    const std::string source = source_of(entry);
    if (source == "file") return add_file(entry, file);
    const Packing packing{stage_, entry, type_of(entry), all_, crowds_, [&](double more) {
                            make_room(entry, more);
                            all_.reserve(count_dealt_here(static_cast<int>(more)) + 1);
                          }};
    if (source == "crystal") return packing.add_crystal();
    if (source == "random") return packing.add_random();
    if (source == "chains") return packing.add_chains();
    if (source != "positions")
      return surfaces_.push_back(add_surface(stage_, entry, packing.type, all_, packing.make_room));

    const std::vector<Setting> positions = entry["positions"].items();
    const std::vector<Setting> velocities = entry["velocities"].items();
    if (entry["velocities"].is_given() && velocities.size() != positions.size()) {
      entry["velocities"].fail(
          fmt::format("has {} items, but there are {} positions", velocities.size(), positions.size()));
    }
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (all_.add(packing.type, read_point(positions[i])) && !velocities.empty())
        all_.velocities.back() = read_point(velocities[i]);
    }
  }

  void take_census() {
    std::vector<UInt64> counts(all_.type_names.size());
    for (const int type : all_.types) ++counts[type];
    parallel::sum_each(counts);
    all_.census.assign(counts.begin(), counts.end());
  }

  [[nodiscard]] Point read_point(const Setting& point) const {
    const auto components = scenario::read_vector(point, all_.box->dimensions, stage_.constants());
    return {components[0]->value, components[1]->value, components[2]->value};
  }

  [[nodiscard]] int type_of(const Setting& entry) const {
    return !entry["type"].is_given() && all_.type_names.size() == 1
               ? 0
               : find_named(entry["type"], all_.type_names, "type");
  }

  void make_room(const Setting& entry, double more) const {
    if (all_.total() + more > most_particles)
      entry.fail(fmt::format("would bring the particles to more than {}", most_particles));
    reserve_((all_.total() + more) / parallel::size());
  }

  void add_file(const Setting& entry, Configuration& file) {
    make_room(entry, file.total());
    const int first = all_.count();
    const int first_id = all_.total();
    const bool has_one_type = entry["type"].is_given() || file.type_names.empty();
    std::vector<int> types(std::max<std::size_t>(file.type_names.size(), 1), has_one_type ? type_of(entry) : 0);
    for (std::size_t i = 0; i < file.type_names.size() && !has_one_type; ++i)
      types[i] = place_of(file.type_names[i], all_.type_names);
    for (int row = 0; row < file.count(); ++row) {
      all_.hand.deal(first_id + file.id_at(row), true);
      file.types[row] = types[file.types[row]];
      if (file.chains[row] >= 0) file.chains[row] += all_.chain_count;
    }
    move_to_end(all_.types, file.types);
    move_to_end(all_.positions, file.positions);
    move_to_end(all_.velocities, file.velocities);
    move_to_end(all_.chains, file.chains);
    all_.hand.passed += file.hand.passed;
    all_.chain_count += file.chain_count;
    const auto append = [first](std::vector<double>& values, std::vector<double>& given) {
      if (given.empty()) return;
      values.resize(first, std::numeric_limits<double>::quiet_NaN());
      move_to_end(values, given);
    };
    for (int property = 0; property < property_count; ++property)
      append(all_.properties.at(property), file.properties.at(property));
    for (auto& [name, given] : file.amounts) append(all_.amounts[name], given);
    for (const int part : term_parts) add_file_terms(entry, part, file.terms.at(part), first_id);
  }

  void add_file_terms(const Setting& entry, int part, const Terms& brought, int first) {
    Terms& terms = all_.terms.at(part);
    std::vector<int> kinds;
    for (const std::string& name : brought.kind_names)
      kinds.push_back(static_cast<int>(std::ranges::find(terms.kind_names, name) - terms.kind_names.begin()));
    for (int row = 0, before = terms.total(); row < brought.count(); ++row)
      terms.hand.deal(before + brought.hand.number_at(row), true);
    terms.hand.passed += brought.hand.passed;
    for (const int kind : brought.kinds) {
      if (kinds[kind] == std::ssize(terms.kind_names)) {
        entry["file"].fail(
            fmt::format("has {0} of kind '{1}', which have no potential. Add one under particles.{0}, named {1}.",
                        part_names.at(part), brought.kind_names[kind]));
      }
      terms.kinds.push_back(kinds[kind]);
    }
    for (const int member : brought.members) terms.members.push_back(first + member);
  }

  void check_inside(const Setting& entry, int first) const {
    constexpr double farthest_image = 1e9;
    const scenario::Box& box = *all_.box;
    for_each_in_parallel(all_.count() - first, [&](Int64 item) {
      const int row = first + static_cast<int>(item);
      const int id = all_.id_at(row);
      for (int axis = 0; axis < 3; ++axis) {
        const double place = all_.positions[row].at(axis);
        if (axis == box.dimensions && (place != 0 || all_.velocities[row].at(axis) != 0))
          entry.fail(fmt::format("gives particle {} a z or a vz, but the box is 2-D", id));
        if (axis == box.dimensions) continue;
        const double share = (place - box.origin.at(axis)) / box.size.at(axis);
        if (std::abs(share - 0.5) <= (box.periodic.at(axis) ? farthest_image : 0.5 + 1e-12)) continue;
        entry.fail(fmt::format(
            "puts particle {} at {} = {}, outside the box, which runs from {} to {}. Move it, or change box.origin or "
            "box.size.",
            id, scenario::axis_names.at(axis), place, box.origin.at(axis), box.origin.at(axis) + box.size.at(axis)));
      }
    });
  }

  void set_velocities(const Setting& entry, int first) {
    if (entry["temperature"].is_given()) {
      const double temperature = entry["temperature"].number(stage_.constants());
      if (temperature < 0) entry["temperature"].fail("cannot be negative");
      heatings_.push_back({first, all_.count(), temperature});
      if (entry["file"].is_given()) std::fill(all_.velocities.begin() + first, all_.velocities.end(), Point{});
    }
    if (!entry["velocity"].is_given()) return;
    formula::Scope scope(&stage_.constants());
    define_id(scope);
    define_position(scope);
    const auto velocity = scenario::read_vector(entry["velocity"], all_.box->dimensions, scope);
    for (int row = first; row < all_.count(); ++row) {
      const int id = all_.id_at(row);
      const HostParticle particle = particle_at(*all_.box, all_.positions[row], id);
      for (int axis = 0; axis < 3; ++axis) {
        const double value = all_.velocities[row].at(axis) = velocity.at(axis).evaluate({.variables = particle});
        if (!std::isfinite(value)) entry["velocity"].fail(fmt::format("comes to {} for particle {}", value, id));
      }
    }
  }

  void add_listed_terms(int part) {
    const std::vector<Setting> kinds = stage_["particles"][part_names.at(part)].items();
    for (int kind = 0; kind < std::ssize(kinds); ++kind) {
      for (const Setting& term : kinds[kind]["members"].items()) {
        const std::vector<Setting> members = term.items();
        if (std::ssize(members) != part + 1)
          term.fail(fmt::format("needs {} ids, but has {}", part + 1, members.size()));
        std::vector<int> ids;
        for (const Setting& member : members) {
          const auto id = static_cast<int>(member.integer(stage_.constants(), 0, all_.total() - 1));
          if (std::ranges::contains(ids, id)) term.fail(fmt::format("names particle {} twice", id));
          ids.push_back(id);
        }
        all_.add_term(kind, ids);
      }
    }
  }

  const scenario::Stage& stage_;
  const Reserve& reserve_;
  Configuration all_;
  Crowds crowds_;
  std::vector<Creation::Heating> heatings_;
  std::vector<Surface> surfaces_;
};

}  // namespace

Creation create(const scenario::Stages& stages, const Reserve& reserve) {
  Creation creation = Creator(stages, reserve).result();
  creation.configuration.changes = foresee_changes(stages, creation.configuration);
  return creation;
}

}  // namespace sim::particles
