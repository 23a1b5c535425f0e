#include "io/amounts.hpp"

#include <fmt/format.h>

#include "io/input_error.hpp"

namespace txlane::app {
namespace {

numeral numeral_in(const std::string& file, const amount_cell& cell) {
  const std::optional<numeral> number = to_numeral(cell.text);
  if (!number)
    throw input_error(file, cell.line,
                      fmt::format("the amount {} is not a number", shown(cell.text)));
  // This is how a spreadsheet shows a number that is too long for its cell, and it saves it so too.
  constexpr int first_shortened = 11;
  if (number->exponent >= first_shortened && cell.text.find("E+") != std::string_view::npos) {
    throw input_error(
        file, cell.line,
        fmt::format("the amount {} looks rounded by a spreadsheet: write all its digits",
                    shown(cell.text)));
  }
  return *number;
}

struct chosen_mark {
  decimal_mark mark;
  std::string reason;
};

chosen_mark choose_mark(const std::string& file, const std::vector<amount_cell>& cells,
                        amount_style style) {
  if (style.mark) return {.mark = *style.mark, .reason = "--decimal-mark"};
  const amount_cell* doubtful = nullptr;
  for (const amount_cell& cell : cells) {
    const numeral number = numeral_in(file, cell);
    const bool point = fits(number, decimal_mark::point);
    if (point != fits(number, decimal_mark::comma)) {
      return {.mark = point ? decimal_mark::point : decimal_mark::comma,
              .reason = fmt::format("{} on line {}", shown(cell.text), cell.line)};
    }
    const bool marked =
        number.digits.find_first_of(style.point_is_usual ? "," : ".,") != std::string_view::npos;
    if (marked && doubtful == nullptr) doubtful = &cell;
  }
  if (doubtful == nullptr) return {.mark = decimal_mark::point, .reason = ""};
  throw input_error(
      file, doubtful->line,
      fmt::format("the amount {} is ambiguous: its mark may separate decimals or thousands. "
                  "Give --decimal-mark point or --decimal-mark comma",
                  shown(doubtful->text)));
}

}  // namespace

std::vector<decimal> read_amounts(const std::string& file, const std::vector<amount_cell>& cells,
                                  amount_style style) {
  const auto [mark, reason] = choose_mark(file, cells, style);
  std::vector<decimal> values;
  values.reserve(cells.size());
  std::string_view currency;
  for (const amount_cell& cell : cells) {
    const auto refuse = [&](const std::string& why) {
      return input_error(file, cell.line, fmt::format("the amount {} {}", shown(cell.text), why));
    };
    const numeral number = numeral_in(file, cell);
    if (!fits(number, mark)) {
      throw refuse(fmt::format("does not have the decimal {} of {}",
                               mark == decimal_mark::point ? "point" : "comma", reason));
    }
    if (currency.empty()) currency = number.currency;
    if (!number.currency.empty() && number.currency != currency) {
      throw refuse("is not in the currency of the earlier ones, " + shown(currency));
    }
    const std::optional<decimal> value = value_of(number, mark);
    if (!value) throw refuse("overflows: 128 bits hold 38 digits");
    values.push_back(*value);
  }
  return values;
}

}  // namespace txlane::app
