// Splits, merges and borrows, which keep a search tree's nodes between `fewest` and `slots` keys.
//
// Invariant: they finish within the transaction that needs them, so every committed tree is
// balanced, and nodes_for() is enough with a fifth to spare.
#pragma once

#include <txlane/containers/tree_search.hpp>

namespace txlane::detail {

/// Its two entry points are calls, so that they are compiled once and not in every body.
template <class Node, class Compare>
class tree_balance {
  using search = tree_search<Node, Compare>;
  using place = search::place;
  using key_type = Node::key_type;
  using payload = Node::payload;

 public:
  static constexpr size_t nodes_for(size_t entries) {
    const size_t most = 1 + (entries / (Node::fewest - 1));
    return most + (most / 4) + 1;
  }

  /// Inserts into a leaf that is full.
  static TXLANE_DETAIL_APART void overflow(any_attempt attempt, search tree, tree_route route,
                                           key_type key, payload content) {
    transaction tx(attempt);
    TXLANE_DETAIL_NO_UNROLL
    for (u32 level = 0;; ++level, route = {.at = route.parent}) {
      place left = tree.locate(tx, &key, level, route.at);
      if (!left || !tx.alive()) return;
      const u32 slot = left.node.rank(key, tree.less);
      const bool splits = left.node.count == Node::slots;
      Node right = Node::empty(level, false);
      const u32 kept = splits ? kept_in_split(slot, level) : Node::slots;
      if (splits) left.node.share_with(right, slot < kept ? kept - 1 : kept);
      (slot < kept ? left.node : right).insert(slot < kept ? slot : slot - kept, key, content);
      if (!splits) return tx.write(tree.nodes[left.route.at], left.node);

      right.right = left.node.right;
      right.high = left.node.high;
      key = left.node.high = right.low = right.keys[0];
      left.node.right = allocate(attempt, tree.nodes, right, left.seed());
      content = payload::of(left.node.right);
      if (left.route.at == tree_root) {
        const u32 moved = allocate(attempt, tree.nodes, left.node, left.seed());
        left.node = Node::empty(level + 1, true);
        left.node.payloads[left.node.count++] = payload::of(moved);
        route.parent = tree_root;
      }
      tx.write(tree.nodes[left.route.at], left.node);
    }
  }

  /// Mends the leaf of `key`, which has one key too few and is not the root.
  static TXLANE_DETAIL_APART void underflow(any_attempt attempt, search tree, u32 parent,
                                            key_type key) {
    // A merged node that is nearly full would soon split again.
    constexpr u32 most_merged = larger((2 * Node::fewest) - 1, Node::slots - 2);
    transaction tx(attempt);
    TXLANE_DETAIL_NO_UNROLL
    for (u32 level = 1;; ++level, parent = no_tree_node) {
      place above = tree.locate(tx, &key, level, parent);
      if (!above) return;
      const u32 slot = larger(above.node.rank(key, tree.less), 2U) - 1;
      const u32 at[] = {above.node.payloads[slot - 1].child(), above.node.payloads[slot].child(),
                        above.route.at};
      Node family[] = {Node::free(), Node::free(), above.node};
      Node& left = family[0];
      Node& right = family[1];
      Node& top = family[2];
      tx.prefetch(tree.nodes[at[1]]);
      TXLANE_DETAIL_NO_UNROLL
      for (u32 i = 0; i < 2; ++i) family[i] = tx.read(tree.nodes[at[i]]);
      if (!tx.alive()) return;

      const u32 total = u32{left.count} + right.count;
      left.share_with(right, total > most_merged ? total / 2 : total);
      if (right.count != 0) {
        top.keys[slot] = left.high = right.low = right.keys[0];
      } else {
        left.right = right.right;
        left.high = right.high;
        right = Node::free();
        top.remove(slot);
      }
      if (at[2] == tree_root && top.count == 1) {
        top = left;
        left = Node::free();
      }
      TXLANE_DETAIL_NO_UNROLL
      for (u32 i = 0; i < 3; ++i) tx.write(tree.nodes[at[i]], family[i]);
      if (at[2] == tree_root || top.count >= Node::fewest) return;
    }
  }

 private:
  /// How many keys the left half gets. Keys that come in order leave fuller nodes behind them.
  static TXLANE_DETAIL_INLINE u32 kept_in_split(u32 slot, u32 level) {
    if (slot == Node::slots) return Node::slots + 1 - Node::fewest;
    return slot <= smaller(level, 1U) ? Node::fewest : (Node::slots + 1) / 2;
  }

  /// Probes at random for a free node, so that splits share no word, and spread over the ranks.
  static TXLANE_DETAIL_APART u32 allocate(any_attempt attempt, array_ref<Node> nodes,
                                          const Node& content, word seed) {
    constexpr u32 random_probes = 64;
    transaction tx(attempt);
    const auto count = static_cast<u32>(nodes.size());
    u32 at = tree_root;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 probe = 0; probe < random_probes + count && tx.alive(); ++probe) {
      at = probe < random_probes ? place_for(stir(seed) + probe, count) : (at + 1) % count;
      if (tx.scout(nodes[at]).in_use || tx.read(nodes[at]).in_use) continue;
      tx.write(nodes[at], content);
      return at;
    }
    tx.restart();
    return tree_root;
  }
};

}  // namespace txlane::detail
