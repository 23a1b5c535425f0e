// Edge lists: a row for each edge, with comments and perhaps a header.
#include <algorithm>
#include <regex>

#include <fmt/format.h>

#include "io/columns.hpp"
#include "io/names.hpp"
#include "sssp/edge_collector.hpp"

namespace txlane::app {
namespace {

constexpr std::string_view comment_starts = "#%";
constexpr std::size_t sample_rows = 50;
constexpr const char* advice =
    "Give --columns FROM,TO or --columns FROM,TO,LENGTH, by name or number";

std::vector<wanted_column> edge_columns(const std::vector<std::string>& given) {
  std::vector<wanted_column> columns{
      {.role = "source",
       .names = {"from", "source", "src", "start", "origin", "tail", "u", "fromnode", "fromnodeid",
                 "fromid", "sourceid", "srcid", "startid", "startnode", "node1", "id1", "v1",
                 "vertex1"}},
      {.role = "target",
       .names = {"to", "target", "dst", "dest", "destination", "end", "head", "v", "tonode",
                 "tonodeid", "toid", "targetid", "dstid", "endid", "endnode", "node2", "id2", "v2",
                 "vertex2"}},
      {.role = "length",
       .names = {"length", "weight", "distance", "cost"},
       .fallbacks = {"w", "len", "dist", "value"}}};
  if (!given.empty()) columns.resize(given.size());
  for (std::size_t i = 0; i < given.size(); ++i) columns[i].given = trimmed(given[i]);
  return columns;
}

std::vector<csv_row> sample(csv_reader& reader) {
  std::vector<csv_row> rows;
  reader.skip_comments(comment_starts);
  try {
    for (csv_row row; rows.size() < sample_rows && reader.next(row);) rows.push_back(row);
  } catch (const input_error&) {
    return rows;  // if this delimiter is the right one, the real reading says what is wrong
  }
  return rows;
}

/// The delimiter that splits the most rows into two ends and then, if anything, a number.
char find_delimiter(const text_file& file) {
  char best = blanks;
  std::size_t best_score = 0;
  for (const char delimiter : {'\t', ';', '|', ',', blanks}) {
    csv_reader reader(file, delimiter);
    std::size_t score = 0;
    for (const csv_row& row : sample(reader)) {
      const bool numeric =
          row.width() > 2 && std::any_of(row.cells.begin() + 2, row.cells.end(), looks_like_length);
      if (row.width() >= 2) score += numeric ? 3U : 2U;
    }
    if (score > best_score) best = delimiter;
    best_score = std::max(best_score, score);
  }
  return best;
}

/// SNAP's files say "# Nodes: 5242 Edges: 28980".
void refuse_if_short(const text_file& file, std::size_t edges) {
  const std::string head = file.text.substr(0, 1024);
  std::smatch found;
  if (!std::regex_search(head, found, std::regex(R"(# *Nodes: *\d+\s+Edges: *(\d+))"))) return;
  if (edges >= whole_number(found.str(1)).value_or(0)) return;
  throw input_error(
      fmt::format("{} is truncated: it has {} of the {} edges that its comment declares", file.name,
                  edges, found.str(1)));
}

class edge_list {
 public:
  edge_list(const text_file& file, const std::vector<std::string>& given)
      : file_(&file),
        wanted_(edge_columns(given)),
        chosen_(!given.empty()),
        delimiter_(find_delimiter(file)),
        sampler_(file, delimiter_),
        reader_(file, delimiter_),
        edges_(file.name) {}

  graph_file read() && {
    const std::vector<csv_row> rows = sample(sampler_);
    const std::size_t skipped = rows.empty() ? 0 : find_layout(rows);
    reader_.skip_comments(comment_starts);
    csv_row row;
    for (std::size_t i = 0; i < skipped; ++i) reader_.next(row);
    const csv_row header = row;
    while (reader_.next(row)) add(row);
    // What looked like a header was an edge, if its ends turn out to be vertices.
    if (skipped != 0 && !named_ &&
        (numbers_.find(header.at(columns_[0])) || numbers_.find(header.at(columns_[1]))))
      add(header);
    else if (skipped != 0) note_header(header, skipped - 1);
    if (edges_.count() == 0) throw input_error(file_->name + " has no edges");
    refuse_if_short(*file_, edges_.count());

    graph_file result = std::move(edges_).finish();
    result.names = std::move(numbers_.names());
    result.vertices = result.names.size();
    result.notes = std::move(notes_);
    return result;
  }

