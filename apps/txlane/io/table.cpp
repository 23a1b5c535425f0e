#include "io/table.hpp"

#include <algorithm>
#include <cctype>
#include <functional>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "io/decimal.hpp"
#include "io/input_error.hpp"

namespace txlane::app {
namespace {

/// The header must be among this many rows.
constexpr std::size_t sample_rows = 200;

/// Looks for the table with one delimiter.
class search {
 public:
  search(const text_file& file, const table_request& request, char delimiter)
      : file_(&file),
        request_(&request),
        reader_(file, delimiter),
        layout_{.delimiter = delimiter} {
    try {
      for (csv_row row; rows_.size() < sample_rows && reader_.next(row);) rows_.push_back(row);
    } catch (const input_error& broken) {
      broken_ = broken.what();
    }
  }

  /// How much of the sample this delimiter splits, to pick whose complaint to show.
  std::size_t plausibility() const {
    std::size_t cells = 0;
    for (const csv_row& row : rows_)
      cells += std::min(row.cells.size(), request_->columns.size()) - 1;
    return cells;
  }

  table_layout run() {
    const auto& wanted = request_->columns;
    const bool numbered =
        std::ranges::all_of(wanted, [](const auto& c) { return column_number(c).has_value(); });
    if (numbered || !find_header()) {
      if (rows_.empty()) throw input_error(broken_.empty() ? file_->name + " is empty" : broken_);
      if (!numbered && !wanted.front().given.empty()) throw missing_header();
      find_by_position(numbered);
    }
    refuse_repeated_column();
    return layout_;
  }

 private:
  bool find_header() {
    const auto header = std::ranges::find_if(rows_, [&](const csv_row& row) {
      return std::ranges::none_of(request_->columns,
                                  [&](const auto& c) { return matches(row, c).empty(); });
    });
    if (header == rows_.end()) return false;
    for (const wanted_column& column : request_->columns) {
      layout_.columns.push_back(find_column(*file_, *header, column, request_->advice).value_or(0));
    }
    const auto above =
        std::find_if(rows_.begin(), header, [&](const csv_row& row) { return is_data(row); });
    if (above != header) {
      throw input_error(file_->name, above->line,
                        fmt::format("ambiguous: this looks like data, but the header is on line {}",
                                    header->line));
    }
    use_header(static_cast<std::size_t>(header - rows_.begin()));
    return true;
  }

  void find_by_position(bool numbered) {
    const auto& wanted = request_->columns;
    for (std::size_t i = 0; i < wanted.size(); ++i)
      layout_.columns.push_back(column_number(wanted[i]).value_or(i));
    const auto data = static_cast<std::size_t>(
        std::ranges::find_if(rows_, [&](const csv_row& row) { return is_data(row); }) -
        rows_.begin());
    if (data > 0 && is_unknown_header(data - 1)) {
      if (!numbered) throw missing_header();
      use_header(data - 1);
      return;
    }
    // Only a lone cell is a title here. Anything else is a row, to be refused with its own cause.
    std::size_t first = 0;
    while (first < data && rows_[first].width() == 1 && !recurs_as_data(first)) ++first;
    if (data == rows_.size() || (!numbered && rows_[data].width() != wanted.size())) {
      if (first == rows_.size() || rows_[first].cells.size() != wanted.size() ||
          data < rows_.size())
        throw missing_header();
    }
    layout_.rows_before_data = first;
    layout_.width = numbered ? rows_[std::min(data, rows_.size() - 1)].cells.size() : wanted.size();
  }

  void use_header(std::size_t row) {
    layout_.header_line = rows_[row].line;
    layout_.rows_before_data = row + 1;
    layout_.width = rows_[row].cells.size();
  }

  bool is_filled(const csv_row& row) const {
    return std::ranges::none_of(layout_.columns,
                                [&](std::size_t i) { return trimmed(row.at(i)).empty(); });
  }

  bool is_data(const csv_row& row) const {
    return is_filled(row) && to_numeral(row.at(layout_.columns.back()));
  }

  /// A first row with a mistyped number must not pass for a header.
  bool is_unknown_header(std::size_t row) const {
    if (!is_filled(rows_[row])) return false;
    const char first = trimmed(rows_[row].at(layout_.columns.back())).front();
    const auto byte = static_cast<unsigned char>(first);
    return (std::isalpha(byte) != 0 || byte >= 0x80) && !recurs_as_data(row);
  }

