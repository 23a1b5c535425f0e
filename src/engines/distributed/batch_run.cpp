// Runs a batch on a cluster, as passes of steps. All processes step together, and decide alike.
//
// Invariant: a pass ends only when nothing is unsettled on any rank. So between passes no object is
// owned, no message is in flight, and every input has ended or waits on its submitter.
#include <algorithm>
#include <bit>
#include <exception>
#include <utility>

#include "engines/distributed/admission.hpp"
#include "engines/distributed/spread_array.hpp"
#include "engines/distributed/superstep_driver.hpp"
#include "transport/agreement.hpp"

namespace txlane::detail {
namespace {

/// A GPU's lane runs this many in some tens of milliseconds.
constexpr u32 longest_chain = 1U << 14U;
/// Long access sets mean few slots, so they are given up after this many steps without need.
constexpr word steps_before_shortening = 64;
constexpr word steps_between_reviews = 32;
constexpr word fewest_leftovers = 1024;
/// At this part of its full pace, most of a GPU's lanes have nothing to do.
constexpr u32 idle_share = 128;

/// A snapshot takes a sweep of the arrays, which costs as much as one strict read for this many
/// objects. So it waits until reads have spent that.
constexpr word objects_for_a_strict_read = 64;
constexpr word objects_swept_for_nothing = word{1} << 16U;
constexpr word most_snapshots_in_a_batch = 8;

}  // namespace

class cluster::batch_run {
 public:
  batch_run(cluster& owner, const batch& work, stream callers)
      : owner_(&owner), work_(&work), callers_(callers), ranks_(owner, callers) {
    owner.first_device().wait(callers);
    arrays_ = owner.hold_arrays(callers);
    for (const std::shared_ptr<spread_array>& array : arrays_) {
      objects_ += array->size();
      widest_ = std::max<word>(widest_, array->words());
    }
    const split even{.size = work.count, .ranks = static_cast<u32>(link().own_ranks().count)};
    for (u32 rank = 0; rank < even.ranks; ++rank) blocks_.push_back(even.of(rank));
  }

  statistics run(const columns& data, leftovers* left, std::vector<extent> blocks) {
    left_ = left;
    if (!blocks.empty()) blocks_ = std::move(blocks);
    habits& known = owner_->habits_of(*work_);
    const word first_pace =
        known.pace != 0 ? known.pace : std::min<word>(objects_ / 128 / ranks(), ~0U);
    const std::vector<word> most =
        agree_on_batch(link(), *work_,
                       {std::ranges::max(blocks_, {}, &extent::count).count, first_pace,
                        known.wanted.entries, known.wanted.width, objects_, widest_});
    if (most[0] == 0) return {};
    wanted_ = {.entries = static_cast<u32>(most[2]), .width = static_cast<u32>(most[3])};
    objects_ = most[4];
    widest_ = most[5];
    const bool snapshots = takes_snapshots(most[0] * ranks());
    begin(most[0], data, snapshots);

    step_admission pace(static_cast<u32>(most[1]), limits_.most_pace,
                        limits_.on_gpu ? limits_.device_pace / idle_share : 0);
    const bool strict_reads = !limits_.stale || !owner_->allows_staleness_;
    if (snapshots) run_on_snapshots(most[0] * ranks(), pace);
    else if (work_->has_reads && work_->has_updates && strict_reads) run_reads_first(pace);
    else run_slice({}, pace);
    if (!needed_long_sets_) shorten_sets();
    known.wanted = wanted_;
    known.pace = pace.sustained();
    return end();
  }

  void refresh() {
    const std::vector<word> most = agree(link(), collective::refresh, {}, {objects_, widest_});
    objects_ = most[0];
    widest_ = most[1];
    owner_->policy_.resume_all();
    if (!owner_->lagging_ && !owner_->policy_.pending()) return;
    begin(1, {}, false);
    follow_policy();
    catch_up();
    end();
  }

 private:
  transport& link() const { return owner_->link(); }
  u32 ranks() const { return owner_->layout_.ranks; }
  const step_report& last() const { return ranks_.last(); }

  bool takes_snapshots(word inputs) const {
    const batch_options& how = work_->options;
    if (!how.snapshot_reads || how.ordered || !owner_->limits_.replicated) return false;
    owner_->reads_without_snapshot_ += inputs;
    return (!owner_->lagging_ && !work_->has_updates) ||
           objects_ <= objects_swept_for_nothing +
                           (owner_->reads_without_snapshot_ * objects_for_a_strict_read);
  }

  void begin(word most_inputs, const columns& data, bool snapshots) {
    const batch_options& how = work_->options;
    limits_ = owner_->limits_;
    limits_.most_pace =
        static_cast<u32>(std::min<word>(limits_.device_pace, std::bit_ceil(most_inputs)));
    limits_.input_size = work_->input_size;
    limits_.result_size = work_->result_size;
    limits_.ordered = how.needs_places();
    limits_.stale = snapshots || (how.stale_reads && !how.ordered);
    together(link(), [&] {
      owner_->for_each_device(callers_, [&](device_ranks& one, stream /*on*/) {
        const std::span<const extent> own = std::span(blocks_).subspan(
            one.ranks().first - link().own_ranks().first, one.ranks().count);
        one.begin_batch(*work_, data, limits_, own, &one != owner_->devices_.data());
      });
    });
  }

