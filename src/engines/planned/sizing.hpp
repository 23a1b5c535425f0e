// What a program's earlier epochs have taught: the room that each transaction gets, and how many
// an epoch takes. Room and count trade against each other, so an epoch's memory is bounded.
#pragma once

#include <txlane/engines/planned/epoch.hpp>

#include "engines/planned/member_cuts.hpp"

namespace txlane::detail {

class epoch_sizing {
 public:
  /// `forced`, unless 0, is a further limit on the count, and keeps the clock from choosing it.
  epoch_sizing(bool on_gpu, u32 processors, u32 forced);

  u32 entry_shift() const { return entry_shift_; }
  u32 value_words() const { return value_words_; }
  /// Whether every transaction fits a relay.
  bool is_short() const {
    return entry_shift_ == short_shift && value_words_ == short_length && !apart_;
  }
  u32 count() const;

  /// After some transaction has found too little room. False if no more can be given.
  bool grow(const findings& found);
  /// After a listing: gives up room that has not been needed for a while.
  void note_use(const findings& listing);

  /// Whether no run has gone beyond its plan for some epochs.
  bool keeps_to_plan() const { return wary_epochs_ == 0; }
  void note_surprise() { wary_epochs_ = 16; }

  member_cuts& cuts() { return cuts_; }

  /// Whether the plan answers fetch_add and try_subtract. Otherwise their callers form chains.
  bool answers() const { return answers_; }
  /// For a program that has them. False if it answers already, or lately did so in vain.
  bool begin_answering();
  void note_answers(bool paid);

  /// After an epoch of `count` has been planned. A chain that earlier ones gave no hint of, as at
  /// the first insert of a popular key, is mostly gone after a small epoch. True if that should
  /// run instead.
  bool shrink_for_chain(u32 count, word chain, bool relays);
  /// After an epoch that took `tried` inputs.
  void note_outcome(u32 tried, u32 finished, bool in_order, word nanoseconds);

 private:
  static constexpr u32 short_shift = 2;
  static_assert(1U << short_shift == short_length);

  u32 most_entries_;
  u32 forced_;
  u32 count_;
  u32 entry_shift_ = short_shift;
  u32 value_words_ = short_length;
  bool apart_ = false;  ///< it uses types that a relay does not serve
  member_cuts cuts_;
  bool answers_ = false;
  u32 chained_epochs_ = 0;  ///< that are still to run before the next try at answers
  u32 last_rest_ = 0;
  u32 wary_epochs_ = 1;
  word last_chain_ = 0;      ///< a small epoch can only raise it
  double smaller_rate_ = 0;  ///< of the last epoch that raised the count
  u32 epochs_before_shrinking_ = 2;
  bool shrunk_ = false;  ///< since it last grew
  u32 roomy_epochs_ = 0;
  u32 entries_used_ = 0;
  u32 words_used_ = 0;
};

}  // namespace txlane::detail
