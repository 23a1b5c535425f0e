// Numbers the names in a file, and puts names in the order in which results are printed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace txlane::app {

/// Null unless the text is all digits, and fits.
std::optional<std::uint64_t> whole_number(std::string_view text);

/// Gives each distinct text a number, from 0. The texts must outlive it.
class name_numbers {
 public:
  std::uint32_t add(std::string_view name);
  std::optional<std::uint32_t> find(std::string_view name) const;
  /// By number.
  std::vector<std::string>& names() { return names_; }

 private:
  /// Most large files name things by small numbers, which need no hashing. An entry is its name's
  /// number plus one.
  std::vector<std::uint32_t> by_value_;
  std::unordered_map<std::string_view, std::uint32_t> by_text_;
  std::vector<std::string> names_;
};

/// Numbers first, shorter before longer, and then other names by their bytes.
std::vector<std::size_t> in_name_order(const std::vector<std::string>& names);

}  // namespace txlane::app
