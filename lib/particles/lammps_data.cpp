#include <map>
#include <set>

#include "core/huge_pages.hpp"
#include "core/text.hpp"
#include "particles/files.hpp"
#include "particles/text_file.hpp"

namespace sim::particles {
namespace {

constexpr double largest_id = 2e9;

// The columns of `Atoms` between the id and the position.
struct Style {
  bool has_molecule;
  bool has_charge;
};

const std::map<std::string, Style> styles{{"atomic", {false, false}},   {"charge", {false, true}},
                                          {"bond", {true, false}},      {"angle", {true, false}},
                                          {"molecular", {true, false}}, {"full", {true, true}}};

class DataReader {
 public:
  explicit DataReader(const std::filesystem::path& path) : in_(path) {
    file_.box = {.periodic = {true, true, true}};
    // The first line is a title, whatever it holds.
    if (in_.next_words() && in_.line() == 1) in_.next_words();
    for (; in_.starts_with_number(); in_.next_words()) read_header_line();
    if (counts_["atoms"] == 0)
      in_.fail(
          "a LAMMPS data file has a title line, and then a line such as '100 atoms'. Name other kinds of file .csv or "
          ".xyz.");
    if (file_.box->size[0] == 0 || file_.box->size[1] == 0) in_.fail("the header lacks 'xlo xhi' or 'ylo yhi'");
    if (file_.box->size[2] == 0) file_.box = {2, file_.box->size, file_.box->origin, {true, true, false}};
    for (int type = 1; type <= counts_["atom types"]; ++type) file_.type_names.push_back(std::to_string(type));
    while (!in_.words().empty()) read_section();
    for (const std::string name : {"atoms", "bonds", "angles", "dihedrals"}) {
      if (counts_[name] > 0 && !seen_.contains(name))
        in_.fail(fmt::format("the header counts {} {}, but the file has no such section", counts_[name], name));
    }
    if (!masses_.empty()) {
      reserve_more(file_.properties[mass_property], file_.types.size());
      for (const int type : file_.types) file_.properties[mass_property].push_back(masses_[type]);
    }
    number_chains(file_, 1);
  }

  Configuration result() && { return std::move(file_); }

 private:
  [[nodiscard]] std::string keyword() const {
    std::vector<std::string> words;
    for (const std::string_view word : in_.words()) {
      if (!io::parse_number(word)) words.push_back(lower_case(word));
    }
    return join(words, " ");
  }

  void read_header_line() {
    const std::string name = keyword();
    if (name == "xlo xhi" || name == "ylo yhi" || name == "zlo zhi") {
      const int axis = name[0] - 'x';
      file_.box->origin.at(axis) = in_.number(0);
      file_.box->size.at(axis) = in_.number(1) - in_.number(0);
      if (file_.box->size.at(axis) <= 0) in_.fail("the upper bound must be above the lower");
    } else if (name == "xy xz yz") {
      if (in_.number(0) != 0 || in_.number(1) != 0 || in_.number(2) != 0)
        in_.fail("the box is tilted, and sim's boxes are rectangular");
    } else if (name.ends_with(" types") || name.starts_with("extra ")) {
      counts_[name] = in_.whole(0, 0, name == "atom types" ? most_types : 1e5, "count of " + name);
    } else {
      const bool is_known = name == "atoms" || std::ranges::contains(part_names, name);
      counts_[name] = in_.whole(0, 0, most_particles, "count");
      if (!is_known && (counts_[name] > 0 || name.empty()))
        in_.fail(fmt::format("sim reads atoms, bonds, angles and dihedrals, and not '{}'", name));
    }
  }

  void read_section() {
    const std::string name = keyword();
    if (!seen_.insert(name).second) in_.fail(fmt::format("the section '{}' comes twice", name));
    const auto part = std::ranges::find(part_names, name) - part_names.begin();
    const bool is_terms = part > pair_part && part < part_count;
    if ((is_terms || name == "velocities") && !seen_.contains("atoms"))
      in_.fail("the section 'Atoms' must come before this one");
    if (name == "atoms") return read_atoms();
    if (name == "masses") return read_masses();
    if (is_terms) return read_terms(static_cast<int>(part));
    if (name == "velocities") {
      return read_lines(name, counts_["atoms"], [&] {
        if (const int row = row_of(0); row >= 0) file_.velocities[row] = {in_.number(1), in_.number(2), in_.number(3)};
      });
    }
    // These do not say which potential they are for, so the scenario gives the potentials.
    if (!name.ends_with(" coeffs")) in_.fail(fmt::format("sim does not read the section '{}'; remove it", name));
    while (in_.next_words() && in_.starts_with_number()) {
    }
  }

  template <class Read>
  void read_lines(const std::string& section, int count, Read read) {
    for (int done = 0; done < count; ++done) {
      if (!in_.next_words() || !in_.starts_with_number())
        in_.fail(fmt::format("the {} end after {} lines, but the header counts {}", section, done, count));
      read();
    }
    if (in_.next_words() && in_.starts_with_number())
      in_.fail(fmt::format("there are more {} than the {} that the header counts", section, count));
  }

  void read_masses() {
    masses_.resize(file_.type_names.size(), std::numeric_limits<double>::quiet_NaN());
    read_lines("masses", counts_["atom types"], [&] {
      if (in_.number(1) <= 0) in_.fail("the mass must be positive");
      masses_[in_.whole(0, 1, counts_["atom types"], "type") - 1] = in_.number(1);
    });
  }