  statistics end() {
    owner_->for_each_device(callers_, [](device_ranks& one, stream /*on*/) { one.end_batch(); });
    statistics stats = ranks_.totals();
    stats.commits = work_->count - stats.cancels - stats.failures;
    stats.engines.distributed =
        stats.lanes.local + stats.lanes.forward + stats.lanes.slow + stats.lanes.replica;
    return stats;
  }

  /// While no update runs, whatever a read finds at the homes is of one state.
  void run_reads_first(step_admission& pace) {
    step_admission reads(limits_.most_pace, limits_.most_pace);
    run_slice({.only = kinds::reads}, reads);
    run_slice({.only = kinds::updates}, pace);
  }

  /// So is what it finds in replicas that lack nothing.
  void run_on_snapshots(word inputs, step_admission& pace) {
    if (!work_->has_updates) {
      catch_up();
      return run_slice({}, pace);
    }
    const auto slices = static_cast<u32>(
        std::clamp<word>(inputs / ((2 * objects_) + 1), 1, most_snapshots_in_a_batch));
    step_admission reads(limits_.most_pace, limits_.most_pace);
    for (u32 number = 0; number < slices; ++number) {
      run_slice({.number = number, .of = slices, .only = kinds::updates}, pace);
      catch_up();
      run_slice({.number = number, .of = slices, .only = kinds::reads}, reads);
    }
  }

  void run_slice(slice some, step_admission& pace) {
    for (device_ranks& one : owner_->devices_) one.begin_slice(some);
    do {
      follow_policy();
      owner_->lagging_ = owner_->lagging_ ||
                         (limits_.replicated && work_->has_updates && some.only != kinds::reads);
      const u32 entries = wanted_.entries;
      if (pace.wants_turns()) take_turns(pace);
      else run_side_by_side(pace);
      if (last().interrupted != 0) throw_interruption();
      needed_long_sets_ = wanted_.entries > entries || std::exchange(long_sets_, 0) != 0;
      if (cramped_ != 0) make_room(std::exchange(cramped_, 0));
    } while (last().waiting != 0);
  }

  void throw_interruption() const {
    together(link(), [&] {
      if (interruption_) std::rethrow_exception(interruption_);
    });
  }

  void make_room(u32 anchor) {
    owner_->directory_->make_room(reinterpret_cast<word>(object_key::address_of_array(anchor)));
    arrays_.clear();
    together(link(), [&] { arrays_ = owner_->hold_arrays(callers_); });
  }

  /// Once an array has resumed, no transaction may run until its replicas have caught up.
  void follow_policy() {
    if (owner_->policy_.pending()) {
      if (owner_->policy_.apply()) owner_->overdue_ = owner_->lagging_ = true;
      owner_->retable();
      together(link(), [&] { owner_->hold_arrays(callers_); });
    }
    // Nothing that serves an epoch reads stale.
    if (owner_->overdue_ && !work_->serves_epoch) catch_up();
  }

  /// Sends the replicas all that they lack, except those of suspended arrays.
  void catch_up() {
    owner_->reads_without_snapshot_ = 0;
    if (!owner_->lagging_) return;
    ranks_.begin_pass(lay_out_refresh(limits_, wanted_, objects_, static_cast<u32>(widest_)));
    // The outbox has room for every object that a step looks at.
    const u32 room = ranks_.pass().rows[static_cast<size_t>(mail::refresh)].capacity;
    for (device_ranks& one : owner_->devices_) one.restart_sweeps();
    do {
      ranks_.step({.sweep = room, .sweep_once = true, .turn = turn_});
    } while (last().unswept != 0 || last().unsettled != 0);
    owner_->overdue_ = owner_->lagging_ = false;
  }

  void begin_pass(bool solo) {
    outgrown_ = false;
    ranks_.begin_pass(lay_out_pass(limits_, wanted_, solo));
  }

  void run_side_by_side(step_admission& pace) {
    begin_pass(false);
    pace.limit(ranks_.pass().most_pace);
    bool starting = true;
    word steps_without_need = 0;
    do {
      const bool spare_link =
          starting && !link().congested() && (ranks_.steps() == 0 || last().waiting != 0);
      run_step({.pace = starting ? pace.pace() : 0,
                .sweep = spare_link ? 64 + (pace.pace() / 64) : 0,
                .turn = turn_});
      const word losses =
          last()[counter::conflicts] + last()[counter::invalidations] + last()[counter::stalls];
      const word decided = last()[counter::decided_in_slots];
      // Inputs that end as routing runs never lose. They count only where no others show how it
      // goes.
      pace.observe_step(
          decided + losses != 0 ? decided : last().finished() + last()[counter::skipped], losses,
          starting && last().waiting != 0);

      leave_inputs_if_crowded(pace);

      if (last()[counter::long_sets] != 0 || last().retries != 0) steps_without_need = 0;
      else if (last().finished() != 0) ++steps_without_need;
      const bool too_long = wanted_.entries > slot_shape::fewest_entries &&
                            steps_without_need > steps_before_shortening;
      if (starting && too_long) shorten_sets();
      starting = starting && !too_long && !must_end_pass() && !pace.wants_turns() &&
                 !owner_->policy_.pending();
    } while (last().unsettled != 0 || (starting && last().waiting != 0));
  }

