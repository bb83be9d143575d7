#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <optional>
#include <sstream>
#include <utility>

#include "core/files.hpp"
#include "core/text.hpp"
#include "scenario/yaml.hpp"

namespace sim::scenario {
namespace {

bool opens_parenthesis(std::string_view text) { return std::ranges::count(text, '(') > std::ranges::count(text, ')'); }

// YAML splits [min(t, 1), 0] at the inner comma. Returns the line with each such formula in quotes.
std::string quote_split_formulas(std::string_view line) {
  std::string result;
  std::string item;
  const auto end_item = [&] {
    const std::size_t first = item.find_first_not_of(' ');
    if (item.contains(',') && item[first] != '"' && item[first] != '\'') {
      item.insert(item.find_last_not_of(' ') + 1, 1, '"');
      item.insert(first, 1, '"');
    }
    result += std::exchange(item, {});
  };
  for (const char c : line) {
    if (std::string_view("[]{}:,").contains(c) && !opens_parenthesis(item)) {
      end_item();
      result += c;
    } else {
      item += c;
    }
  }
  return result + item;
}

bool closes_quote(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    const bool escapes = text[0] == '"' ? text[i] == '\\' : text.substr(i, 2) == "''";
    if (escapes) {
      ++i;
    } else if (text[i] == text[0]) {
      return true;
    }
  }
  return false;
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::shared_ptr<const Source> source) : source_(std::move(source)) {
    root_.position = {source_, 0};
  }

  Node take_root() { return std::move(root_); }

  [[nodiscard]] Position at(const YAML::Mark& mark) const {
    return {source_, std::min<std::size_t>(std::max(mark.pos, 0), source_->text.size())};
  }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add_leaf({.position = at(mark)}, anchor); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    Node node{.kind = Node::Kind::scalar, .position = at(mark), .text = text};
    const std::string_view written = std::string_view(source_->text).substr(node.position.offset);
    if (written.starts_with('"') || written.starts_with('\'')) {
      if (!closes_quote(written)) throw InputError(node.position, "this quote is never closed");
      ++node.position.offset;
    } else if (tag == "?" && !open_.empty() && open_.back().is_inline && opens_parenthesis(text)) {
      const std::string line = quote_split_formulas(node.position.line_text());
      if (line == node.position.line_text()) throw InputError(node.position, "a ')' is missing");
      if (text.rfind('(') == 0) throw InputError(node.position, "a list goes in square brackets, as in [1, 2]");
      throw InputError(node.position,
                       "YAML splits this formula at its comma. Put it in quotes:\n  " + line + "\nin place of");
    }
    add_leaf(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw InputError(at(mark), "an alias cannot refer to a value that contains it");
    charge(found->second, at(mark), open_.size());
    add(found->second, YAML::NullAnchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(Node::Kind::list, mark, anchor, style);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(Node::Kind::map, mark, anchor, style);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct OpenCollection {
    Node node;
    YAML::anchor_t anchor;
    bool is_inline;
    std::optional<Node> key;
    std::map<std::string, Position> keys;
    std::vector<Node> merged;
  };

  // Counts every copy that aliases and anchors make, so that a small file cannot grow without bound.
  void charge(const Node& node, const Position& position, std::size_t depth) {
    characters_ += node.text.size() + node.key.size();
    if (++values_ > most_values || characters_ > 4 * largest_file) {
      throw InputError(position,
                       fmt::format("with its aliases expanded, a scenario may hold at most {} values and {} MiB",
                                   most_values, 4 * largest_file >> 20));
    }
    if (depth > deepest_value)
      throw InputError(position, fmt::format("a scenario may be nested at most {} deep", deepest_value));
    for (const Node& child : node.children) charge(child, position, depth + 1);
  }

  void open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor, YAML::EmitterStyle::value style) {
    open_.push_back({.node = {.kind = kind, .position = at(mark)},
                     .anchor = anchor,
                     .is_inline = style == YAML::EmitterStyle::Flow});
    charge(open_.back().node, at(mark), open_.size());
  }

  void close() {
    OpenCollection done = std::move(open_.back());
    open_.pop_back();
    for (Node& entry : done.merged) {
      if (done.keys.emplace(entry.key, entry.key_position).second) done.node.children.push_back(std::move(entry));
    }
    add(std::move(done.node), done.anchor);
  }

  void add_leaf(Node node, YAML::anchor_t anchor) {
    charge(node, node.position, open_.size());
    add(std::move(node), anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node, node.position, 0);
      anchors_[anchor] = node;
    }
    if (open_.empty()) return set_root(std::move(node));
    OpenCollection& parent = open_.back();
    if (parent.node.kind == Node::Kind::list) {
      parent.node.children.push_back(std::move(node));
    } else if (parent.key) {
      add_entry(parent, *parent.key, std::move(node));
      parent.key.reset();
    } else {
      if (node.kind != Node::Kind::scalar) throw InputError(node.position, "a key must be a plain name");
      parent.key = std::move(node);
    }
  }

