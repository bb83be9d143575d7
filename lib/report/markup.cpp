#include "report/markup.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <cmath>

namespace sim::report {

Element Element::add(const char* tag, const std::string& text, const Attributes& attributes) const {
  pugi::xml_node child = pugi::xml_node(node_).append_child(tag);
  for (const auto& [name, value] : attributes) child.append_attribute(name) = value.c_str();
  // HTML lets only these close themselves.
  const std::string_view name = tag;
  if (name != "img" && name != "input" && name != "meta") child.text() = text.c_str();
  return Element(child);
}

Element Element::add_section(const std::string& title) const {
  const Element section = add("section");
  section.add("h2", title);
  return section;
}

void Element::add_table(const std::vector<std::vector<std::string>>& rows) const {
  const Element table = add("table");
  for (const std::vector<std::string>& cells : rows) {
    const Element row = table.add("tr");
    for (const std::string& cell : cells)
      row.add(&cells == rows.data() ? "th" : "td", cell, cell == "FAIL" ? Attributes{{"class", "bad"}} : Attributes{});
  }
}

void Element::add_legend(const std::vector<std::string>& series) const {
  const Element legend = add("p", "", {{"class", "legend"}});
  for (std::size_t i = 0; i < series.size(); ++i)
    legend.add("span", series[i], {{"style", "border-color: " + css_colour(series_colour(i))}});
}

void Element::add_colour_bar(const ColourScale& scale) const {
  Picture ramp(256, 1);
  for (int x = 0; x < ramp.width; ++x) ramp.at(x, 0) = scale(std::lerp(scale.low, scale.high, x / (ramp.width - 1.0)));
  const Element bar = add("p", "", {{"class", "colour-bar"}});
  bar.add("span", fmt::format("{:.4g}", scale.low));
  bar.add("img", "", {{"src", data_url(ramp)}, {"alt", "colour bar"}});
  bar.add("span", fmt::format("{:.4g}", scale.high));
}

std::string data_url(const Picture& picture) {
  const std::string bytes = picture.png();
  std::string text(4 * (bytes.size() / 3 + 2), 0);
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size())));
  return "data:image/png;base64," + text;
}

}  // namespace sim::report
