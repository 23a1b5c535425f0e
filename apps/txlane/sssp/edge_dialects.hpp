// What SNAP, KONECT and NetworkX add to a plain edge list.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <regex>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "io/csv.hpp"
#include "io/input_error.hpp"
#include "io/names.hpp"

namespace txlane::app {

/// What the comments at the top of a file say of its graph.
struct preamble {
  std::uint64_t edges = 0;
  std::size_t edges_line = 0;
  std::size_t undirected_line = 0;  ///< where SNAP says so in prose, if it does
  std::size_t konect_columns = 0;   ///< how many of the columns make an edge; 0 unless KONECT
  bool symmetric = false;
};

inline preamble read_preamble(const text_file& file, const std::vector<csv_comment>& comments) {
  static const std::regex snap_size(R"(^# *Nodes: *\d+\s+Edges: *(\d+))");
  static const std::regex konect_kind(
      R"(^%\s*(sym|asym|bip)\s+(\w*weighted|\w*signed|positive|dynamic))");
  static const std::regex konect_size(R"(^%\s*(\d+)\s+\d+\s+\d+\s*$)");
  preamble said;
  for (std::size_t i = 0; i < std::min<std::size_t>(comments.size(), 20); ++i) {
    const std::string text(comments[i].text.substr(0, 100));
    std::smatch found;
    if (i == 0 && std::regex_search(text, found, konect_kind)) {
      if (found[1] == "bip") {
        throw input_error(file.name, comments[i].line,
                          "the graph is bipartite, so one number names two vertices: give each "
                          "side its own names, and remove this line");
      }
      said.symmetric = found[1] == "sym";
      // In these two kinds a third column counts an edge's repeats.
      said.konect_columns = found[2] == "unweighted" || found[2] == "positive" ? 2 : 3;
    } else if (std::regex_search(text, found, snap_size) ||
               (i == 1 && said.konect_columns != 0 &&
                std::regex_search(text, found, konect_size))) {
      said.edges = whole_number(found.str(1)).value_or(0);
      said.edges_line = comments[i].line;
    } else if (text.starts_with("# Undirected graph")) {
      said.undirected_line = comments[i].line;
    }
  }
  return said;
}

/// NetworkX ends a row with a Python dictionary: 1 2 {'weight': 3, 'colour': 'red'}.
inline bool has_attributes(const csv_row& row) {
  return (row.at(2).starts_with("{'") || row.at(2) == "{}") &&
         row.at(row.width() - 1).ends_with('}');
}

/// The text of the length among a row's attributes, if there is one.
inline std::optional<std::string> length_attribute(const csv_row& row, char delimiter) {
  const std::string all =
      fmt::format("{}", fmt::join(row.cells.begin() + 2, row.cells.end(), {&delimiter, 1}));
  for (const std::string_view key : {"'weight':", "'length':", "'distance':", "'cost':"}) {
    const std::size_t at = all.find(key);
    if (at == std::string::npos) continue;
    std::string_view value = std::string_view(all).substr(at + key.size());
    value = trimmed(value.substr(0, value.find_first_of(",}")));
    if (value.starts_with("np.") && value.ends_with(')')) {  // np.float64(2.5)
      value.remove_suffix(1);
      value.remove_prefix(value.find('(') + 1);
    }
    return std::string(value);
  }
  return std::nullopt;
}

}  // namespace txlane::app
