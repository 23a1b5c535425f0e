// Admission control for rounds: how many lanes run at once, and how many inputs a round takes.
//
// Too few lanes leave the device idle. Too many make each other lose, or push each other's objects
// out of the cache between taking and releasing them. The best width depends on the body and the
// data, so it is searched for: short rounds try half and twice the width, and long rounds run the
// winner. While most attempts lose, it narrows with no trial.
#pragma once

#include <txlane/platform/config.hpp>

namespace txlane::detail {

struct round_report {
  u32 lanes = 1;
  word attempts = 0;
  word losses = 0;
  word nanoseconds = 0;
};

class round_admission {
 public:
  struct limits {
    u32 most_lanes = 1;
    u32 fewest_lanes = 1;
    u32 first_halvings = 0;
    word trial_nanoseconds = 0;
    /// While few attempts lose, a narrower width has to be this many times faster. Long attempts
    /// make a short trial of a wide one look slow.
    double favour_wider = 1;
  };

  explicit round_admission(limits given) : limits_(given), halvings_(given.first_halvings) {}

  u32 most_lanes() const { return limits_.most_lanes; }
  u32 lanes() const { return lanes_at(halvings_to_run()); }
  bool at_narrowest() const { return lanes() == limits_.fewest_lanes; }
  /// The inputs for the next round.
  u32 inputs() const;

  void observe(const round_report& report);

 private:
  enum class phase : unsigned char { measuring, trying_wider, trying_narrower, settled };

  static constexpr word last_search_share = 64;

  u32 lanes_at(u32 halvings) const;
  u32 halvings_to_run() const;
  void narrow(const round_report& report);
  void enter(phase wanted);
  void judge_trial(double rate, double lost_share);
  void watch(double rate, double lost_share, word nanoseconds);

  limits limits_;
  u32 halvings_;

  phase phase_ = phase::measuring;
  u32 passed_ = 0;   ///< narrower widths that this search has found no better and hardly worse
  double rate_ = 0;  ///< transactions a nanosecond at `halvings_`
  double lost_share_ = 0;    ///< of its attempts
  double attempt_rate_ = 0;  ///< of the last round
  word latency_ = 0;         ///< of the last round with the fewest inputs
  word searching_for_ = 0;
  word settled_for_ = 0;
  /// A search is repeated once the winner has run this many times as long.
  word search_share_ = last_search_share;
};

}  // namespace txlane::detail
