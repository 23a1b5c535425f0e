#include "runtime/chooser.hpp"

#include <algorithm>
#include <utility>

namespace txlane::detail {
namespace {

/// The first ones of a stint load kernels, allocate, and find their size.
constexpr u32 warm_ups = 2;
/// The winner runs this many times as long as the loser's trial.
constexpr word stint_factor = 32;
/// A loser that is this many times slower is tried more seldom still.
constexpr double hopeless_factor = 64;

}  // namespace

void chooser::observe(word finished, word nanoseconds) {
  spent_ += nanoseconds;
  if (++observations_ <= warm_ups) return;
  finished_ += finished;
  timed_ += nanoseconds;
  if (timed_ < budget_) return;

  const double rate = static_cast<double>(finished_) / static_cast<double>(timed_);
  const word spent = std::exchange(spent_, 0);
  finished_ = timed_ = observations_ = 0;
  if (on_trial_ && rate > other_rate_) {
    budget_ = stint_factor * std::min(spent, other_time_);
  } else {
    plans_ = !plans_;
    const bool hopeless = rate * hopeless_factor < other_rate_;
    budget_ = on_trial_ ? stint_factor * spent * (hopeless ? 4 : 1) : trial_;
    other_rate_ = rate;
    other_time_ = spent;
  }
  on_trial_ = !on_trial_;
}

void rescue_record::note_epoch(word finished, word nanoseconds, double round_rate) {
  constexpr double rest_factor = 16;
  const auto took = static_cast<double>(nanoseconds);
  if (std::exchange(warm_, true) && round_rate * took > static_cast<double>(finished))
    rest_ = static_cast<word>(rest_factor * (took - (static_cast<double>(finished) / round_rate)));
}

}  // namespace txlane::detail
