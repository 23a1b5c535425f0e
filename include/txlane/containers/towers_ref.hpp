// A skip list's guide: sorted chains of ever fewer keys, whose nodes each link to the level below.
//
// Invariant: an entry's tower is unbroken from the bottom, and no higher than its lot says.
#pragma once

#include <txlane/containers/chain_ref.hpp>

namespace txlane::detail {

/// Each level has a quarter of the keys of the one below.
TXLANE_DETAIL_INLINE u32 tower_height(link entry, u32 levels) {
  const auto lot = static_cast<u32>(lot_of(entry));
  return smaller(warp::count(~lot & (lot - 1)) / 2, levels);
}

/// Levels count from 1, and the head of level i is node i - 1.
template <class Key>
struct towers_ref {
  using chain = sorted_chain<Key, link>;
  /// Enough for any capacity.
  static constexpr u32 most_levels = 15;

  chain levels;
  u32 top = 0;  ///< the highest level in use, which rises as the map grows

  static TXLANE_DETAIL_INLINE stride limits() { return {}; }

  /// Where to start on `level`, which is 0 for the entries. Null after a restart.
  template <class Tx, class Goal>
  TXLANE_DETAIL_INLINE link lead(Tx& tx, const Goal& wanted, u32 level = 0) const {
    link below = first_life(top - 1);
    link next = below;
    // One loop for both directions keeps a warp's lanes together.
    for (u32 now = top; now > level;) {
      const found<typename chain::node> seen = levels.nodes.scout(tx, next);
      if (!seen) {
        tx.restart();
        return {};
      }
      const bool onward = next.index < levels.heads || wanted.admits(seen.value.key);
      if (onward) below = seen.value.value;
      next = onward ? seen.value.next : link{};
      if (!next) {
        next = below;
        --now;
      }
    }
    return below;
  }

  template <class Goal>
  TXLANE_DETAIL_INLINE void add(transaction& tx, const Goal& below, link entry, word seed) const {
    if (tower_height(entry, top) != 0 && tx.alive())
      build(transaction_reader::lend(tx), *this, *below.key, *below.less, entry, seed);
  }

  template <class Goal>
  TXLANE_DETAIL_INLINE void remove(transaction& tx, const Goal& below, link entry) const {
    if (tower_height(entry, top) != 0 && tx.alive())
      pull_down(transaction_reader::lend(tx), *this, *below.key, *below.less, entry);
  }

  /// For each entry that a scan reaches. Each window is a level higher than the last, and so about
  /// four times as long.
  template <class Node, class Compare>
  TXLANE_DETAIL_INLINE void read_ahead(rank_attempt* run, const pool_ref<Node>& entries,
                                       scan_window<Key>& window, const Key& reached,
                                       const Compare& less) const {
    const bool whole = window.wanted == appetite::all;
    const bool begins = ++window.steps == (whole ? 1 : window_towers);
    if (!begins && (!window.end || less(reached, window.end.value))) return;
    window.level = whole ? most_levels + 1 : window.level + 1;
    const found<Key> last = window.last != nullptr ? found<Key>{true, *window.last} : found<Key>{};
    window.end = ask_for_window(run, *this, entries, reached, last, less, window.level);
  }

 private:
  static constexpr u32 window_towers = 4;

  /// Goes down from all the towers that are at hand, and asks for the next node of each stretch
  /// between two of them. So a window takes as many trips as its longest search.
  template <class Node, class Compare>
  struct survey {
    struct stretch {
      link at;
      link end;
    };

    rank_attempt* run;
    const chain* levels;
    const pool_ref<Node>* entries;
    const Key* first;
    const found<Key>* last;
    const Compare* less;
    u32 level;  ///< the window ends a few towers of this height after `first`
    u32 now;
    u32 towers = 0;
    found<Key> end{};
    stretch way[most_levels + 1]{};

    /// False if the window has ended, or the way to its end is not at hand.
    TXLANE_DETAIL_INLINE bool step() {
      const link at = way[now].at;
      way[now].at = {};
      if (!at || at == way[now].end) {
        ++now;
        return true;
      }
      if (now != 0) return pass_tower(at);
      const found<Node> seen = glimpse(run, *entries, at, verb::read);
      if (seen && !is_past(seen.value.key)) way[0].at = seen.value.next;
      return true;
    }

    TXLANE_DETAIL_INLINE bool pass_tower(link at) {
      const auto seen = glimpse(run, levels->nodes, at, verb::scout);
      if (!seen) return now < level;
      const auto next = glimpse(run, levels->nodes, seen.value.next, verb::scout);
      if (seen.value.next && !next) return now < level;
      if (at.index >= levels->heads) {
        if (is_past(seen.value.key)) return false;
        if (now == level && (*less)(*first, seen.value.key) && ++towers == window_towers)
          end = {true, seen.value.key};
      }
      way[now].at = seen.value.next;
      if (!next || (*less)(*first, next.value.key))
        way[--now] = {seen.value.value, next ? next.value.value : link{}};
      return !end;
    }

    TXLANE_DETAIL_INLINE bool is_past(const Key& key) const {
      return *last && !(*less)(key, last->value);
    }
  };

  /// Returns the key at which the window ends, if that is known.
  template <class Node, class Compare>
  static TXLANE_DETAIL_COLD found<Key> ask_for_window(rank_attempt* run, towers_ref self,
                                                      pool_ref<Node> entries, Key first,
                                                      found<Key> last, Compare less, u32 level) {
    survey<Node, Compare> some{run, &self.levels, &entries, &first, &last, &less, level, self.top};
    some.way[self.top].at = first_life(self.top - 1);
    // Stale links may lead past the end of a stretch.
    const u32 most = 256U << (2 * smaller(level, 6U));
    u32 steps = 0;
    while (steps != most && some.now <= self.top && some.step()) ++steps;
    // The last few stretches are the longest, and each of their trips replays the whole scan.
    const size_t all = nodes_of(entries).size();
    if (all <= max_objects_per_transaction && steps > 256 + (all / 4))
      rank_attempt::expect_walk(run, request_for(nodes_of(entries)[0], verb::read));
    return some.end;
  }

  /// A tower for which the pool has no room stays lower.
  template <class Compare>
  static TXLANE_DETAIL_APART void build(any_attempt attempt, towers_ref self, Key key, Compare less,
                                        link entry, word seed) {
    transaction tx(attempt);
    const goal<Key, Compare> below{.key = &key, .less = &less, .inclusive = false};
    link under = entry;
    for (u32 level = 1; under && level <= tower_height(entry, self.top); ++level)
      under = self.levels.insert_after(tx, self.search(tx, below, level), key, under, seed);
  }

  template <class Compare>
  static TXLANE_DETAIL_APART void pull_down(any_attempt attempt, towers_ref self, Key key,
                                            Compare less, link entry) {
    transaction tx(attempt);
    const goal<Key, Compare> below{.key = &key, .less = &less, .inclusive = false};
    for (u32 level = tower_height(entry, self.top); level != 0; --level)
      self.levels.erase_after(tx, self.search(tx, below, level), key, less);
  }

  template <class Goal>
  TXLANE_DETAIL_INLINE chain::position search(transaction& tx, const Goal& below, u32 level) const {
    return levels.search(tx, lead(tx, below, level), below, {});
  }
};

}  // namespace txlane::detail
