#include "sssp/edge_collector.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include "io/decimal.hpp"
#include "io/names.hpp"

namespace txlane::app {
namespace {

/// Past the range of a double, the result is infinite.
std::optional<double> to_double(std::string_view text) {
  std::string plain(text.starts_with('+') ? text.substr(1) : text);
  std::ranges::replace(plain, ',', '.');
  double value = HUGE_VAL;
  const auto [stop, problem] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (problem == std::errc::invalid_argument || stop != plain.data() + plain.size())
    return std::nullopt;
  return value;
}

/// The digits of a whole number written as "+12", "12" or "12.00"; else nothing.
std::string_view whole_part(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::size_t end = text.find_first_not_of("0123456789");
  if (end == std::string_view::npos) return text;
  const bool only_zeros = (text[end] == '.' || text[end] == ',') &&
                          text.find_first_not_of('0', end + 1) == std::string_view::npos;
  return only_zeros ? text.substr(0, end) : "";
}

/// The value of a whole number that has an exponent, such as 1.5e3, if it is a length.
std::optional<std::uint64_t> whole_with_exponent(std::string_view text) {
  if (text.find_first_of("eE") == std::string_view::npos) return std::nullopt;
  const std::optional<numeral> number = to_numeral(text);
  if (!number) return std::nullopt;
  const bool comma = text.find(',') != std::string_view::npos;
  std::optional<decimal> value =
      value_of(*number, comma ? decimal_mark::comma : decimal_mark::point);
  if (!value) return std::nullopt;
  for (; value->scale > 0 && value->units % 10 == 0; --value->scale) value->units /= 10;
  if (value->scale != 0 || value->units >= int128{too_long}) return std::nullopt;
  return static_cast<std::uint64_t>(value->units);
}

}  // namespace

bool looks_like_length(std::string_view text) { return to_double(text).has_value(); }

void edge_collector::add(vertex from, vertex to, std::optional<std::string_view> text,
                         std::size_t line) {
  const length value = text ? parse(*text, line) : from_whole(1);
  read_.edges.push_back({.from = from, .to = to, .length = value});
}

graph_file edge_collector::finish() && {
  if (doubt_ && !mark_is_sure_) throw input_error(*doubt_);
  return std::move(read_);
}

length edge_collector::from_whole(std::uint64_t value) const {
  return read_.real ? std::bit_cast<length>(static_cast<double>(value)) : value;
}

length edge_collector::parse(std::string_view text, std::size_t line) {
  const auto refuse = [&](const char* why) {
    return input_error(file_, line, fmt::format("the length {} {}", shown(text), why));
  };
  if (const std::optional<std::uint64_t> plain = whole_number(text); plain && *plain < too_long)
    return from_whole(*plain);

  const std::optional<double> value = to_double(text);
  if (!value && to_numeral(text))
    throw refuse("is not a plain number: write it without a unit or a mark for thousands");
  if (!value || std::isnan(*value)) throw refuse("is not a number");
  if (*value < 0) throw refuse("is negative");
  if (std::isinf(*value)) throw refuse("is infinite, or outside the range of a double");
  note_mark(text, line);
  if (*value == 0) return 0;
  if (const std::string_view digits = whole_part(text); !digits.empty()) {
    const std::optional<std::uint64_t> whole = whole_number(digits);
    if (!whole || *whole >= too_long) throw refuse("is too large to stay exact in 64 bits");
    return from_whole(*whole);
  }
  if (!read_.real) {
    if (const std::optional<std::uint64_t> whole = whole_with_exponent(text)) return *whole;
    read_.real = true;
    for (edge& earlier : read_.edges) earlier.length = from_whole(earlier.length);
  }
  return std::bit_cast<length>(*value);
}

void edge_collector::note_mark(std::string_view text, std::size_t line) {
  const std::size_t at = text.find_first_of(".,");
  if (at == std::string_view::npos) return;
  const auto refuse = [&](const char* why) {
    return input_error(file_, line,
                       fmt::format("the length {} is ambiguous: {}", shown(text), why));
  };
  if (mark_ != 0 && mark_ != text[at]) throw refuse("earlier ones have another decimal mark");
  mark_ = text[at];
  const bool like_thousands = (mark_ == ',' || point_may_group_) &&
                              text.find_first_of("eE") == std::string_view::npos && at >= 1 &&
                              at <= 3 && text.size() == at + 4 && text.front() != '0';
  if (!like_thousands) mark_is_sure_ = true;
  else if (!doubt_)
    doubt_ = refuse(
        "its mark may separate decimals or thousands. Remove marks for thousands, or add a zero to "
        "these decimals");
}

}  // namespace txlane::app
