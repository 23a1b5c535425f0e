// A read-only attempt with no writer beside it, which needs no access set.
#pragma once

#include <txlane/core/verb.hpp>
#include <txlane/engines/locking/round.hpp>

namespace txlane::detail {

class read_at_rest {
 public:
  static constexpr attempt_kind kind = attempt_kind::read_at_rest;

  TXLANE_DETAIL_INLINE read_at_rest(const round& plan, u32 /*position*/, word input,
                                    bool /*updating*/)
      : plan_(&plan), input_(input) {}

  /// The words that hold the object's value.
  TXLANE_DETAIL_INLINE const word* read(request to) {
    // The limit is the same however a transaction happens to run, so the general kernel decides.
    if (to.doing != verb::peek) ++reads_;
    if (reads_ > max_objects_per_transaction) restart();
    cell* at = to.where.at;
    if (plan_->local.in_use()) {
      at = plan_->local.cell_of(to.where, input_, false);
      if (at == nullptr) leave(verdict::elsewhere());
    } else {
      admit(to.where);
    }
    return slot_at_rest(at, to.words);
  }

  TXLANE_DETAIL_INLINE void admit(location where) const {
    if (!plan_->home.arrays.admits(where)) restart();
  }

  /// After they have been loaded.
  TXLANE_DETAIL_INLINE void confirm() const {
    if (plan_->shared && !plan_->home.shared->users.undisturbed()) restart();
  }

  TXLANE_DETAIL_INLINE void prefetch(request to) const {
    prefetch_cell(plan_->local.cell_for_hint(to.where, input_), to.words);
  }

  [[noreturn]] TXLANE_DETAIL_INLINE void restart() const { leave(setback::unfit); }

  TXLANE_DETAIL_INLINE void finish(verdict ended) const {
    plan_->take_place(input_);
    plan_->record(input_, ended);
  }

 private:
  [[noreturn]] TXLANE_DETAIL_INLINE void leave(verdict cause) const {
    plan_->mark(input_, cause);
    leave_body();
  }

  const round* plan_;
  word input_;
  u32 reads_ = 0;
};

}  // namespace txlane::detail
