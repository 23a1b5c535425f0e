#include "history/checker.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

namespace txlane::test {
namespace {

class anomaly : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::span<const recorded_access> accesses_of(const recorded_transaction& t) {
  return std::span(t.accesses).first(t.count);
}

class checker {
 public:
  explicit checker(const history& recorded)
      : history_(&recorded), all_(recorded.transactions), after_(all_.size()) {}

  void run() {
    collect_versions();
    for (std::uint32_t id = 0; id < all_.size(); ++id) {
      for (const recorded_access& access : accesses_of(all_[id])) check_read(id, access);
    }
    if (!history_->order.empty()) check_claimed_order();
    add_real_time();
    check_acyclic();
  }

 private:
  void collect_versions() {
    writers_.assign(history_->final_values.size(), {stamp::initial});
    for (std::uint32_t id = 0; id < all_.size(); ++id) {
      for (const recorded_access& access : accesses_of(all_[id])) {
        if (!access.wrote || !all_[id].committed) continue;
        if (access.saw.version >= all_.size()) throw anomaly(fmt::format("dirty read by {}", id));
        std::vector<std::uint32_t>& chain = writers_[access.object];
        chain.resize(std::max<std::size_t>(chain.size(), access.saw.version + 2), stamp::initial);
        if (chain[access.saw.version + 1] != stamp::initial) {
          throw anomaly(fmt::format("lost update: {} and {} both replaced version {} of object {}",
                                    id, chain[access.saw.version + 1], access.saw.version,
                                    access.object));
        }
        chain[access.saw.version + 1] = id;
      }
    }
    for (std::size_t object = 0; object < writers_.size(); ++object) {
      const stamp last{.writer = writers_[object].back(),
                       .version = static_cast<std::uint32_t>(writers_[object].size() - 1)};
      if (history_->final_values[object] != last) {
        throw anomaly(fmt::format(
            "lost update: object {} does not end at its last committed version", object));
      }
    }
  }

  void check_read(std::uint32_t id, const recorded_access& access) {
    const std::vector<std::uint32_t>& chain = writers_[access.object];
    const auto [writer, version] = access.saw;
    if (writer == stamp::torn) throw anomaly(fmt::format("torn read by {}", id));
    if (writer == stamp::intermediate) throw anomaly(fmt::format("intermediate read by {}", id));
    if (version >= chain.size() || chain[version] != writer)
      throw anomaly(fmt::format("dirty read by {}", id));
    if (all_[id].loose) return;
    if (all_[id].stale) {
      check_k_bound(id, chain, version);
      return;
    }
    if (version > 0) after_[writer].push_back(id);
    if (version + 1 < chain.size() && chain[version + 1] != id)
      after_[id].push_back(chain[version + 1]);
  }

  /// On one rank all of a reader's values keep the bound at its last read, or later. On many they
  /// may have been fetched earlier, and the bound must hold before a writer's last run ends.
  void check_k_bound(std::uint32_t id, const std::vector<std::uint32_t>& chain,
                     std::uint32_t version) const {
    const std::size_t too_new = std::size_t{version} + history_->max_versions;
    if (too_new >= chain.size()) return;
    std::uint64_t committed_by =
        history_->many_ranks ? all_[chain[too_new]].body_ended : all_[chain[too_new]].ended;
    if (too_new + 1 < chain.size())
      committed_by = std::min(committed_by, all_[chain[too_new + 1]].body_ended);
    if (committed_by < (history_->many_ranks ? all_[id].began : all_[id].last_read)) {
      throw anomaly(fmt::format("K bound: {} read version {} after version {} had committed", id,
                                version, too_new));
    }
  }

  void check_claimed_order() const {
    std::vector<std::size_t> place(all_.size(), all_.size());
    for (std::size_t i = 0; i < history_->order.size(); ++i) place.at(history_->order[i]) = i;
    for (std::size_t id = 0; id < all_.size(); ++id) {
      const bool early = std::ranges::all_of(
          after_[id], [&](std::size_t later) { return place[id] < place[later]; });
      if (place[id] == all_.size() || !early)
        throw anomaly(fmt::format("the claimed order misplaces {}", id));
    }
  }

  /// A chain of extra nodes, one for each end time, orders whatever ended before another began.
  void add_real_time() {
    std::vector<std::pair<std::uint64_t, std::size_t>> ends;
    for (std::size_t id = 0; id < all_.size(); ++id) {
      if (!all_[id].stale) ends.emplace_back(all_[id].ended, id);
    }
    std::ranges::sort(ends);
    const std::size_t first = all_.size();
    after_.resize(first + ends.size());
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const std::size_t id = ends[i].second;
      after_[id].push_back(first + i);
      if (i > 0) after_[first + i - 1].push_back(first + i);
      const auto earlier =
          std::ranges::lower_bound(ends, std::pair(all_[id].began, std::size_t{0})) - ends.begin();
      if (earlier > 0) after_[first + static_cast<std::size_t>(earlier) - 1].push_back(id);
    }
  }

  void check_acyclic() const {
    std::vector<std::size_t> waiting_for(after_.size());
    for (const auto& later : after_) {
      for (const std::size_t node : later) ++waiting_for[node];
    }
    std::vector<std::size_t> ready;
    for (std::size_t node = 0; node < after_.size(); ++node) {
      if (waiting_for[node] == 0) ready.push_back(node);
    }
    for (std::size_t done = 0; done < ready.size(); ++done) {
      for (const std::size_t node : after_[ready[done]]) {
        if (--waiting_for[node] == 0) ready.push_back(node);
      }
    }
    if (ready.size() != after_.size())
      throw anomaly("no serial order: the dependencies form a cycle");
  }

  const history* history_;
  std::span<const recorded_transaction> all_;
  std::vector<std::vector<std::uint32_t>> writers_;  ///< by object and version
  std::vector<std::vector<std::size_t>> after_;      ///< who must come after each node
};

}  // namespace

std::string find_anomaly(const history& recorded) {
  std::string where;
  try {
    checker(recorded).run();
    // An attempt must fit into the serial order as a reader would.
    where = "in an attempt that lost: ";
    history all{.transactions = recorded.transactions, .final_values = recorded.final_values};
    for (recorded_transaction& one : all.transactions) one.loose = std::exchange(one.stale, false);
    all.transactions.insert(all.transactions.end(), recorded.attempts.begin(),
                            recorded.attempts.end());
    checker(all).run();
  } catch (const anomaly& found) {
    return where + found.what();
  }
  return "";
}

}  // namespace txlane::test
