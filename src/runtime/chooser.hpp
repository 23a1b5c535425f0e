// Chooses between the locking engine and the planned one by timing both.
//
// Which is faster depends on the body and the data, and these change. So the slower way gets a
// short trial now and then.
#pragma once

#include <txlane/platform/config.hpp>

namespace txlane::detail {

class chooser {
 public:
  /// A trial lasts at least `trial` ns.
  chooser(bool plans_first, word trial) : plans_(plans_first), trial_(trial), budget_(trial) {}

  bool plans() const { return plans_; }
  bool on_trial() const { return on_trial_; }
  /// Of one round or epoch, run the way that was chosen.
  void observe(word finished, word nanoseconds);
  /// For when the better way is known without a trial.
  void begin_with(bool plans) { *this = {plans, trial_}; }

 private:
  bool plans_;
  bool on_trial_ = false;
  word trial_;
  word budget_;
  double other_rate_ = 0;
  word other_time_ = 0;

  // Of this stint.
  u32 observations_ = 0;
  word finished_ = 0;
  word timed_ = 0;
  word spent_ = 0;
};

/// Whether an epoch may take over the few inputs that keep losing in rounds. After one that was
/// slower than the rounds, they first run for several times as long as it has wasted.
class rescue_record {
 public:
  bool allowed() const { return rest_ == 0; }
  /// `round_rate` is in transactions a nanosecond.
  void note_epoch(word finished, word nanoseconds, double round_rate);
  void note_round(word nanoseconds) { rest_ -= smaller(rest_, nanoseconds); }

 private:
  bool warm_ = false;  ///< the first epoch loads kernels and allocates
  word rest_ = 0;
};

}  // namespace txlane::detail
