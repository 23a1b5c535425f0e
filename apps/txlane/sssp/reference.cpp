#include "sssp/reference.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

namespace txlane::app {

std::vector<label> dijkstra(const graph& roads, vertex source) {
  using entry = std::pair<length, vertex>;
  std::vector<label> labels(roads.vertices());
  std::priority_queue<entry, std::vector<entry>, std::greater<>> waiting;
  labels[source].distance = 0;
  waiting.emplace(0, source);
  while (!waiting.empty()) {
    const auto [distance, from] = waiting.top();
    waiting.pop();
    if (distance != labels[from].distance) continue;
    for (std::uint64_t e = roads.offsets[from]; e < roads.offsets[from + 1]; ++e) {
      const length through = add_lengths(distance, roads.lengths[e], roads.real);
      if (through >= labels[roads.targets[e]].distance) continue;
      labels[roads.targets[e]] = {.distance = through, .predecessor = from};
      waiting.emplace(through, roads.targets[e]);
    }
  }
  return labels;
}

std::string find_fault(const graph& roads, vertex source, const std::vector<label>& expected,
                       const std::vector<label>& found) {
  if (!std::ranges::equal(expected, found, {}, &label::distance, &label::distance))
    return "a distance is wrong";
  // Walking down from the source reaches a vertex only if its whole chain of predecessors is sound.
  std::vector<bool> reached(found.size());
  std::vector<vertex> walk{source};
  while (!walk.empty()) {
    const vertex from = walk.back();
    walk.pop_back();
    for (std::uint64_t e = roads.offsets[from]; e < roads.offsets[from + 1]; ++e) {
      const vertex to = roads.targets[e];
      if (reached[to] || found[to].predecessor != from ||
          found[to].distance != add_lengths(found[from].distance, roads.lengths[e], roads.real))
        continue;
      reached[to] = true;
      walk.push_back(to);
    }
  }
  for (std::size_t v = 0; v < found.size(); ++v) {
    const bool root_or_apart = v == source || found[v].distance == unreachable;
    if (root_or_apart ? found[v].predecessor != no_vertex : !reached[v])
      return "the predecessors are not a tree of shortest paths";
  }
  return "";
}

}  // namespace txlane::app
