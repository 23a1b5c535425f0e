#include "ledger/book.hpp"

#include <algorithm>
#include <cctype>
#include <unordered_map>

#include <fmt/format.h>

#include "io/amounts.hpp"
#include "io/input_error.hpp"
#include "io/names.hpp"
#include "io/table.hpp"

namespace txlane::app {
namespace {

table_request transfer_columns(const book_format& format) {
  table_request request{
      .columns =
          {{.role = "payer",
            .names = {"from", "fromaccount", "accountfrom", "fromid", "fromacct", "fromaddress",
                      "source", "sourceaccount", "src", "sender", "senderaccount", "senderid",
                      "payer", "payeraccount", "debtor", "debitaccount", "origin", "nameorig"},
            .fallbacks = {"account", "accountid", "debit"}},
           {.role = "payee",
            .names = {"to",          "toaccount",
                      "accountto",   "toid",
                      "toacct",      "toaddress",
                      "target",      "targetaccount",
                      "destination", "destinationaccount",
                      "dest",        "dst",
                      "receiver",    "receiveraccount",
                      "receiverid",  "recipient",
                      "payee",       "payeeaccount",
                      "creditor",    "creditaccount",
                      "beneficiary", "namedest"},
            .fallbacks = {"credit"}},
           {.role = "amount", .names = {"amount", "amt"}, .fallbacks = {"value", "sum", "total"}}},
      .delimiter = format.delimiter,
      .advice = "Give --columns FROM,TO,AMOUNT by name or number"};
  for (std::size_t i = 0; i < format.columns.size(); ++i)
    request.columns.at(i).given = trimmed(format.columns[i]);
  return request;
}

table_request account_columns() {
  return {.columns = {{.role = "account",
                       .names = {"account", "accountid"},
                       .fallbacks = {"name", "id"}},
                      {.role = "balance",
                       .names = {"balance", "opening", "openingbalance"},
                       .fallbacks = {"amount"}}},
          .advice = "--accounts takes the columns account,balance"};
}

decimal read_opening(const std::string& text) {
  const std::optional<numeral> number = to_numeral(text);
  const auto refuse = [&](const char* why) {
    return input_error(fmt::format("--opening {} {}", shown(text), why));
  };
  if (!number) throw refuse("is not a number");
  const bool point = fits(*number, decimal_mark::point);
  if (point && fits(*number, decimal_mark::comma) && text.find(',') != std::string::npos) {
    throw refuse("is ambiguous: use a decimal point, and no mark for thousands");
  }
  const std::optional<decimal> value =
      value_of(*number, point ? decimal_mark::point : decimal_mark::comma);
  if (!value) throw refuse("overflows: 128 bits hold 38 digits");
  return *value;
}

/// One file's amounts, kept with their lines until the scale of all of them is known.
struct amount_column {
  std::string file;
  std::vector<amount_cell> cells;
  std::vector<decimal> values;

  int scale() const {
    return values.empty() ? 0 : std::ranges::max(values, {}, &decimal::scale).scale;
  }

  int128 units(std::size_t row, int common_scale) const {
    if (const std::optional<int128> scaled = rescaled(values[row], common_scale)) return *scaled;
    throw input_error(
        file, cells[row].line,
        fmt::format(
            "the amount {} overflows 128 bits at the {} decimal places that other amounts have",
            shown(cells[row].text), common_scale));
  }
};

class book_builder {
 public:
  explicit book_builder(const book_format& format) : format_(&format) {}

  void read_accounts(const text_file& file) {
    table_reader& table = accounts_table_.emplace(file, account_columns());
    while (table.next()) {
      const std::string_view name = without_formula_guard(table.cell(0));
      if (const std::uint32_t id = numbers_.add(name); id < balances_.cells.size()) {
        throw input_error(file.name, table.line(),
                          fmt::format("the account {} is already on line {}", shown(name),
                                      balances_.cells[id].line));
      }
      balances_.cells.push_back({.text = table.cell(1), .line = table.line()});
    }
    // What the ledger prints has decimal points, whatever the transfers have.
    const bool as_printed = table.layout().delimiter == ',';
    finish_column(balances_, file, table, as_printed ? std::nullopt : format_->mark);
  }

  void read_transfers(const text_file& file) {
    table_reader& table = transfers_table_.emplace(file, transfer_columns(*format_));
    book_.source = file.name;
    while (table.next()) {
      book_.transfers.push_back(
          {.from = numbers_.add(table.cell(0)), .to = numbers_.add(table.cell(1)), .amount = 0});
      book_.lines.push_back(table.line());
      amounts_.cells.push_back({.text = table.cell(2), .line = table.line()});
    }
    finish_column(amounts_, file, table, format_->mark);
  }

  book finish(decimal opening) && {
    book_.scale = std::max({opening.scale, balances_.scale(), amounts_.scale()});
    for (std::size_t i = 0; i < book_.transfers.size(); ++i) {
      book_.transfers[i].amount = amounts_.units(i, book_.scale);
      if (book_.transfers[i].amount < 0) {
        throw input_error(book_.source, book_.lines[i],
                          fmt::format("the amount {} is negative", shown(amounts_.cells[i].text)));
      }
    }
    const std::optional<int128> usual = rescaled(opening, book_.scale);
    if (!usual)
      throw input_error(
          fmt::format("--opening overflows 128 bits at {} decimal places", book_.scale));
    book_.names = std::move(numbers_.names());
    book_.openings.assign(book_.names.size(), *usual);
    for (std::size_t i = 0; i < balances_.values.size(); ++i)
      book_.openings[i] = balances_.units(i, book_.scale);
    note_look_alikes();
    return std::move(book_);
  }

 private:
  void finish_column(amount_column& column, const text_file& file, const table_reader& table,
                     std::optional<decimal_mark> mark) {
    const table_layout& layout = table.layout();
    column.file = file.name;
    column.values = read_amounts(file.name, column.cells,
                                 {.mark = mark, .point_is_usual = layout.delimiter == ','});
    const std::size_t titles = layout.rows_before_data - (layout.header_line != 0 ? 1 : 0);
    if (titles != 0)
      book_.notes.push_back(
          fmt::format("{}: skipped {} title row(s) above the table", file.name, titles));
  }

  void note_look_alikes() {
    std::unordered_map<std::string, const std::string*> folded;
    for (const std::string& name : book_.names) {
      std::string key(trimmed(name));
      for (char& c : key) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
      if (key == name) continue;
      const std::optional<std::uint32_t> plain = numbers_.find(key);
      const auto [earlier, first] = folded.try_emplace(std::move(key), &name);
      if (first && !plain) continue;
      book_.notes.push_back(
          fmt::format("{} and {} differ only in letter case or spaces, and are two accounts",
                      shown(plain ? book_.names[*plain] : *earlier->second), shown(name)));
      return;
    }
  }

  const book_format* format_;
  book book_;
  // The tables own some of the text that the cells and the numbering point to.
  std::optional<table_reader> accounts_table_;
  std::optional<table_reader> transfers_table_;
  name_numbers numbers_;
  amount_column balances_;
  amount_column amounts_;
};

}  // namespace

book read_book(const text_file& transfers, const text_file* accounts, const book_format& format) {
  const decimal opening = read_opening(format.opening);
  book_builder builder(format);
  if (accounts != nullptr) builder.read_accounts(*accounts);
  builder.read_transfers(transfers);
  return std::move(builder).finish(opening);
}

}  // namespace txlane::app