  /// Epochs finish more in a step's time than this pace, however hot their objects are.
  void leave_inputs_if_crowded(const step_admission& pace) {
    const word enough = limits_.on_gpu ? 1024 : 32;
    const bool lean = wanted_.entries == slot_shape::fewest_entries && wanted_.width == 1;
    if (left_ == nullptr || left_->any || !lean || !pace.held_back() ||
        word{pace.pace()} * ranks() >= enough || last().waiting < fewest_leftovers)
      return;
    left_->any = true;
    for (device_ranks& one : owner_->devices_) one.leave_fresh_inputs(left_->inputs);
  }

  /// A chain's commits would show to replicas all at once, so with replicas it has only one input.
  void take_turns(step_admission& pace) {
    begin_pass(true);
    do {
      turn_ = static_cast<u32>((turn_ + 1 + ranks() - last().nearness) % ranks());
      const word first_step = ranks_.steps();
      word decided = 0;
      do {
        const u32 chain = limits_.replicated ? 1 : longest_chain;
        run_step({.turn = turn_, .chain = ranks_.steps() == first_step ? chain : 0});
        decided += last().finished();
      } while (last().unsettled != 0);
      pace.observe_turn(decided, ranks_.steps() - first_step);
    } while (pace.wants_turns() && last().waiting != 0 && !must_end_pass());
  }

  bool must_end_pass() const { return outgrown_ || last().interrupted != 0; }

  void shorten_sets() {
    wanted_.entries = std::max(slot_shape::fewest_entries, wanted_.entries / slot_shape::growth);
  }

  void run_step(orders told) {
    try {
      if (work_->between_launches && !interruption_) work_->between_launches();
    } catch (const std::exception&) {
      interruption_ = std::current_exception();  // What is under way must end first.
    }
    told.interrupted = interruption_ != nullptr;
    ranks_.step(told);
    if (const auto array = static_cast<u32>(last()[counter::blamed]); array != 0)
      owner_->conflicts_.add(reinterpret_cast<word>(object_key::address_of_array(array)),
                             last()[counter::conflicts]);
    long_sets_ += last()[counter::long_sets];
    if (work_->collapses_versions && last()[counter::unsent] != 0) owner_->overdue_ = true;
    if (last()[counter::outgrown] != 0)
      wanted_.entries = ranks_.pass().shape.entries * slot_shape::growth;
    wanted_.width = std::max(wanted_.width, static_cast<u32>(last()[counter::widest]));
    cramped_ = std::max(cramped_, static_cast<u32>(last()[counter::cramped]));
    outgrown_ = outgrown_ || last()[counter::outgrown] != 0 || last()[counter::widest] != 0 ||
                cramped_ != 0;
    if (limits_.replicated && ++owner_->steps_taken_ % steps_between_reviews == 0)
      owner_->review_replicas(callers_);
  }

  cluster* owner_;
  const batch* work_;
  stream callers_;
  leftovers* left_ = nullptr;
  std::vector<extent> blocks_;
  superstep_driver ranks_;
  std::vector<std::shared_ptr<spread_array>> arrays_;
  word objects_ = 0;
  word widest_ = 1;
  batch_limits limits_;
  needs wanted_;
  bool outgrown_ = false;  ///< some transaction did not fit this pass
  u32 cramped_ = 0;        ///< the anchor of a container that has to grow after it
  word long_sets_ = 0;
  bool needed_long_sets_ = false;
  u32 turn_ = 0;
  std::exception_ptr interruption_;
};

std::vector<word> agree_on_batch(transport& link, const batch& work,
                                 std::initializer_list<word> offers) {
  return agree(link, collective::batch,
               {{"a batch's input size", work.input_size},
                {"a batch's result size", work.result_size},
                {"whether a batch has reads", static_cast<word>(work.has_reads)},
                {"whether a batch has updates", static_cast<word>(work.has_updates)},
                {"std::nothrow", static_cast<word>(!work.options.throws)},
                {"txlane::in_order", static_cast<word>(work.options.input_order)},
                {"txlane::repeatable", static_cast<word>(work.options.permuted)},
                {"txlane::stale", static_cast<word>(work.options.stale_reads)},
                {"txlane::snapshot", static_cast<word>(work.options.snapshot_reads)},
                {"txlane::with_order", static_cast<word>(work.options.ordered)}},
               offers);
}

statistics cluster::run(const batch& work, const columns& data, stream callers, leftovers* left,
                        std::vector<extent> blocks) {
  return batch_run(*this, work, callers).run(data, left, std::move(blocks));
}

void cluster::refresh(stream callers) {
  const batch nothing;
  batch_run(*this, nothing, callers).refresh();
}

}  // namespace txlane::detail
