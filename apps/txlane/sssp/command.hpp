// `txlane sssp`: prints the shortest paths from one vertex of a graph file.
#pragma once

#include <string>
#include <vector>

#include "job.hpp"
#include "settings.hpp"

namespace txlane::app {

struct sssp_settings {
  std::string file;
  std::string source;
  std::vector<std::string> columns;
  bool undirected = false;
};

void run_sssp(const job& team, const common_settings& common, const sssp_settings& settings);

}  // namespace txlane::app
