#include "runtime/rounds.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cluster/statistics_writer.hpp"

namespace txlane::detail {
namespace {

/// Windows are tried once contention has left rounds with less than this share of the lanes.
constexpr u32 narrow_share = 16;
/// A window costs some tens of microseconds to link, whatever its size.
constexpr u32 smallest_window = 1024;
constexpr u32 first_window = 1U << 14U;
constexpr word window_nanoseconds = 2'000'000;

}  // namespace

round_runner::round_runner(const core::turn& turn, const batch& work, const void* inputs,
                           const outputs& out)
    : turn_(&turn),
      work_(&work),
      inputs_(inputs),
      // Short bodies fill a GPU's memory system with a fraction of its threads. A trial is some
      // twenty times the cost of starting a round.
      tuning_(
          turn.device()->kind() == device::gpu
              ? tuning{.first_halvings = 2, .trial_nanoseconds = 200'000, .largest_chunk = 8}
              : tuning{.first_halvings = 0, .trial_nanoseconds = 2'000'000, .largest_chunk = 256}),
      window_size_(first_window) {
  plan_.out = out;
  plan_.counts = turn.rounds().counts.data<tally>();
  round_state& state = turn.rounds();
  if (std::exchange(state.unsettled, true)) {
    turn.device()->copy(&state.last_counts, plan_.counts, sizeof(tally), turn.queue());
    state.retries = {};
  }
}

void round_runner::run() {
  if (turn_->shared()) run_until(work_->count, nullptr, false);
  else if (work_->sort == nullptr) run_until(work_->count, work_->lean, work_->has_updates);
  else run_kinds_apart();
}

/// A lone lane defers only the task that it holds, and the next round takes that first.
void round_runner::run_serially(word first, word end) {
  serial_ = true;
  plan_.first_input = first;
  run_until(end, turn_->shared() ? nullptr : work_->lean, false);
}

statistics round_runner::finish() {
  stats_.commits = work_->count - stats_.cancels - stats_.failures;
  stats_.lanes.local = work_->count;
  turn_->rounds().unsettled = false;
  return stats_;
}

/// Reads that meet no update need no log, and a warp's lanes then all run one body.
void round_runner::run_kinds_apart() {
  if (work_->count == 0 || work_->count > ~u32{0}) return run_until(work_->count, nullptr, false);
  backend& device = *turn_->device();
  const buffer memory(turn_->device(), work_->count + 2, sizeof(u32), turn_->queue());
  const word shares = (work_->count + sorting::share - 1) / sorting::share;
  const word lanes = device.kind() == device::gpu
                         ? (shares + warp::most_lanes - 1) / warp::most_lanes * warp::most_lanes
                         : 1;
  const sorting lists{.count = static_cast<u32>(work_->count),
                      .lanes = static_cast<u32>(lanes),
                      .listed = memory.data<u32>() + 2,
                      .totals = memory.data<word>()};
  device.zero(lists.totals, sizeof(word), turn_->queue());
  work_->sort(device, turn_->queue(), lists, inputs_, work_->program);
  word totals = 0;
  device.copy(&totals, lists.totals, sizeof totals, turn_->queue());
  const auto reads = static_cast<u32>(totals);
  if (reads + (totals >> 32U) != work_->count) return run_until(work_->count, nullptr, false);
  plan_.listed = lists.listed;
  run_until(reads, work_->lean_reads, false);
  run_until(work_->count, work_->lean, true);
}

void round_runner::run_until(word end, const kernel* lean, bool updates) {
  end_ = end;
  if (lean != nullptr) run_with(*lean, updates);
  run_with(*work_->general, false);
}

/// Runs rounds until the batch is done or, if the kernel is lean, outgrown.
void round_runner::run_with(const kernel& form, bool may_use_windows) {
  if (remaining() == 0) return;
  const bool lean = &form != work_->general;
  const word escalations = stats_.aborts_for(abort_reason::escalation);
  experience& known = experience_of(form);
  chooser& way = turn_->rounds().way_for(*work_, false);
  known.width.begin_batch();
  plan_.home = turn_->home(!lean);
  // A stale read has no place in a serial order, and a strict one keeps its promise too.
  plan_.lag = work_->options.stale_reads && !work_->options.ordered ? plan_.home.stale_lag : 0;
  plan_.as_elder = false;
  make_room_to_defer(serial_ ? 1 : known.width.most_lanes());
  while (remaining() != 0 && !known.outgrown) {
    const bool worthwhile = way.windows() && remaining() >= smallest_window;
    if (may_use_windows && (worthwhile || turn_->forced_window() != 0)) {
      may_use_windows = run_window(way);
      continue;
    }
    const round_report report =
        run_round(form, serial_ ? pace{.slice = 32 * tuning_.trial_nanoseconds}
                                : known.width.next(remaining()));
    known.outgrown = lean && stats_.aborts_for(abort_reason::escalation) != escalations;
    if (!serial_) known.width.observe(report);
    const bool contended = report.lanes * narrow_share < known.width.most_lanes();
    if (may_use_windows && contended && remaining() >= smallest_window)
      way.observe(report.finished, report.nanoseconds);
    // What a lone lane cannot finish, users' threads are keeping from it.
    plan_.as_elder = report.lanes == 1 && report.finished == 0;
  }
}

experience& round_runner::experience_of(const kernel& form) const {
  auto& kernels = turn_->rounds().kernels;
  if (const auto found = kernels.find(&form); found != kernels.end()) return found->second;
  const throttle width(form.resident_lanes(*turn_->device()), tuning_.first_halvings,
                       tuning_.trial_nanoseconds);
  return kernels.emplace(&form, experience{.width = width}).first->second;
}

round_report round_runner::run_round(const kernel& form, pace chosen) {
  round_state& state = turn_->rounds();
  if (plan_.as_elder) chosen.lanes = 1;
  plan_.positions = remaining();
  plan_.claimed_before = state.last_counts.claimed;
  plan_.slice = chosen.slice;
  plan_.warp_lanes =
      experience_of(form).width.warp_lanes(chosen.lanes, turn_->device()->processors());
  // Large chunks spare the shared counter; small ones even out the lanes' shares.
  plan_.chunk = static_cast<u32>(std::clamp<word>(plan_.positions / (word{8} * chosen.lanes), 1,
                                                  serial_ ? 1 : tuning_.largest_chunk));

  const word began = nanoseconds();
  form.launch(*turn_->device(), turn_->queue(), chosen.lanes, plan_, inputs_, work_->program);
  tally after{};
  turn_->device()->copy(&after, plan_.counts, sizeof after, turn_->queue());
  const word took = nanoseconds() - began;

  const tally before = std::exchange(state.last_counts, after);
  note_taken(std::min(after.claimed - before.claimed, plan_.positions));
  plan_.retry_count += after.deferred - before.deferred;
  const word aborts_before = stats_.aborts;
  statistics_writer::add(stats_, before, after);
  return {.lanes = chosen.lanes,
          .finished = plan_.positions - remaining(),
          .aborts = stats_.aborts - aborts_before,
          .nanoseconds = took,
          .cut_off = after.cut_offs != before.cut_offs};
}

/// With any order allowed, one flow is enough: what strays waits for the next window, whose first
/// transaction never does. False if some transaction does not suit windows.
bool round_runner::run_window(chooser& way) {
  const word began = nanoseconds();
  windows& next =
      windows_ ? *windows_ : windows_.emplace(turn_->for_windows(*work_, inputs_, plan_.out));
  const auto count = static_cast<u32>(std::min<word>({window_size_, next.capacity(), remaining()}));
  make_room_to_defer(count);
  next.discover(plan_, count);
  note_taken(count);
  next.flow();
  next.commit(count, stats_);
  next.hand_back(plan_);
  const window_tally& found = next.findings();
  plan_.retry_count += found.unsettled;

  const word took = nanoseconds() - began;
  way.observe(count - found.unsettled, took);
  if (8 * found.unsettled > count) window_size_ = std::max(smallest_window, count / 2);
  else if (took < window_nanoseconds) window_size_ = std::max(window_size_, 2 * count);
  return found.stubborn == 0 && 2 * found.outgrown < found.unsettled + 1;
}

void round_runner::note_taken(word positions) {
  const word retried = std::min(positions, plan_.retry_count);
  plan_.first_input += positions - retried;
  plan_.retry_count -= retried;
}

/// Deferred tasks run before new ones, so there are never more than the lanes can hold: the queue
/// grows with the lanes, not with the batch.
void round_runner::make_room_to_defer(u32 lanes) {
  queue_storage& retries = turn_->rounds().retries;
  const word most =
      std::min(remaining(), plan_.retry_count + (word{lanes} * (tuning_.largest_chunk + 1)));
  if (retries.capacity() < most) {
    queue_storage larger(turn_->device(), std::bit_ceil(most), sizeof(word), turn_->queue());
    if (plan_.retry_count != 0) {
      const buffer moving(turn_->device(), plan_.retry_count, sizeof(word), turn_->queue());
      larger.fill(moving.data(), retries.drain(moving.data(), plan_.retry_count, turn_->queue()),
                  turn_->queue());
    }
    retries = std::move(larger);
  }
  plan_.retries = queue_ref<word>(retries.view());
}

}  // namespace txlane::detail
