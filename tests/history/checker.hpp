// Checks a recorded history for strict serializability, stale reads for the K bound, and every
// attempt for opacity: one that loses has seen one state of the serial order too.
//
// Every value names its writer and its version, so the history's dependency graph is known exactly,
// and the check takes O(n log n).
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace txlane::test {

/// A value. Version 0 is the initial one.
struct stamp {
  static constexpr std::uint32_t initial = 0xFFFFFFFF;
  static constexpr std::uint32_t intermediate = 0xFFFFFFFE;  ///< overwritten by its own writer
  static constexpr std::uint32_t torn = 0xFFFFFFFD;

  std::uint32_t writer = initial;
  std::uint32_t version = 0;

  bool operator==(const stamp&) const = default;
};

struct recorded_access {
  std::uint32_t object = 0;
  stamp saw;
  bool wrote = false;  ///< the next version
};

struct recorded_transaction {
  static constexpr std::uint32_t most_accesses = 7;
  static constexpr std::uint64_t never = ~std::uint64_t{0};

  recorded_access accesses[most_accesses];
  std::uint32_t count = 0;
  std::uint32_t runs = 0;  ///< of its body
  bool committed = true;
  bool stale = false;
  bool loose = false;  ///< each value was committed, and nothing more is promised
  // Times on one logical clock.
  std::uint64_t began = 0;           ///< before the call
  std::uint64_t last_read = never;   ///< of a stale reader: before the last attempt's last access
  std::uint64_t body_ended = never;  ///< after the last access of the last attempt
  std::uint64_t ended = never;       ///< after the call
};

struct history {
  std::vector<recorded_transaction> transactions;  ///< a writer is an index in here
  std::vector<stamp> final_values;
  std::uint32_t max_versions = 1;
  bool many_ranks = false;
  std::vector<std::size_t> order;  ///< a claimed serial order, or empty
  /// What each run of a body was handed, up to where it ended, whether it won or lost.
  std::vector<recorded_transaction> attempts;
};

/// The first anomaly, or an empty string.
std::string find_anomaly(const history& recorded);

}  // namespace txlane::test
