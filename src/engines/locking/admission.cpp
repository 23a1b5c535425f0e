#include "engines/locking/admission.hpp"

#include <algorithm>

namespace txlane::detail {
namespace {

constexpr double worthwhile_gain = 1.03;
constexpr double level_ground = 0.9;
constexpr double changed_workload = 1.5;
/// Where more lose, contention has set the width, and may pass as a container fills.
constexpr double contended_share = 1.0 / 32;
constexpr word trials_per_long_round = 32;
/// After most attempts have lost, searches come sooner at first: lanes that wait for each other do
/// not lose, and so do not show the contention passing.
constexpr word first_search_share = 2;

}  // namespace

u32 round_admission::lanes_at(u32 halvings) const {
  return std::max(limits_.fewest_lanes, limits_.most_lanes >> halvings);
}

u32 round_admission::halvings_to_run() const {
  if (phase_ == phase::trying_wider) return halvings_ - 1;
  return phase_ == phase::trying_narrower ? halvings_ + 1 + passed_ : halvings_;
}

u32 round_admission::inputs() const {
  // A round lasts as long as its longest attempt, which must not be most of a trial.
  const word usual = limits_.trial_nanoseconds;
  const word trial = latency_ > 5 * usual ? std::min(2 * latency_, 20 * usual) : usual;
  word time = phase_ == phase::settled ? std::max(usual * trials_per_long_round, 4 * trial) : trial;
  if (lost_share_ > contended_share || search_share_ < last_search_share)
    time = std::clamp(settled_for_, trial, time);
  // On as many inputs, twice the lanes would be closer together, and neighbours often conflict.
  if (lost_share_ > contended_share && phase_ == phase::trying_wider) time *= 2;
  // Lanes end at different times, so each needs a few inputs for the width to tell.
  return static_cast<u32>(
      std::clamp(attempt_rate_ * static_cast<double>(time), 4.0 * lanes(), 1e9));
}

void round_admission::observe(const round_report& report) {
  if (report.attempts < limits_.fewest_lanes) return;  // Any width would have run them all at once.
  const bool timed = 2 * report.nanoseconds >= limits_.trial_nanoseconds;
  const double attempt_rate =
      static_cast<double>(report.attempts) / static_cast<double>(report.nanoseconds + 1);
  // A short round's time is mostly the cost of starting.
  attempt_rate_ = timed ? attempt_rate : std::max(attempt_rate_, attempt_rate);
  if (report.attempts <= 4 * word{report.lanes}) latency_ = report.nanoseconds;
  if (3 * report.losses > 2 * report.attempts) return narrow(report);
  if (report.attempts < 2 * word{report.lanes}) return;
  if (!timed) {
    const bool calm = 16 * report.losses < report.attempts;
    if (calm && phase_ == phase::measuring && halvings_ > limits_.first_halvings) --halvings_;
    return;
  }

  // A kernel's first round also loads it.
  if (phase_ != phase::settled)
    searching_for_ += std::min(report.nanoseconds, 8 * limits_.trial_nanoseconds);
  const double rate = static_cast<double>(report.attempts - report.losses) /
                      static_cast<double>(report.nanoseconds);
  const double lost_share =
      static_cast<double>(report.losses) / static_cast<double>(report.attempts);
  if (phase_ == phase::settled) {
    watch(rate, lost_share, report.nanoseconds);
  } else if (phase_ == phase::measuring) {
    rate_ = rate;
    lost_share_ = lost_share;
    enter(phase::trying_wider);
  } else {
    judge_trial(rate, lost_share);
  }
}

/// The fewer finish, the further out the width is.
void round_admission::narrow(const round_report& report) {
  if (phase_ == phase::trying_wider) return judge_trial(0, 1);
  halvings_ = halvings_to_run();
  const word finished = report.attempts - report.losses;
  const word target =
      std::min<word>(report.lanes, report.attempts) / (16 * finished < report.attempts ? 8 : 2);
  while (lanes_at(halvings_) > std::max<word>(target, limits_.fewest_lanes)) ++halvings_;
  phase_ = phase::measuring;
  passed_ = 0;
  attempt_rate_ = 0;
  searching_for_ = 0;
  search_share_ = first_search_share;
}

/// Skips a trial that has no width to try.
void round_admission::enter(phase wanted) {
  if (wanted == phase::trying_wider && halvings_ == 0) wanted = phase::trying_narrower;
  if (wanted == phase::trying_narrower && lanes_at(halvings_) == limits_.fewest_lanes)
    wanted = phase::settled;
  phase_ = wanted;
  passed_ = 0;
  settled_for_ = 0;
}

/// After widening it tries narrower too, since the rate that it began from may have been a poor
/// one.
void round_admission::judge_trial(double rate, double lost_share) {
  const bool wider = phase_ == phase::trying_wider;
  const double favour =
      std::max(lost_share, lost_share_) < contended_share ? limits_.favour_wider : 1;
  if ((wider ? rate * favour : rate / favour) < rate_ * worthwhile_gain) {
    // Widths that all overfill the cache are equally slow, and a better one may lie beyond them.
    if (!wider && rate > rate_ * level_ground && !at_narrowest()) ++passed_;
    else enter(wider ? phase::trying_narrower : phase::settled);
    return;
  }
  halvings_ = halvings_to_run();
  rate_ = rate;
  lost_share_ = lost_share;
  enter(phase_);
}

void round_admission::watch(double rate, double lost_share, word nanoseconds) {
  if (settled_for_ == 0) rate_ = std::max(rate_, rate);  // long rounds are faster than trials
  settled_for_ += nanoseconds;
  const bool changed = rate > rate_ * changed_workload || rate * changed_workload < rate_;
  const bool calmer =
      halvings_ != 0 && lost_share_ > contended_share && 2 * lost_share < lost_share_;
  if (changed || calmer || settled_for_ > search_share_ * searching_for_) {
    phase_ = phase::measuring;
    searching_for_ = 0;
    search_share_ = std::min(2 * search_share_, last_search_share);
  }
}

}  // namespace txlane::detail
