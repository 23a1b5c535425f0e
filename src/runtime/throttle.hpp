// Chooses how many lanes run at once.
//
// Too few leave the device idle. Too many make each other abort, or push each other's objects out
// of the cache between taking and releasing them. The best width depends on the body and the data,
// so it is searched for: short rounds try half and twice the width, and long rounds run the winner.
#pragma once

#include <txlane/platform/config.hpp>

namespace txlane::detail {

struct pace {
  u32 lanes = 1;
  word slice = 0;  ///< nanoseconds
};

struct round_report {
  u32 lanes = 1;
  word finished = 0;
  word aborts = 0;
  word nanoseconds = 0;
  bool cut_off = false;  ///< some dead attempt had to be stopped, which is very slow
};

class throttle {
 public:
  /// The search starts at `most_lanes` halved `halvings` times. A trial round lasts `trial` ns.
  throttle(u32 most_lanes, u32 halvings, word trial);

  u32 most_lanes() const { return most_lanes_; }

  /// How many lanes of each warp a GPU's round uses, or 0 for all. Lanes of one warp that take
  /// different paths take turns, and keep their objects meanwhile. So a narrow round spreads over
  /// all the warps that fit.
  u32 warp_lanes(u32 lanes, u32 multiprocessors) const;

  /// What the end of the last batch needed says nothing about this one.
  void begin_batch() { ceiling_ = most_lanes_; }
  pace next(word remaining) const;
  void observe(const round_report& report);

 private:
  enum class phase : unsigned char { measuring, trying_wider, trying_narrower, settled };

  u32 lanes_at(u32 halvings) const;
  u32 halvings_to_run() const;
  void enter(phase wanted);
  void judge_trial(double rate);
  void watch(double rate, word nanoseconds);

  u32 most_lanes_;
  u32 ceiling_;
  u32 halvings_;
  word trial_;

  phase phase_ = phase::measuring;
  bool widened_ = false;
  double rate_ = 0;  ///< transactions a nanosecond at `halvings_`
  word searching_for_ = 0;
  word settled_for_ = 0;
};

}  // namespace txlane::detail
