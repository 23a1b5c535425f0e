#include <vector>

#include <txlane/engines/locking/tries.hpp>
#include <txlane/platform/launch.hpp>

#include "core/columns.hpp"
#include "engines/locking/queued_rounds.hpp"

namespace txlane::detail {
namespace {

/// Up to this many, each transaction gets a warp, and a GPU holds about all of those at once.
constexpr u32 most_in_one_launch = 4096;

/// Even one by one, this many short transactions should end before a display's watchdog would come.
constexpr u32 most_in_a_last_launch = 1U << 17U;

/// To other batches a replay is a user's thread.
struct pass_gate {
  gate* users;
  batch_signals* signals;
  queued_counts* to_clear;  ///< null on the way out

  TXLANE_FN void operator()(u32 /*lane*/) const {
    if (to_clear != nullptr) *to_clear = {};
    if (to_clear != nullptr) users->enter();
    else users->leave();
    signals->counted = 1;
  }
};

struct close_batch {
  columns data;
  closing close;
  const tally* counts;
  u32 count;
  u32 lanes;
  u32 short_rounds;

  TXLANE_FN void operator()(u32 lane) const {
    if (lane == 0) {
      close.signals->counted = 1;
      const word escalations = counts->lost[static_cast<u32>(setback::escalation)];
      if (short_rounds != 0 && 2 * escalations > word{count} * short_rounds)
        close.signals->outgrew = 1;
    }
    if (counts->failures == 0) return;
    for (u32 input = lane; input < count; input += lanes) {
      const verdict ended = data.statuses[input];
      if (ended.failed()) close.note_failure(data.results, input, ended);
    }
  }
};

/// A round that is left nothing to do costs a few microseconds, so only a large batch repeats any.
std::vector<round_kind> rounds_before_last(const batch& work, const queued_orders& told) {
  std::vector<round_kind> kinds;
  if (queued_orders::list_items(work) == 0) return kinds;
  const bool large = work.count > 1U << 16U;
  const bool at_rest = work.has_reads && !told.replayed;
  if (at_rest) kinds.push_back(round_kind::reads_at_rest);
  if (at_rest && !work.has_updates) return kinds;
  const bool tries_short = work.has_updates && !told.skips_short;
  kinds.insert(kinds.end(), large ? 3 : 1,
               tries_short ? round_kind::short_updates : round_kind::general);
  if (large && tries_short) kinds.insert(kinds.end(), 2, round_kind::general);
  return kinds;
}

/// A launch has lanes for its own positions alone, since no group has fewer than `tries::fewest`.
void start_last_round(const round_driver& rounds, round plan, u32 most_in_a_launch) {
  last_round_orders& last = plan.last;
  for (; last.first < plan.inputs.count; last.first += most_in_a_launch) {
    const u32 count = std::min(most_in_a_launch, plan.inputs.count - last.first);
    const u32 with_a_warp = last.in_order ? count : std::min(count, most_in_one_launch);
    last.lanes = std::max(warp::most_lanes * with_a_warp, tries::fewest * count);
    last.lanes += (0 - last.lanes) % warp::most_lanes;
    rounds.start({}, plan);
  }
}

void start_rounds(site& at, locking_memory& memory, const queued_orders& told) {
  const batch& work = *at.work;
  const auto count = static_cast<u32>(work.count);
  const bool in_order = work.keeps_order();
  const std::vector<round_kind> kinds = rounds_before_last(work, told);
  const round_driver rounds(at, memory);
  tally* counts = &told.counts->all;
  selection inputs{.count = count};
  if (in_order ? work.options.permuted : told.spreads) spread(inputs);
  const word* size = nullptr;
  const auto plan_for = [&](round_kind kind) {
    round plan = rounds.plan_for({.kind = kind}, inputs, counts);
    plan.size_on_device = size;
    plan.may_grow = false;
    return plan;
  };

  for (size_t i = 0; i < kinds.size(); ++i) {
    rounds.start({.kind = kinds[i]}, plan_for(kinds[i]));
    const ring_tail losers{
        .items = told.lists + (i % 2 * count), .mask = ~0U, .appended = &told.counts->losers[i]};
    at.start_census(inputs, counts, any_cause, losers, size);
    inputs = {.ring = losers.items, .ring_mask = losers.mask, .listed = count, .count = count};
    size = losers.appended;
    if (!at.on_gpu()) counts->claimed = 0;
  }

  round last = plan_for(round_kind::general);
  last.shared = true;  // so that its attempts give way to the irrevocable one
  last.irrevocable = in_order;
  last.last = {.in_order = in_order, .closes = kinds.empty(), .close = told.close};
  start_last_round(rounds, last, at.on_gpu() ? most_in_a_last_launch : count);

  if (!kinds.empty()) {
    const u32 lanes = at.on_gpu() ? 128 * at.device->processors() : 1;
    const auto short_rounds = std::ranges::count(kinds, round_kind::short_updates);
    launch(*at.device, at.queue, lanes,
           close_batch{at.data, told.close, counts, count, lanes, static_cast<u32>(short_rounds)});
  }
}

}  // namespace

size_t queued_orders::list_items(const batch& work) {
  return work.count > most_in_one_launch && !work.keeps_order() ? 2 * work.count : 0;
}

void queue_rounds(site& at, locking_memory& memory, const queued_orders& told) {
  gate* users = &at.home.shared->users;
  if (told.replayed)
    launch(*at.device, at.queue, 1, pass_gate{users, told.close.signals, told.counts});
  if (at.work->count != 0) start_rounds(at, memory, told);
  if (told.replayed) launch(*at.device, at.queue, 1, pass_gate{users, told.close.signals, nullptr});
}

}  // namespace txlane::detail
