#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sim {

std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string join(const std::vector<std::string>& items, std::string_view separator = ", ");

// The sentence that follows an unknown name: the nearest valid one if any is close, else the valid ones.
std::string suggest(std::string_view name, const std::vector<std::string>& valid);

std::string format_bytes(double bytes);
std::string format_duration(double seconds);
std::string hash_text(std::string_view text);

}  // namespace sim
