#include "regression/junit.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace sim::regression {
namespace {

// XML cannot hold broken UTF-8 or most control characters in any form, so those are replaced.
std::string escaped(const std::string& text) {
  using Json = nlohmann::json;
  std::string valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
  constexpr std::string_view replacement = "\uFFFD";
  for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = valid.find(forbidden, at)) != std::string::npos;)
      valid.replace(at, forbidden.size(), replacement);
  }
  std::string xml;
  for (const char c : valid) {
    if (std::string_view("<>&\"\t\n\r").find(c) != std::string_view::npos) {
      xml += fmt::format("&#{};", static_cast<int>(c));
    } else {
      xml += static_cast<unsigned char>(c) < ' ' ? replacement : std::string_view(&c, 1);
    }
  }
  return xml;
}

}  // namespace

std::string junit_xml(const std::vector<Case>& cases) {
  std::string body;
  double seconds = 0;
  for (const Case& test : cases) {
    seconds += test.seconds;
    body += fmt::format(R"(    <testcase classname="sim" name="{}" file="{}" time="{:.3f}")", escaped(test.name),
                        escaped(test.scenario), test.seconds);
    body += test.status == ExitStatus::done ? "/>\n"
                                            : fmt::format(">\n      <{0} message=\"{1}\">{2}</{0}>\n    </testcase>\n",
                                                          test.status == ExitStatus::check_failed ? "failure" : "error",
                                                          escaped(test.summary), escaped(test.log));
  }
  const auto count = [&](ExitStatus status) { return std::ranges::count(cases, status, &Case::status); };
  const std::string totals = fmt::format(
      R"(name="sim" tests="{}" failures="{}" errors="{}" time="{:.3f}")", cases.size(), count(ExitStatus::check_failed),
      std::ssize(cases) - count(ExitStatus::done) - count(ExitStatus::check_failed), seconds);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  "
      "</testsuite>\n</testsuites>\n",
      totals, body);
}

}  // namespace sim::regression
