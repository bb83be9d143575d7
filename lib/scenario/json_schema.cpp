#include "scenario/json_schema.hpp"

#include <nlohmann/json.hpp>

namespace sim::scenario {
namespace {

using Json = nlohmann::ordered_json;
using Kind = Option::Kind;

const Json map_types = Json::array({"object", "null"});

Json describe(const Option& option);

Json describe_section(const Option& option) {
  Json schema{{"type", map_types}, {"additionalProperties", false}};
  for (const Option& key : option.children) {
    schema["properties"][key.name] = describe(key);
    if (!key.rival.empty()) schema["dependencies"][key.name] = {{"not", {{"required", {key.rival}}}}};
  }
  // YAML's merge key, which not every editor resolves first.
  schema["properties"]["<<"] = true;
  return schema;
}

Json describe_list(const Option& item) {
  Json list{{"type", "array"}, {"items", describe(item)}};
  if (item.holds_others()) list["type"] = {"array", "null"};
  if (item.kind != Kind::choice && item.kind != Kind::text) return list;
  return {{"anyOf", {list, describe(item)}}};
}

Json as_yaml_reads(const std::vector<std::string>& choices) {
  Json values = Json::array();
  for (const std::string& choice : choices) values.push_back(Json::accept(choice) ? Json::parse(choice) : Json(choice));
  return values;
}

Json describe_kind(const Option& option) {
  switch (option.kind) {
    case Kind::section:
      return describe_section(option);
    case Kind::named:
      return {{"type", map_types}, {"additionalProperties", describe(option.children[0])}};
    case Kind::overrides:
      return {{"type", map_types}};
    case Kind::list:
      return describe_list(option.children[0]);
    case Kind::flag:
      return {{"enum", {true, false, "yes", "no", "on", "off"}}};
    case Kind::choice:
      return {{"enum", as_yaml_reads(option.choices)}};
    default:
      return {{"type", {"string", "number", "boolean"}}};
  }
}

Json describe(const Option& option) {
  Json schema = describe_kind(option);
  const std::string fallback = option.fallback_text().empty() ? "" : " Default: `" + option.fallback_text() + "`.";
  if (!option.doc.empty()) schema["description"] = option.doc + fallback;
  return schema;
}

}  // namespace

std::string json_schema(const Option& root) {
  Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A scenario for sim"}};
  schema.update(describe(root));
  return schema.dump(2) + "\n";
}

}  // namespace sim::scenario
