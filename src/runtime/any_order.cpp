// The rule that picks an engine for a batch whose order is free.
//
// Inputs pass down five lists, and each that a kernel cannot serve moves on alone:
//   reads at rest -> short updates -> any transaction -> long ones -> those that only locking can
//   run
// The second and third run as rounds, or as epochs while contention makes those the faster. All
// transactions of an epoch have the same room, so the few that outgrow it get epochs of their own,
// or rounds.
#include <algorithm>
#include <bit>

#include "core/columns.hpp"
#include "runtime/engines.hpp"

namespace txlane::detail {
namespace {

enum stage : unsigned char { reads, short_updates, general, long_ones, locking_only, stages };

/// An epoch costs some tens of microseconds, whatever its size.
constexpr u32 smallest_epoch = 16;
constexpr u32 smallest_chosen_epoch = 1024;
/// Epochs are tried once contention has left rounds with no more than this share of the lanes or
/// many losses, and with fewer transactions a nanosecond than any epoch has been seen to reach.
constexpr u32 narrow_share = 8;
constexpr double best_epoch_rate = 0.5;
/// In nanoseconds. The cost of starting a round is a small part of it.
constexpr word long_round = 150'000;

/// An attempt holds an object for some time for each of its accesses. So rounds need no trial where
/// an epoch has run a chain faster. A trial would flatter them, since they put off the hot inputs.
bool outruns_rounds(stage one, const epoch_report& made, word nanoseconds) {
  const word least_holding_nanoseconds = one == short_updates ? 500 : 1250;
  return made.chained_accesses * least_holding_nanoseconds > nanoseconds;
}

class scheduler {
 public:
  scheduler(site& at, engine_state& engines, word origin, u32 count)
      : site_(&at),
        known_(&engines.experience_of(at)),
        forced_(engines.forced_epoch != 0),
        rounds_(at, engines.locking),
        epochs_(at, engines.planned, known_->sizing),
        long_epochs_(at, engines.planned, known_->long_sizing),
        updates_(known_->batches_without_short != 0 ? general : short_updates),
        first_(at.work->has_reads ? reads : updates_),
        lists_{worklist(no_ring_, origin, count, first_ == reads),
               worklist(engines.rings[0], origin, count, first_ == short_updates),
               worklist(engines.rings[1], origin, count, first_ == general),
               worklist(engines.rings[2], origin, count, false),
               worklist(engines.rings[3], origin, count, false)} {
    if (updates_ == general) --known_->batches_without_short;
  }

  /// A later list goes first when it is filling up.
  void run() {
    while (true) {
      stage next = stages;
      for (const stage one : {locking_only, long_ones, general, short_updates, reads}) {
        if (lists_.at(one).size() != 0) next = one;
        if (lists_.at(one).listed() >= worklist::high_water) break;
      }
      if (next == stages || leave_losers()) return;
      if (site_->work->between_launches) site_->work->between_launches();
      if (next == reads) run_reads();
      else run_updates(next);
      launched_.at(next) = true;
    }
  }

 private:
  /// What the last round of a list has shown.
  struct trouble {
    bool crowded = false;      ///< most lost, and narrowing will not help
    bool parallel = false;     ///< it finished more than a lone lane would have
    bool barren = false;       ///< a lone lane finished nothing, so users' threads are in its way
    bool only_losers = false;  ///< it took the whole list
    bool most_lost = false;
    double rate = 0;  ///< the transactions that it finished in a nanosecond
  };

  bool leave_losers() {
    if (site_->most_to_leave == 0) return false;
    word left = 0;
    for (u32 one = 0; one < stages; ++one) {
      const worklist& list = lists_.at(one);
      if (list.size() != list.listed() || (list.size() != 0 && !launched_.at(one))) return false;
      left += list.listed();
    }
    if (left > site_->most_to_leave) return false;
    // An epoch that was given up has left other marks.
    for (const worklist& list : lists_) site_->start_losing(list.front(list.size()));
    return true;
  }

  u32 room_after(stage one) const {
    u32 room = ~0U;
    for (u32 later = one + 1; later < stages; ++later)
      room = std::min(room, lists_.at(later).room());
    return room;
  }

  void run_reads() {
    selection inputs = lists_[reads].front(room_after(reads));
    const tally found = rounds_.run({.kind = round_kind::reads_at_rest}, inputs);
    rounds_.move(inputs, found, {setback::update}, lists_.at(updates_));
    rounds_.move(inputs, found, {setback::unfit}, lists_[locking_only]);
    lists_[reads].pop(inputs.count);
  }

