// Reads a column of amounts, which must agree on one decimal mark and one currency.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/decimal.hpp"

namespace txlane::app {

struct amount_cell {
  std::string_view text;
  std::size_t line = 0;
};

struct amount_style {
  std::optional<decimal_mark> mark;  ///< the user's choice
  /// In a comma-separated file 1.234 is a fraction, unless another amount shows that it is not.
  bool point_is_usual = false;
};

/// Throws input_error, with `file` and the line, for an amount that is wrong or could be read two
/// ways.
std::vector<decimal> read_amounts(const std::string& file, const std::vector<amount_cell>& cells,
                                  amount_style style);

}  // namespace txlane::app
