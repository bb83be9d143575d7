#include <yaml-cpp/yaml.h>

#include "scenario/yaml.hpp"

namespace sim::scenario {
namespace {

void emit(YAML::Emitter& out, const Node& node) {
  if (node.kind == Node::Kind::null) {
    out << YAML::Null;
  } else if (node.kind == Node::Kind::scalar) {
    out << node.text;
  } else if (node.kind == Node::Kind::list) {
    const bool is_flat = std::ranges::all_of(node.children, [](const Node& item) { return item.children.empty(); });
    out << (is_flat ? YAML::Flow : YAML::Block) << YAML::BeginSeq;
    for (const Node& item : node.children) emit(out, item);
    out << YAML::EndSeq;
  } else {
    out << YAML::BeginMap;
    for (const Node& entry : node.children) {
      out << YAML::Key << entry.key << YAML::Value;
      emit(out, entry);
    }
    out << YAML::EndMap;
  }
}

}  // namespace

std::string write_yaml(const Node& node) {
  YAML::Emitter out;
  emit(out, node);
  return std::string(out.c_str()) + "\n";
}

}  // namespace sim::scenario
