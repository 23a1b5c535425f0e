// A task offers a vertex a way, with its distance as the priority. Its transaction accepts a way
// that is strictly shorter, so predecessors form a tree even round cycles of length zero, and then
// offers the neighbours a way through the vertex.
#include <array>

#include <txlane/txlane.hpp>

#include "reached_by_all.hpp"
#include "sssp/solver.hpp"

namespace txlane::app {
namespace {

struct offer {
  length distance;
  vertex to;
  vertex from;         ///< 0 in a later part, which only a shorter way makes needless
  std::uint64_t part;  ///< above 0, the way has been accepted, and this is a share of its edges
};

/// Never less for a longer way. Equal ways are told apart where the distance leaves bits for it.
TXLANE_FN inline length rank_of(length distance, vertex from) {
  return distance < length{1} << 31U ? (distance << 32U) | from
                                     : (length{1} << 63U) | (distance / 2);
}

struct relax {
  /// As many as a task can push with no second run.
  static constexpr std::uint64_t fan = 8;
  static constexpr std::size_t together = 4;

  array_ref<length> distances;
  array_ref<vertex> predecessors;
  const std::uint64_t* offsets;
  const vertex* targets;
  const length* lengths;
  bool real;
  /// By vertex, the rank of an offer that this process has made: a worse one is not worth a task.
  /// An attempt may lower it and then lose, so an offer of equal rank is made again.
  length* offered;

  TXLANE_FN void operator()(transaction& tx, const offer& way, spawner<offer>& more) const {
    const std::uint64_t begin = offsets[way.to];
    const std::uint64_t end = offsets[way.to + 1];
    if (detail::load(&offered[way.to]) < rank_of(way.distance, way.from)) return;
    if (way.part == 0 && !accept(tx, way)) return;

    // A hub's parts are a tree, numbered as a heap is. Each leaf has `fan` of the edges.
    const std::uint64_t leaves = (end - begin + fan - 1) / fan;
    const std::uint64_t inner = (leaves + fan - 3) / (fan - 1);
    if (way.part < inner) {
      const std::uint64_t first = (way.part * fan) + 1;
      for (std::uint64_t part = first; part < detail::smaller(first + fan, inner + leaves); ++part)
        more.push({way.distance, way.to, 0, part}, way.distance);
      return;
    }
    const std::uint64_t first = begin + ((way.part - inner) * fan);
    const std::uint64_t last = detail::smaller(first + fan, end);
    for (std::uint64_t e = first; e < last; e += together) offer_ways(way, e, last, more);
  }

  /// Each load is a trip to a GPU's memory, so those of a few edges start before any is used.
  TXLANE_FN void offer_ways(const offer& way, std::uint64_t first, std::uint64_t end,
                            spawner<offer>& more) const {
    std::array<offer, together> next{};
    std::array<length, together> best{};
    for (std::size_t i = 0; i < together; ++i) {
      const std::uint64_t e = detail::smaller(first + i, end - 1);
      next[i] = {add_lengths(way.distance, lengths[e], real), targets[e], way.to, 0};
    }
    for (std::size_t i = 0; i < together; ++i) best[i] = detail::load(&offered[next[i].to]);
    for (std::size_t i = 0; i < together; ++i) {
      const length rank = rank_of(next[i].distance, way.to);
      if (first + i >= end || best[i] < rank) continue;
      detail::lower_to(&offered[next[i].to], rank);
      more.push(next[i], next[i].distance);
    }
  }

  TXLANE_FN bool accept(transaction& tx, const offer& way) const {
    // The peek lets many equal offers to one vertex end without owning it in turn.
    const auto known = distances[way.to];
    if (tx.peek(known) <= way.distance || tx.read(known) <= way.distance) return false;
    tx.write(known, way.distance);
    tx.write(predecessors[way.to], way.from);
    return true;
  }
};

struct offer_nothing {
  length* offered;
  TXLANE_FN void operator()(std::size_t v) const { offered[v] = unreachable; }
};

}  // namespace

device_graph::device_graph(const job& team, const runtime& rt, const graph& source)
    : on(reached_by_all(team, rt)),
      offsets(on, source.offsets),
      targets(on, source.targets),
      lengths(on, source.lengths),
      real(source.real) {}

std::vector<label> shortest_paths::labels() const {
  const std::vector<length> how_far = distances.to_vector();
  const std::vector<vertex> whence = predecessors.to_vector();
  std::vector<label> both(how_far.size());
  for (std::size_t v = 0; v < both.size(); ++v) both[v] = {how_far[v], whence[v]};
  return both;
}

shortest_paths solve(const job& team, runtime& rt, const device_graph& roads, vertex source) {
  const std::size_t vertices = roads.offsets.size() - 1;
  shortest_paths found{.distances = {rt, vertices, unreachable},
                       .predecessors = {rt, vertices, no_vertex}};
  const device_vector<length> offered(roads.on, vertices);
  roads.on.for_each(vertices, offer_nothing{offered.data()});
  const std::vector<offer> seeds(team.leads() ? 1 : 0, {0, source, no_vertex, 0});
  found.work = rt.until_empty(seeds, relax{.distances = found.distances.ref(),
                                           .predecessors = found.predecessors.ref(),
                                           .offsets = roads.offsets.data(),
                                           .targets = roads.targets.data(),
                                           .lengths = roads.lengths.data(),
                                           .real = roads.real,
                                           .offered = offered.data()});
  return found;
}

}  // namespace txlane::app
