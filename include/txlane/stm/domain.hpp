// The state that all transactions of one runtime share.
#pragma once

#include <txlane/platform/config.hpp>

namespace txlane::detail {

struct log_entry;

/// In device memory, and zero at the start. Words that different threads hammer are kept apart.
struct control {
  alignas(128) word reserved;    ///< the address that the elder waits for, or 0
  alignas(128) word ages;        ///< how many transactions have asked to be the elder
  alignas(128) word oldest_bid;  ///< the highest bid, which is the lowest age; or 0
  word last_seated;              ///< the latest elder's bid
  word seat;                     ///< 1 while there is an elder
  alignas(128) word serial;      ///< the next place in a serial order
  alignas(128) word abandoned;   ///< GPU threads of the user's that ended inside a dead attempt
};

/// Pages for logs that outgrow their registers.
struct arena {
  static constexpr u32 page_entries = 16;

  log_entry* entries = nullptr;
  word* holders = nullptr;  ///< for each page, the first page of the log that holds it; or 0
  u32 pages = 0;            ///< a power of two
};

struct domain {
  control* shared = nullptr;  ///< also the runtime's identity
  arena logs;
  word stale_lag = 0;  ///< K - 1: how many versions behind a stale read may be
};

}  // namespace txlane::detail
