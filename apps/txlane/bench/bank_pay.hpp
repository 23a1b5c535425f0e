// The transfer that the bank and small-batches workloads run.
#pragma once

#include <txlane/txlane.hpp>

#include "bench/bank_data.hpp"

namespace txlane::app {

struct pay {
  array_ref<std::int64_t> balance;

  /// On a CPU, a body that is `noexcept` spares an exception for each attempt that ends early.
  TXLANE_FN bool operator()(transaction& tx, bank_request t) const noexcept { return apply(tx, t); }

  /// For other bodies to call.
  TXLANE_FN bool apply(transaction& tx, bank_request t) const {
    const auto have = tx.read(balance[t.from]);
    if (have < t.amount) return false;
    tx.write(balance[t.from], have - t.amount);
    tx.write(balance[t.to], tx.read(balance[t.to]) + t.amount);
    return true;
  }
};

}  // namespace txlane::app
