// Whether a program's inputs run in their own order, or with neighbours kept apart.
//
// Neighbours in a mesh, or ascending keys, conflict with each other. But spread inputs cost a GPU
// scattered loads, so where many attempts lose, the other way gets a short trial now and then.
#pragma once

#include "engines/locking/admission.hpp"

namespace txlane::detail {

class spreading {
 public:
  bool spreads() const { return chosen_ != on_trial_; }
  bool on_trial() const { return on_trial_; }

  /// Of a round that ran as spreads() said. False if it should not change the next one's width.
  bool observe(const round_report& report) {
    constexpr word fewest_attempts = 256;
    constexpr u32 rounds_between_trials = 32;
    if (report.attempts < fewest_attempts || report.lanes == 1) return true;
    const double finished =
        1 - (static_cast<double>(report.losses) / static_cast<double>(report.attempts));
    if (!on_trial_) {
      const bool sudden = !chosen_ && 1.5 * finished < finished_;
      finished_ = finished;
      rest_ = sudden || rest_ == 0 ? 0 : rest_ - 1;
      if (chosen_ && !paid_ && finished > 0.6) rest_ = 0;
      on_trial_ = rest_ == 0 && (chosen_ || finished < 0.75);
      return !on_trial_;
    }
    const bool tried = spreads();
    const double apart = tried ? finished : finished_;
    const double together = tried ? finished_ : finished;
    // Where most lose either way, the scattered loads cost nothing that counts.
    paid_ = apart > 1.1 * together;
    chosen_ = paid_ || together < 1.0 / 3;
    on_trial_ = false;
    rest_ = rounds_between_trials;
    return chosen_ == tried;
  }

 private:
  bool chosen_ = false;
  bool paid_ = false;  ///< in the last trial
  bool on_trial_ = false;
  u32 rest_ = 0;
  double finished_ = 0;  ///< the share of the last round's attempts
};

}  // namespace txlane::detail
