// How an attempt of the locking engine runs, which depends on how its transaction has fared.
#pragma once

#include <txlane/engines/locking/irrevocable.hpp>

namespace txlane::detail {

struct rules {
  bool updating = true;
  bool owning = true;  ///< or else it reads without atomics, and checks versions
  bool irrevocable = false;
  bool strict = false;    ///< a scout is a read, and all reads hold together
  bool lives_on = false;  ///< its thread cannot leave the body, which runs on after a loss
  bool local = false;     ///< its refs go through its round's `local_view`
  u32 doubts = 0;
  u32 lag = 0;  ///< how many versions behind a validating read may be

  /// A reader validates until it has lost too often.
  static TXLANE_DETAIL_INLINE rules after(u32 doubts, bool updating, bool irrevocable, word lag) {
    return {.updating = updating,
            .owning = updating || irrevocable || doubts >= losses_before_owning,
            .irrevocable = irrevocable,
            .strict = irrevocable || doubts >= most_doubts,
            .doubts = doubts,
            .lag = static_cast<u32>(lag)};
  }

  TXLANE_DETAIL_INLINE verdict loss(setback cause) const {
    u32 next = doubts + (cause == setback::validation || !owning ? 1 : 0);
    if (cause == setback::escalation) next = larger(next, losses_before_owning);
    return {cause, smaller(next, most_doubts)};
  }
};

/// Pairs with the fence before a commit's stores: after one of its values, all its ownerships show.
/// It is sequentially consistent so that two strict readers see two commits in one order.
TXLANE_DETAIL_INLINE void fence_before_validating(word lag) {
  if (lag == 0) fence_seq_cst();
  else fence_acquire();
}

}  // namespace txlane::detail