  void run_updates(stage one) {
    const u32 left = lists_.at(one).size();
    const bool may_plan = one != locking_only && !std::exchange(disturbed_, false);
    if (one == long_ones) {
      if (may_plan && (forced_ || (left >= smallest_epoch && known_->long_engine.plans())))
        return run_long_epoch();
      return run_round(one, may_plan && left >= smallest_epoch);
    }
    // Those that have lost before would make a trial slow, and say little of the next batch.
    const bool put_off = known_->engine.on_trial() && troubles_.at(one).only_losers;
    const bool chosen = known_->engine.plans() && left >= smallest_chosen_epoch && !put_off;
    const bool rescue =
        troubles_.at(one).crowded && left >= smallest_epoch && known_->rescues.allowed();
    if (may_plan && (forced_ || (site_->on_gpu() && (chosen || rescue)))) run_epoch(one, chosen);
    else run_round(one, may_plan);
  }

  void run_long_epoch() {
    const word began = nanoseconds();
    const epoch_report made = long_epochs_.run_in_any_order(
        lists_[long_ones], lists_[locking_only], {.spreads = known_->order.spreads(), .rare = 64});
    disturbed_ = made.disturbed;
    const word took = nanoseconds() - began;
    if (outruns_rounds(long_ones, made, took)) known_->long_engine.begin_with(true);
    else if (!made.untypical) known_->long_engine.observe(made.finished, took);
  }

  void run_epoch(stage one, bool chosen) {
    const word began = nanoseconds();
    const u32 listed = lists_.at(one).listed();
    const epoch_report made = epochs_.run_in_any_order(
        lists_.at(one), lists_[long_ones], {.spreads = known_->order.spreads(), .rare = 8});
    disturbed_ = made.disturbed;
    const word took = nanoseconds() - began;
    if (made.untypical && !made.disturbed && made.finished == 0) return;
    trouble& last = troubles_.at(one);
    if (!chosen && !made.untypical) known_->rescues.note_epoch(made.finished, took, last.rate);
    last.crowded =
        last.crowded && made.crowded && made.finished > last.rate * static_cast<double>(took);
    if (!chosen || made.untypical) return;
    const bool beyond_rounds = outruns_rounds(one, made, took);
    const bool calm = made.chained_accesses == 0 && made.finished >= smallest_chosen_epoch;
    // Those that have lost before make longer chains than the batch as a whole.
    const bool typical = listed < std::max(smallest_chosen_epoch, made.finished / 8);
    if (!beyond_rounds && !calm) known_->engine.observe(made.finished, took);
    else if (typical || calm) known_->engine.begin_with(beyond_rounds);
  }

  void run_round(stage one, bool may_plan) {
    const word began = nanoseconds();
    worklist& list = lists_.at(one);
    trouble& last = troubles_.at(one);
    const round_kind kind = kind_for(one);
    round_admission& width = width_of(kind);
    const bool lone = (last.crowded && !last.parallel) || last.barren || width.lanes() == 1;
    const u32 wanted = inputs_for(width, lone);

    const causes moved_on =
        kind == round_kind::short_updates ? causes{setback::escalation} : causes({});
    const ring_tail tail = list.tail(site_->device, site_->queue);
    selection inputs = list.front(std::min(wanted, room_after(one)));
    if (!lone && known_->order.spreads()) spread(inputs);
    const u32 admitted = lanes_for(width, lone);
    const bool queues = last.only_losers && last.most_lost && kind == round_kind::general;
    const u32 lanes = queues ? rounds_.lanes_that_can_wait(admitted) : admitted;
    const tally found = rounds_.run({.kind = kind, .lanes = lanes, .irrevocable = last.barren},
                                    inputs, ~moved_on, tail);
    rounds_.move(inputs, found, moved_on, lists_[general]);
    list.pop(inputs.count);
    list.note_appended(found.gathered);

    const word moved = moved_on.in(found);
    const round_report report{.lanes = width.lanes(),
                              .attempts = inputs.count - moved,
                              .losses = found.gathered,
                              .nanoseconds = nanoseconds() - began};
    if (kind == round_kind::short_updates) note_escalations(report, moved);
    known_->rescues.note_round(report.nanoseconds);
    if (found.cramped != 0) {
      last = {};
      return;
    }
    // Those that have lost before are the most contended, and say little of the width for others.
    const bool tail_end =
        launched_.at(one) && 2 * inputs.listed > inputs.count && inputs.count < wanted;
    const word finished = report.attempts - report.losses;
    const bool few = tail_end || lanes != admitted || inputs.count < site_->device->processors();
    const double last_rate = last.rate;
    last = trouble_in(one, report, lone, few, width.at_narrowest());
    if (one == long_ones && may_plan) known_->long_engine.observe(finished, report.nanoseconds);
    if (one == long_ones) return;  // The width and the order are the others' to choose.
    if (!lone && !known_->order.observe(report)) {
      last = {};
      return;
    }
    if (tail_end || lanes != admitted || report.attempts == 0 || (lone && width.lanes() != 1))
      return;
    if (may_plan && !is_finding_width(last_rate, last.rate)) consider_epochs(report, width);
    width.observe(report);
  }

