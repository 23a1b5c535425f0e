// What the host knows of one rank between steps, and the work that it lists for the next.
#pragma once

#include <deque>
#include <utility>
#include <vector>

#include <txlane/engines/distributed/step.hpp>

#include "transport/transport.hpp"

namespace txlane::detail {

/// What every rank is told to do in a step.
struct orders {
  u32 pace = 0;
  u32 sweep = 0;             ///< how many objects to look over for changes
  bool sweep_once = false;   ///< it does not start again after the last array
  u32 turn = 0;              ///< the rank whose turn it is, or last was
  u32 chain = 0;             ///< unless 0, that rank begins a chain of up to this many inputs
  bool interrupted = false;  ///< this process wants the batch to stop
};

/// One of several equal parts of each rank's inputs.
struct slice {
  u32 number = 0;
  u32 of = 1;
  kinds only = kinds::all;
};

/// Sums over all ranks after a step. It travels as words.
struct step_report {
  std::array<word, counters> counts{};
  word waiting = 0;      ///< inputs yet to start
  word unswept = 0;      ///< ranks that have yet to sweep their arrays once
  word retries = 0;      ///< those of the inputs that have started before
  word unsettled = 0;    ///< inputs under way, busy slots, and refreshes and parcels in flight
  word interrupted = 0;  ///< ranks that want the batch to stop
  // The next is a maximum, as are the counters `widest`, `blamed` and `cramped`.
  /// How soon after `turn` comes a rank with inputs waiting, from 1 to the ranks.
  word nearness = 0;

  word operator[](counter which) const { return counts.at(static_cast<size_t>(which)); }
  word finished() const {
    return std::accumulate(counts.begin(), counts.begin() + route_count, word{0});
  }
  void add(const step_report& other);
};

enum class phase : unsigned char { receiving, serving, running, sending };
inline constexpr size_t phases = 4;
using work_by_phase = std::array<std::vector<segment>, phases>;

class rank_state {
 public:
  rank_state(u32 local, u32 rank, const grouping& cluster);

  void begin_batch(extent inputs);
  void begin_slice(slice some);
  extent take_fresh_inputs() { return std::exchange(fresh_, {}); }
  bool has_retries() const { return retries_ != 0; }
  void restart_sweep() { sweep_key_ = 0; }

  /// Lists the work that a parcel brings.
  void take(const parcel& arrived, const step& plan, work_by_phase& work);
  /// Lists the rest of its work, after all its parcels. `parts` is its row of the table.
  void plan_step(const orders& told, const step& plan, std::span<const part> parts,
                 work_by_phase& work);

  /// Adds what it must send to `parcels`, given its outboxes' tails. `blank` says where they lie.
  void post(const step& plan, const u32* tails, const parcel& blank, std::vector<parcel>& parcels);
  step_report report(const orders& told, const step& plan, const u32* counts);

 private:
  struct refresh {
    std::span<const word> messages;
    std::shared_ptr<void> keep;
  };

  void add(work_by_phase& work, phase when, segment some) const;
  void adopt(segment forwards, const step& plan, work_by_phase& work);
  void settle(const step& plan, bool any_eager, work_by_phase& work);
  void sweep(const orders& told, const step& plan, std::span<const part> parts,
             work_by_phase& work);
  offer next_inputs(word most) const;
  void note_started(u32 count);

  u32 local_;
  u32 rank_;
  grouping cluster_;

  extent inputs_;
  extent fresh_;
  word retries_ = 0;
  word under_way_ = 0;
  u32 chain_left_ = 0;

  u32 used_slots_ = 0;  ///< all from here on are free, and not in the list
  u32 listed_ = 0;
  u32 adopted_ = 0;  ///< in this step

  std::deque<refresh> unacknowledged_;
  std::vector<refresh> settling_;    ///< kept until this step has read them
  std::vector<u32> acknowledged_;    ///< by rank, how many of `unacknowledged_`
  std::vector<u32> to_acknowledge_;  ///< by rank
  word sweep_key_ = 0;
  bool swept_ = false;
};

}  // namespace txlane::detail
