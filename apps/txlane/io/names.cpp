#include "io/names.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>
#include <tuple>

#include "io/input_error.hpp"

namespace txlane::app {
namespace {

/// "007" is another name than "7", so it has none.
std::optional<std::uint64_t> small_value(std::string_view name) {
  constexpr std::size_t most_digits = 7;
  if (name.size() > most_digits || (name.size() > 1 && name.front() == '0')) return std::nullopt;
  return whole_number(name);
}

}  // namespace

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t value = 0;
  const auto [stop, problem] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (problem != std::errc{} || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

std::uint32_t name_numbers::add(std::string_view name) {
  const std::optional<std::uint64_t> value = small_value(name);
  if (value && *value >= by_value_.size()) by_value_.resize(*value + 1);
  std::uint32_t& entry = value ? by_value_[*value] : by_text_[name];
  if (entry == 0) {
    if (names_.size() + 1 == std::numeric_limits<std::uint32_t>::max())
      throw input_error("more than 2^32 - 2 names");
    names_.emplace_back(name);
    entry = static_cast<std::uint32_t>(names_.size());
  }
  return entry - 1;
}

std::optional<std::uint32_t> name_numbers::find(std::string_view name) const {
  std::uint32_t entry = 0;
  if (const std::optional<std::uint64_t> value = small_value(name))
    entry = *value < by_value_.size() ? by_value_[*value] : 0;
  else if (const auto found = by_text_.find(name); found != by_text_.end()) entry = found->second;
  if (entry == 0) return std::nullopt;
  return entry - 1;
}

std::vector<std::size_t> in_name_order(const std::vector<std::string>& names) {
  std::vector<std::size_t> digits(names.size());
  std::ranges::transform(names, digits.begin(), [](const std::string& name) {
    return name.find_first_not_of("0123456789") == std::string::npos ? name.size()
                                                                     : std::string::npos;
  });
  std::vector<std::size_t> order(names.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::ranges::sort(order, {}, [&](std::size_t i) { return std::tie(digits[i], names[i]); });
  return order;
}

}  // namespace txlane::app
