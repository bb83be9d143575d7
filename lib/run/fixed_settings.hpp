#pragma once

#include <set>

#include "scenario/node.hpp"

// What each stage's tree holds of the settings that no stage may change.
namespace sim::run {

// A stage may replace a named entry whole. It then keeps the fixed keys that it had, such as a kind's `members`.
void carry_over_fixed(const scenario::Node& before, scenario::Node& after);

// Empties `stages`, `create` and `members`, which may be long and are read only from the first stage. Each keeps a text
// in place of its items, from which a change to it, and the parameters that it uses, can still be told.
class Abridger {
 public:
  explicit Abridger(const scenario::Node& scenario);

  void abridge(scenario::Node& tree) const;

 private:
  std::set<std::string> entered_;  // the keys in the paths that stages set; such a list stays whole
};

}  // namespace sim::run
