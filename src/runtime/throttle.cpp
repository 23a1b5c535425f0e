#include "runtime/throttle.hpp"

#include <algorithm>
#include <bit>

#include <txlane/platform/warp.hpp>

namespace txlane::detail {
namespace {

constexpr double worthwhile_gain = 1.03;
constexpr double changed_workload = 1.5;
constexpr word trials_per_long_round = 32;
/// A search is repeated once it would take no more than this share of the time.
constexpr word search_share = 64;

/// Hardly anything finishes: the width is far out, and a search by halves would take too long.
bool jammed(const round_report& report) {
  return report.cut_off || report.finished == 0 || report.aborts > 32 * report.finished;
}

}  // namespace

throttle::throttle(u32 most_lanes, u32 halvings, word trial)
    : most_lanes_(most_lanes), ceiling_(most_lanes), halvings_(halvings), trial_(trial) {}

u32 throttle::lanes_at(u32 halvings) const { return std::max(1U, most_lanes_ >> halvings); }

u32 throttle::warp_lanes(u32 lanes, u32 multiprocessors) const {
  // A warp that is not full is a block of its own, and a multiprocessor holds only so many.
  constexpr u32 most_blocks = 32;
  const u32 warps = std::clamp(most_lanes_ / warp::most_lanes, 1U, most_blocks * multiprocessors);
  const u32 each = std::bit_ceil((lanes + warps - 1) / warps);
  return each < warp::most_lanes ? each : 0;
}

u32 throttle::halvings_to_run() const {
  if (phase_ == phase::trying_wider) return halvings_ - 1;
  return phase_ == phase::trying_narrower ? halvings_ + 1 : halvings_;
}

pace throttle::next(word remaining) const {
  const u32 lanes = std::min(lanes_at(halvings_to_run()), ceiling_);
  const bool known_good =
      phase_ == phase::settled && lanes <= remaining && lanes == lanes_at(halvings_);
  return {.lanes = static_cast<u32>(std::min<word>(lanes, remaining)),
          .slice = known_good ? trials_per_long_round * trial_ : trial_};
}

void throttle::observe(const round_report& report) {
  if (report.lanes < lanes_at(halvings_to_run())) {
    // Too little was left to fill the width, so the round says nothing about it.
    const bool lossy =
        report.cut_off || report.finished == 0 || report.aborts > 4 * report.finished;
    ceiling_ = lossy ? std::max(1U, report.lanes / 4) : 2 * report.lanes;
    return;
  }
  if (phase_ != phase::settled) searching_for_ += report.nanoseconds;
  if (jammed(report)) {
    if (phase_ == phase::trying_wider) {
      judge_trial(0);
      return;
    }
    halvings_ = halvings_to_run();
    for (int i = 0; i < 3 && lanes_at(halvings_) > 1; ++i) ++halvings_;
    phase_ = phase::measuring;
    return;
  }
  if (report.nanoseconds < trial_ / 2) return;  // mostly the cost of starting

  const double rate =
      static_cast<double>(report.finished) / static_cast<double>(report.nanoseconds);
  if (phase_ == phase::settled) {
    watch(rate, report.nanoseconds);
  } else if (phase_ == phase::measuring) {
    rate_ = rate;
    widened_ = false;
    enter(phase::trying_wider);
  } else {
    judge_trial(rate);
  }
}

/// Skips a trial that has no width to try.
void throttle::enter(phase wanted) {
  if (wanted == phase::trying_wider && halvings_ == 0) wanted = phase::trying_narrower;
  if (wanted == phase::trying_narrower && (widened_ || lanes_at(halvings_) == 1))
    wanted = phase::settled;
  phase_ = wanted;
  settled_for_ = 0;
}

void throttle::judge_trial(double rate) {
  const bool wider = phase_ == phase::trying_wider;
  if (rate < rate_ * worthwhile_gain) {
    enter(wider ? phase::trying_narrower : phase::settled);
    return;
  }
  halvings_ = halvings_to_run();
  rate_ = rate;
  widened_ = wider;
  enter(phase_);
}

void throttle::watch(double rate, word nanoseconds) {
  if (settled_for_ == 0) rate_ = std::max(rate_, rate);  // long rounds are faster than trials
  settled_for_ += nanoseconds;
  const bool changed = rate > rate_ * changed_workload || rate * changed_workload < rate_;
  if (changed || settled_for_ > search_share * searching_for_) {
    phase_ = phase::measuring;
    searching_for_ = 0;
  }
}

}  // namespace txlane::detail