  void set_root(Node node) {
    if (node.kind == Node::Kind::null) return;
    if (root_.kind != Node::Kind::null)
      throw InputError(node.position, "a second YAML document starts here; a file holds one scenario");
    root_ = std::move(node);
  }

  static void add_entry(OpenCollection& map, const Node& key, Node value) {
    if (key.text == "<<") return merge(map, value);
    if (const auto [first, is_new] = map.keys.emplace(key.text, key.position); !is_new) {
      throw InputError(key.position, fmt::format("the key '{}' is repeated; it is first given on line {}. Keep one.",
                                                 key.text, first->second.line()));
    }
    value.key = key.text;
    value.key_position = key.position;
    if (value.kind == Node::Kind::null) value.position = key.position;
    map.node.children.push_back(std::move(value));
  }

  static void merge(OpenCollection& map, const Node& value) {
    if (value.kind == Node::Kind::map) {
      map.merged.append_range(value.children);
    } else if (value.kind == Node::Kind::list) {
      for (const Node& item : value.children) merge(map, item);
    } else {
      throw InputError(value.position, "'<<' merges a map, or a list of maps");
    }
  }

  std::shared_ptr<const Source> source_;
  Node root_;
  std::vector<OpenCollection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t values_ = 0;
  std::size_t characters_ = 0;
};

}  // namespace

Node read_yaml(Source source) {
  // yaml-cpp's positions count UTF-8 with no byte-order mark, also in the UTF-16 that Windows writes.
  if (source.text.starts_with("\xFF\xFE")) {
    const std::u16string_view units(reinterpret_cast<const char16_t*>(source.text.data()), source.text.size() / 2);
    source.text = std::filesystem::path(units).string();
  }
  if (source.text.starts_with("\xEF\xBB\xBF")) source.text.erase(0, 3);
  std::istringstream stream(source.text);
  TreeBuilder builder(std::make_shared<const Source>(std::move(source)));
  try {
    YAML::Parser parser(stream);
    // A stray ',' makes yaml-cpp report empty documents without end.
    constexpr int most_documents = 16;
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == most_documents)
        throw YAML::ParserException(YAML::Mark(), "unexpected text outside the document");
    }
  } catch (const YAML::Exception& failure) {
    const Position position = builder.at(failure.mark);
    const char* advice = "Check the indentation, brackets and quotes here and just above.";
    if (const std::string_view line = position.line_text(); line.contains('\t')) {
      advice = "Indent with spaces, not tabs.";
    } else if (failure.msg == YAML::ErrorMsg::MAP_VALUE && line.find(": ") != line.rfind(": ")) {
      advice = "Put a value that holds a colon in quotes, and check the indentation.";
    }
    throw InputError(position, fmt::format("this is not valid YAML ({}). {}", failure.msg, advice));
  }
  return builder.take_root();
}

Node read_yaml_file(const std::filesystem::path& path) {
  std::error_code failure;
  const std::size_t size = std::filesystem::file_size(path, failure);
  if (failure) throw InputError(fmt::format("cannot read {}: {}", path.string(), failure.message()));
  if (size > largest_file) {
    throw InputError(fmt::format("{} is {}, but a scenario may be at most {} MiB", path.string(),
                                 format_bytes(static_cast<double>(size)), largest_file >> 20));
  }
  std::optional<std::string> text = read_file(path);
  if (!text) throw InputError(fmt::format("cannot read {}: check its permissions", path.string()));
  return read_yaml({path.string(), std::move(*text)});
}

}  // namespace sim::scenario