  [[nodiscard]] Style guess_style() {
    const std::size_t columns = in_.words().size() - (in_.words().size() > 7 ? 3 : 0);
    if (columns == 5 || columns == 7) return {columns == 7, columns == 7};
    if (columns == 6 && counts_["bonds"] + counts_["angles"] + counts_["dihedrals"] > 0) return {true, false};
    if (columns == 6 && in_.words()[2].find_first_not_of("0123456789") != std::string_view::npos) return {false, true};
    in_.fail(
        "the columns do not say which atom style this is; name it above them, as in 'Atoms # charge' or 'Atoms # "
        "bond'");
  }

  void read_atoms() {
    std::optional<Style> style;
    if (!in_.comment().empty()) {
      const std::string name = lower_case(in_.comment()[0].substr(0, in_.comment()[0].find('/')));
      if (styles.contains(name)) {
        style = styles.at(name);
      } else if (in_.comment().size() == 1) {
        in_.fail(fmt::format("sim reads the atom styles atomic, charge, bond, angle, molecular and full, and not '{}'",
                             name));
      }
    }
    const std::size_t expected = in_.room_for(count_dealt_here(counts_["atoms"]));
    file_.reserve(expected);
    reserve_more(ids_, expected);
    read_lines("atoms", counts_["atoms"], [&] {
      if (!style) style = guess_style();
      const int id = in_.whole(0, 0, largest_id, "id");
      if (!is_dealt_here(id)) return;
      ids_.push_back(id);
      read_atom(*style);
    });
    sort_by_id(file_, ids_);
    if (const auto twice = std::ranges::adjacent_find(ids_); twice != ids_.end())
      in_.fail(fmt::format("two of the atoms above have the id {}", *twice));
    file_.hand = hand_of(ids_, counts_["atoms"]);
  }

  void read_atom(const Style& style) {
    const std::size_t type = style.has_molecule ? 2 : 1;
    const std::size_t x = type + (style.has_charge ? 2 : 1);
    const std::size_t columns = in_.words().size();
    if (columns != x + 3 && columns != x + 6)
      in_.fail(fmt::format("this atom style has {} columns, or {} with image counts, but the line has {}", x + 3, x + 6,
                           columns));
    Point position;
    for (int axis = 0; axis < 3; ++axis) {
      const int image = columns > x + 3 ? in_.whole(x + 3 + axis, -1e6, 1e6, "image count") : 0;
      position.at(axis) = in_.number(x + axis) + image * file_.box->size.at(axis);
    }
    file_.hold(in_.whole(type, 1, static_cast<double>(file_.type_names.size()), "type") - 1, position,
               style.has_molecule ? in_.whole(1, 0, largest_id, "molecule") : -1);
    if (style.has_charge) file_.properties[charge_property].push_back(in_.number(type + 1));
  }

  void read_terms(int part) {
    const std::string name = part_names.at(part);
    const int kinds = counts_[name.substr(0, name.size() - 1) + " types"];
    Terms& terms = file_.terms.at(part);
    for (int kind = 1; kind <= kinds; ++kind) terms.kind_names.push_back(std::to_string(kind));
    const std::size_t expected = in_.room_for(count_dealt_here(counts_[name]));
    reserve_more(terms.kinds, expected);
    reserve_more(terms.members, expected * (part + 1));
    read_lines(name, counts_[name], [&] {
      const int kind = in_.whole(1, 1, kinds, "type") - 1;
      std::array<int, part_count> members{};
      for (int member = 0; member <= part; ++member) {
        const int row = row_of(2 + member);
        members.at(member) = parallel::is_split() ? static_cast<int>(in_.number(2 + member)) : row;
        if (std::count(members.begin(), members.begin() + member, members.at(member)) > 0)
          in_.fail("this names one atom twice");
      }
      if (!terms.hand.deal(terms.total(), is_dealt_here(members.front()))) return;
      terms.kinds.push_back(kind);
      terms.members.insert(terms.members.end(), members.begin(), members.begin() + part + 1);
    });
    if (!parallel::is_split()) return;
    const std::vector<Int64> named(terms.members.begin(), terms.members.end());
    std::ranges::copy(parallel::places_among(std::vector<Int64>(ids_.begin(), ids_.end()), named),
                      terms.members.begin());
  }

  // -1 if the atom is another rank's, which checks it.
  [[nodiscard]] int row_of(std::size_t word) const {
    const double id = in_.number(word);
    if (id >= 0 && id <= largest_id && !is_dealt_here(static_cast<Int64>(id))) return -1;
    if (const double guess = ids_.empty() ? -1 : 0.5 + (id - ids_[0]) * rows_per_id_;
        guess >= 0 && guess < static_cast<double>(ids_.size()) && ids_[static_cast<std::size_t>(guess)] == id)
      return static_cast<int>(guess);
    const auto found = std::ranges::lower_bound(ids_, id);
    if (found == ids_.end() || *found != id) in_.fail(fmt::format("there is no atom {}", id));
    return static_cast<int>(found - ids_.begin());
  }

  TextFile in_;
  Configuration file_;
  std::map<std::string, int> counts_;
  std::set<std::string> seen_;
  std::vector<double> masses_;
  std::vector<double> ids_;  // of this rank's atoms
  double rows_per_id_ = 1.0 / parallel::size();
};

}  // namespace

Configuration read_lammps_data(const std::filesystem::path& path) { return DataReader(path).result(); }

}  // namespace sim::particles