  trouble trouble_in(stage one, const round_report& report, bool lone, bool few,
                     bool narrowest) const {
    const word finished = report.attempts - report.losses;
    const bool most_lost = report.losses > finished;
    // Rounds of long transactions cost little to start, so they may lose more.
    const bool lasted = site_->on_gpu() && report.nanoseconds > long_round && finished > 1;
    // Losses call for an epoch only if that can take more than the round has finished.
    const bool lossy = (lasted ? 8 * finished < report.attempts : most_lost) &&
                       finished < (one == long_ones ? 2 : known_->sizing.count());
    return {.crowded = !lone && ((lossy && few) || (narrowest && finished == 0)),
            .parallel = lasted || (site_->on_gpu() && finished > 16),
            .barren = lone && report.attempts != 0 && finished == 0,
            .only_losers = lists_.at(one).size() == report.losses,
            .most_lost = most_lost,
            .rate = static_cast<double>(finished) / static_cast<double>(report.nanoseconds + 1)};
  }

  static bool is_finding_width(double rate_before, double rate) {
    return rate_before != 0 && rate > 1.25 * rate_before;
  }

  u32 inputs_for(const round_admission& width, bool lone) const {
    constexpr u32 lone_stretch = 64;
    const u32 wanted = lone && width.lanes() != 1 ? lone_stretch : width.inputs();
    if (!known_->order.on_trial()) return wanted;
    return std::min(wanted, std::max(4096U, 16 * width.lanes()));
  }

  round_kind kind_for(stage one) const {
    // Only the general attempt can be irrevocable.
    return one == short_updates && updates_ == short_updates && !troubles_.at(one).barren
               ? round_kind::short_updates
               : round_kind::general;
  }

  /// As `round_orders::lanes`.
  static u32 lanes_for(const round_admission& width, bool lone) {
    if (lone) return 1;
    return width.lanes() == width.most_lanes() ? 0 : width.lanes();
  }

  void consider_epochs(const round_report& report, const round_admission& width) {
    const word finished = report.attempts - report.losses;
    const bool hindered =
        report.lanes * narrow_share <= width.most_lanes() || 4 * report.losses > report.attempts;
    const bool slow =
        static_cast<double>(finished) < best_epoch_rate * static_cast<double>(report.nanoseconds);
    if (site_->on_gpu() && hindered && slow && !known_->engine.plans())
      known_->engine.observe(finished, report.nanoseconds);
  }

  /// Where most outgrow the short kernel, trying it first would only cost time. A loser may have
  /// been about to outgrow it, so losers count for little.
  void note_escalations(const round_report& report, word moved) {
    fitted_short_ += report.attempts - report.losses;
    lost_short_ += report.losses;
    outgrew_short_ += moved;
    if (outgrew_short_ < 16 || outgrew_short_ <= fitted_short_ + (lost_short_ / 8)) return;
    updates_ = general;
    known_->batches_without_short = experience::batches_between_trials;
    lists_[general].take_fresh(lists_[short_updates]);
  }

  round_admission& width_of(round_kind kind) {
    std::optional<round_admission>& width = known_->widths.at(kind == round_kind::general ? 1 : 0);
    if (width) return *width;
    const u32 processors = site_->device->processors();
    const u32 most = std::bit_ceil(rounds_.resident_lanes(kind) / processors) * processors;
    const double favour = kind == round_kind::general ? 1.12 : 1;
    // A GPU's memory system is full with a part of its threads. A trial is some ten times the cost
    // of starting a round.
    return width.emplace(site_->on_gpu()
                             ? round_admission::limits{most, processors, 2, 200'000, favour}
                             : round_admission::limits{most, 1, 0, 2'000'000});
  }

  site* site_;
  experience* known_;
  bool forced_;
  round_driver rounds_;
  epoch_driver epochs_;
  epoch_driver long_epochs_;
  stage updates_;  ///< where they begin
  stage first_;
  buffer no_ring_;
  std::array<worklist, stages> lists_;
  std::array<trouble, stages> troubles_{};
  std::array<bool, stages> launched_{};
  bool disturbed_ = false;
  word fitted_short_ = 0;
  word lost_short_ = 0;
  word outgrew_short_ = 0;
};

}  // namespace

void run_in_any_order(site& at, engine_state& engines) {
  constexpr word most = word{1} << 31U;
  for (word first = 0; first < at.work->count; first += most)
    scheduler(at, engines, first, static_cast<u32>(std::min<word>(most, at.work->count - first)))
        .run();
}

}  // namespace txlane::detail