 private:
  /// Returns how many rows come before the edges.
  std::size_t find_layout(const std::vector<csv_row>& rows) {
    const bool numbered = chosen_ && std::ranges::all_of(wanted_, [](const auto& c) {
                            return column_number(c).has_value();
                          });
    for (std::size_t i = 0; i < rows.size() && !numbered; ++i) {
      if (use_names_in(rows[i])) return i + 1;
      if (!is_title(rows[i])) break;
    }
    const csv_row& first = rows.front();
    width_ = first.width();
    if (chosen_ && !numbered)
      throw input_error(file_->name, first.line,
                        fmt::format("found no header with the columns given. {}", advice));
    if (!chosen_ && width_ > 3)
      throw input_error(
          file_->name, first.line,
          fmt::format("ambiguous: {} columns, and no header that says which to use. {}", width_,
                      advice));
    if (!chosen_) wanted_.resize(std::max<std::size_t>(width_, 2));
    for (std::size_t i = 0; i < wanted_.size(); ++i)
      columns_.push_back(column_number(wanted_[i]).value_or(i));
    if (chosen_) width_ = ~std::size_t{0};
    return rows.size() > 1 && is_unknown_header(rows) ? 1 : 0;
  }

  static bool is_title(const csv_row& row) {
    return row.width() == 1 || std::ranges::none_of(row.cells, looks_like_length);
  }

  bool use_names_in(const csv_row& row) {
    std::vector<std::size_t> found;
    for (const wanted_column& column : wanted_) {
      const std::optional<std::size_t> place = find_column(*file_, row, column, advice);
      if (!place) break;
      found.push_back(*place);
    }
    if (found.size() < (chosen_ ? wanted_.size() : 2)) return false;
    if (!chosen_ && found.size() == 2 && row.width() == 3) {
      found.push_back(3 - found[0] - found[1]);
      if (looks_like_length(row.at(found[2]))) return false;  // an edge from "start" to "end"
    } else if (!chosen_ && found.size() == 2 && row.width() > 3) {
      throw input_error(file_->name, row.line,
                        fmt::format("ambiguous: no column is named as a length. {}", advice));
    }
    columns_ = found;
    width_ = row.cells.size();
    named_ = chosen_ || found.size() == 3;
    return true;
  }

  /// Words above a column of numbers.
  bool is_unknown_header(const std::vector<csv_row>& rows) const {
    const auto words_over_numbers = [&](std::size_t column) {
      const std::string_view top = rows.front().at(column);
      return !top.empty() && !looks_like_length(top) &&
             std::all_of(rows.begin() + 1, rows.end(),
                         [&](const csv_row& row) { return looks_like_length(row.at(column)); });
    };
    if (columns_.size() == 2) return std::ranges::all_of(columns_, words_over_numbers);
    return words_over_numbers(columns_[2]) && !looks_like_length(rows.front().at(columns_[0]));
  }

  void note_header(const csv_row& header, std::size_t titles) {
    if (titles != 0)
      notes_.push_back(
          fmt::format("{}: skipped {} title row(s) above the table", file_->name, titles));
    notes_.push_back(fmt::format("{}: edges go from {} to {}, with length {}", file_->name,
                                 shown(header.at(columns_[0])), shown(header.at(columns_[1])),
                                 columns_.size() == 3 ? shown(header.at(columns_[2])) : "1"));
  }

  void add(const csv_row& row) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (!row.at(columns_[i]).empty()) continue;
      throw input_error(file_->name, row.line,
                        fmt::format("the {} (column {}) is missing: is the file truncated?",
                                    wanted_[i].role, columns_[i] + 1));
    }
    if (row.width() > width_) {
      throw input_error(file_->name, row.line,
                        fmt::format("{} cells, where the first row has {}", row.width(), width_));
    }
    const vertex from = numbers_.add(row.at(columns_[0]));
    edges_.add(from, numbers_.add(row.at(columns_[1])),
               columns_.size() == 3 ? std::optional(row.at(columns_[2])) : std::nullopt, row.line);
  }

  const text_file* file_;
  std::vector<wanted_column> wanted_;
  bool chosen_;         ///< the user gave the columns
  bool named_ = false;  ///< the header is beyond doubt
  char delimiter_;
  csv_reader sampler_;
  csv_reader reader_;
  std::vector<std::size_t> columns_;
  std::size_t width_ = 0;
  name_numbers numbers_;
  edge_collector edges_;
  std::vector<std::string> notes_;
};

}  // namespace

graph_file read_edge_list(const text_file& file, const std::vector<std::string>& columns) {
  return edge_list(file, columns).read();
}

}  // namespace txlane::app