  bool recurs_as_data(std::size_t row) const {
    const std::span<const std::size_t> names(layout_.columns.data(), layout_.columns.size() - 1);
    return std::any_of(rows_.begin() + static_cast<std::ptrdiff_t>(row) + 1, rows_.end(),
                       [&](const csv_row& later) {
                         return std::ranges::any_of(names, [&](std::size_t a) {
                           return is_data(later) && std::ranges::any_of(names, [&](std::size_t b) {
                                    return rows_[row].at(a) == later.at(b);
                                  });
                         });
                       });
  }

  input_error missing_header() const {
    if (!broken_.empty()) return input_error{broken_};
    const csv_row& widest = *std::ranges::max_element(rows_, {}, &csv_row::width);
    std::vector<std::string> missing;
    for (const wanted_column& column : request_->columns) {
      const auto number = column_number(column);
      if (number ? *number < widest.width() : !matches(widest, column).empty()) continue;
      missing.push_back(column.given.empty() ? "the " + column.role : shown(column.given));
    }
    if (missing.empty()) missing.push_back("a numeric " + request_->columns.back().role);
    std::vector<std::string> cells;
    for (std::size_t i = 0; i < std::min<std::size_t>(widest.width(), 20); ++i)
      cells.push_back(shown(widest.at(i)));
    return {file_->name, widest.line,
            fmt::format("found no column for {} among {}. {}", fmt::join(missing, " or "),
                        fmt::join(cells, ", "), request_->advice)};
  }

  void refuse_repeated_column() const {
    for (const std::size_t column : layout_.columns) {
      if (std::ranges::count(layout_.columns, column) > 1) {
        throw input_error(fmt::format("column {} of {} is chosen twice", column + 1, file_->name));
      }
    }
  }

  const text_file* file_;
  const table_request* request_;
  csv_reader reader_;
  table_layout layout_;
  std::vector<csv_row> rows_;
  std::string broken_;  ///< why the sample ends early, if it does
};

}  // namespace

table_layout find_table(const text_file& file, const table_request& request) {
  std::string candidates = ",;\t|";
  if (request.delimiter) candidates = {*request.delimiter};

  std::vector<table_layout> found;
  std::string complaint;
  std::size_t best = 0;
  for (const char delimiter : candidates) {
    search attempt(file, request, delimiter);
    try {
      found.push_back(attempt.run());
    } catch (const input_error& problem) {
      if (complaint.empty() || attempt.plausibility() > best) complaint = problem.what();
      best = std::max(best, attempt.plausibility());
    }
  }
  const auto has_header = [](const table_layout& layout) { return layout.header_line != 0; };
  if (std::ranges::any_of(found, has_header)) std::erase_if(found, std::not_fn(has_header));
  if (found.empty()) throw input_error(complaint);
  if (found.size() > 1) {
    throw input_error(fmt::format(
        "{} is ambiguous: its cells could be separated by {} or by {}. Give --delimiter", file.name,
        shown({&found[0].delimiter, 1}), shown({&found[1].delimiter, 1})));
  }
  return found.front();
}

table_reader::table_reader(const text_file& file, table_request request)
    : file_(&file),
      request_(std::move(request)),
      layout_(find_table(file, request_)),
      reader_(file, layout_.delimiter) {
  for (std::size_t i = 0; i < layout_.rows_before_data; ++i) reader_.next(row_);
}

bool table_reader::next() {
  if (!reader_.next(row_)) return false;
  if (row_.width() > layout_.width) {
    throw input_error(
        file_->name, line(),
        fmt::format(
            "{} cells, where the table has {} columns: a cell that contains {} needs quotes",
            row_.width(), layout_.width, shown({&layout_.delimiter, 1})));
  }
  for (std::size_t i = 0; i < layout_.columns.size(); ++i) {
    if (trimmed(cell(i)).empty()) {
      throw input_error(file_->name, line(),
                        fmt::format("the {} (column {}) is empty", request_.columns[i].role,
                                    layout_.columns[i] + 1));
    }
  }
  return true;
}

}  // namespace txlane::app
