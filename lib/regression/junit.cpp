#include "regression/junit.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <sstream>

namespace sim::regression {
namespace {

// XML cannot hold broken UTF-8 or most control characters in any form, so those are replaced.
std::string printable(const std::string& text) {
  using Json = nlohmann::json;
  std::string valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
  constexpr std::string_view replacement = "\uFFFD";
  for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = valid.find(forbidden, at)) != std::string::npos;)
      valid.replace(at, forbidden.size(), replacement);
  }
  std::ranges::replace_if(valid, [](unsigned char c) { return c < ' ' && c != '\t' && c != '\n'; }, '?');
  return valid;
}

}  // namespace

std::string junit_xml(const std::vector<Case>& cases) {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuites").append_child("testsuite");
  double seconds = 0;
  for (const Case& test : cases) {
    seconds += test.seconds;
    pugi::xml_node entry = suite.append_child("testcase");
    entry.append_attribute("classname") = "sim";
    entry.append_attribute("name") = printable(test.name).c_str();
    entry.append_attribute("file") = printable(test.scenario).c_str();
    entry.append_attribute("time") = fmt::format("{:.3f}", test.seconds).c_str();
    if (test.status == ExitStatus::done) continue;
    pugi::xml_node cause = entry.append_child(test.status == ExitStatus::check_failed ? "failure" : "error");
    cause.append_attribute("message") = printable(test.summary).c_str();
    cause.text() = printable(test.log).c_str();
  }
  const auto count = [&](ExitStatus status) { return std::ranges::count(cases, status, &Case::status); };
  for (pugi::xml_node totals : {suite, suite.parent()}) {
    totals.append_attribute("name") = "sim";
    totals.append_attribute("tests") = cases.size();
    totals.append_attribute("failures") = count(ExitStatus::check_failed);
    totals.append_attribute("errors") = std::ssize(cases) - count(ExitStatus::done) - count(ExitStatus::check_failed);
    totals.append_attribute("time") = fmt::format("{:.3f}", seconds).c_str();
  }
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

}  // namespace sim::regression
