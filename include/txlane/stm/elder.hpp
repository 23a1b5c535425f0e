// The contention rule: who may wait, and who must give way.
//
// Invariant: at most one transaction is the elder, and only the elder waits while it owns objects.
// What it waits for it reserves, and attempts that start later leave that alone. So the elder never
// loses, and the seat goes to the oldest transaction that asks. docs/guarantees.md has the
// argument.
#pragma once

#include <txlane/platform/atomic.hpp>
#include <txlane/platform/thread.hpp>
#include <txlane/stm/domain.hpp>

namespace txlane::detail {

/// A read-only transaction that has lost this often owns what it reads.
inline constexpr u32 losses_before_owning = 4;
/// A transaction in a user's own thread that has lost this often asks to be the elder.
inline constexpr u32 losses_before_bidding = 6;

/// A transaction's claim to the elder's seat. It keeps its age from one attempt to the next.
class seniority {
 public:
  /// Whether the caller is now the elder. It never waits, and it must own nothing.
  TXLANE_DETAIL_INLINE bool bid(control* shared) {
    if (bid_ == 0) bid_ = ~fetch_add(&shared->ages, 1);
    seated_ = raise_to(&shared->oldest_bid, bid_) == bid_ && compare_exchange(&shared->seat, 0, 1);
    if (seated_) fence_acquire();  // Pairs with retire(): the last elder's reservation is gone.
    return seated_;
  }

  /// Ends the claim, however the transaction ended.
  TXLANE_DETAIL_INLINE void retire(control* shared) {
    if (bid_ == 0) return;
    compare_exchange(&shared->oldest_bid, bid_, 0);
    if (seated_) {
      fence_release();  // Pairs with bid().
      store(&shared->seat, 0);
    }
    bid_ = 0;
    seated_ = false;
  }

  TXLANE_DETAIL_INLINE bool seated() const { return seated_; }

 private:
  word bid_ = 0;
  bool seated_ = false;
};

/// The elder's wait: reserves `wanted` until `got_it()`.
template <class Try>
TXLANE_DETAIL_INLINE void wait_as_elder(control* shared, const void* wanted, Try got_it) {
  store(&shared->reserved, reinterpret_cast<word>(wanted));
  while (!got_it()) pause(64);
  store(&shared->reserved, 0);
}

/// A random pause that doubles with each loss, so that fewer run at once. It only helps speed.
TXLANE_DETAIL_INLINE void back_off(u32 losses) {
  // A GPU may have 2^18 threads after one object, and each needs a few microseconds alone.
  constexpr u32 most_doublings = TXLANE_DETAIL_ON_GPU ? 18 : 8;
  const word window = word{512} << smaller(losses, most_doublings);
  pause(scramble(thread_number() + (losses << 20U) + static_cast<u32>(nanoseconds())) % window);
}

}  // namespace txlane::detail
