#pragma once

#include <pugixml.hpp>
#include <string>
#include <vector>

#include "report/picture.hpp"

namespace sim::report {

// A place in the page. Whatever is given as text stays text.
class Element {
 public:
  using Attributes = std::vector<std::pair<const char*, std::string>>;

  explicit Element(pugi::xml_node node) : node_(node) {}

  // NOLINTBEGIN(modernize-use-nodiscard): the new element is needed only to add to it
  Element add(const char* tag, const std::string& text = "", const Attributes& attributes = {}) const;
  Element add_section(const std::string& title) const;
  // NOLINTEND(modernize-use-nodiscard)
  [[nodiscard]] Element add_figures() const { return add("div", "", {{"class", "figures"}}); }
  // The first row is the header.
  void add_table(const std::vector<std::vector<std::string>>& rows) const;
  void add_legend(const std::vector<std::string>& series) const;
  void add_colour_bar(const ColourScale& scale) const;

 private:
  pugi::xml_node node_;
};

std::string data_url(const Picture& picture);

}  // namespace sim::report
