// How a body finds a container's arrays, which the host replaces when the container grows.
#pragma once

#include <txlane/runtime/transaction.hpp>

namespace txlane::detail {

/// `Table` has the refs of those arrays. It stays the same through an attempt.
template <class Table>
class anchor_ref {
  static_assert(is_wide<Table>);

 public:
  anchor_ref() = default;
  anchor_ref(location where, const word* near) : where_(where), near_(near) {}

  /// In a user's GPU kernel a ref that fails gives a table of empty arrays.
  TXLANE_DETAIL_INLINE Table table(const read_transaction& tx) const {
    return from_bits(transaction_reader::call<&anchor_ref::held>(tx, where_, near_));
  }

  /// In a batch the attempt ends here, and runs again when the container has grown. In a user's own
  /// thread the call returns.
  TXLANE_DETAIL_INLINE void ask_for_room(const transaction& tx) const {
    transaction_reader::attempt_of(tx).ask_for_room(where_);
  }

 private:
  static TXLANE_DETAIL_INLINE bits<Table> held(const any_attempt& on, const location& where,
                                               const word* near) {
    return on.constant<Table>(where, near);
  }

  location where_;
  const word* near_ = nullptr;
};

}  // namespace txlane::detail
