// Reads a graph from DIMACS, Matrix Market or an edge list, told apart by what the file holds.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/text_file.hpp"
#include "sssp/graph.hpp"

namespace txlane::app {

struct graph_file {
  std::size_t vertices = 0;
  std::vector<std::string> names;  ///< by vertex; empty where the format numbers them from 1
  std::vector<edge> edges;
  bool real = false;
  bool symmetric = false;           ///< the file says that every edge goes both ways
  std::size_t undirected_line = 0;  ///< a line that only hints at it, if any
  std::vector<std::string> notes;
};

/// `columns` is the user's choice for an edge list: none, or FROM, TO and perhaps LENGTH.
graph_file read_graph(const text_file& file, const std::vector<std::string>& columns);

/// What read_graph() does with a file that is in neither of the other formats.
graph_file read_edge_list(const text_file& file, const std::vector<std::string>& columns);

}  // namespace txlane::app
