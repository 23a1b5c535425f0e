// Runs a batch on a cluster, as passes of steps. All processes step together, and decide alike.
//
// Invariant: a pass ends only when nothing is unsettled on any rank. So between passes no object is
// owned, no message is in flight, and every input has ended or waits on its submitter.
#include <algorithm>
#include <bit>
#include <utility>

#include "cluster/agreement.hpp"
#include "cluster/cluster.hpp"
#include "cluster/pacer.hpp"
#include "cluster/spread_array.hpp"
#include "runtime/statistics_writer.hpp"

namespace txlane::detail {
namespace {

using report_words = std::array<word, sizeof(step_report) / sizeof(word)>;

/// A GPU's lane runs this many in some tens of milliseconds.
constexpr u32 longest_chain = 1U << 14U;
/// Long logs mean few slots, so they are given up after this many steps without need.
constexpr word steps_before_shortening = 64;

}  // namespace

class cluster::batch_run {
 public:
  batch_run(cluster& owner, const batch& work, stream callers)
      : owner_(&owner), work_(&work), callers_(callers) {
    owner.first_device().wait(callers);
    arrays_ = owner.hold_arrays(callers);
  }

  statistics run(const void* inputs, const outputs& out) {
    habits& known = owner_->habits_[work_->across_ranks];
    word objects = 0;
    for (const std::shared_ptr<spread_array>& array : arrays_) objects += array->size();
    const word first_pace =
        known.pace != 0 ? known.pace : std::min<word>(objects / 128 / ranks(), ~0U);
    const word own_ranks = link().own_ranks().count;
    const std::vector<word> most =
        agree(link(), collective::batch,
              {{"a batch's input size", work_->input_size},
               {"a batch's result size", work_->result_size},
               {"whether a batch has reads", static_cast<word>(work_->has_reads)},
               {"std::nothrow", static_cast<word>(!work_->options.throws)},
               {"txlane::stale", static_cast<word>(work_->options.stale_reads)},
               {"txlane::with_order", static_cast<word>(work_->options.ordered)}},
              {(work_->count + own_ranks - 1) / own_ranks, first_pace, known.wanted.entries,
               known.wanted.width});
    if (most[0] == 0) return {};
    wanted_ = {.entries = static_cast<u32>(most[2]), .width = static_cast<u32>(most[3])};
    begin(most[0], inputs, out);

    pacer pace(static_cast<u32>(most[1]), limits_.most_pace);
    bool needed_long_logs = false;
    do {
      const u32 entries = wanted_.entries;
      if (pace.wants_turns()) take_turns(pace);
      else run_side_by_side(pace);
      needed_long_logs = wanted_.entries > entries || std::exchange(long_logs_, 0) != 0;
    } while (last_.waiting != 0);
    if (!needed_long_logs) shorten_logs();
    known = {.wanted = wanted_, .pace = pace.sustained()};
    return end();
  }

  void refresh() {
    word widest = 1;
    word largest = 1;
    for (const std::shared_ptr<spread_array>& array : arrays_) {
      widest = std::max<word>(widest, array->words());
      largest = std::max<word>(largest, array->size() / ranks());
    }
    const std::vector<word> most = agree(link(), collective::refresh, {}, {widest, largest});
    if (!owner_->limits_.replicated) return;
    wanted_.width = static_cast<u32>(most[0]);
    begin(most[1], nullptr, {});
    // The outbox has room for every object that a step looks at.
    const u32 room = begin_pass(false).rows[static_cast<size_t>(mail::refresh)].capacity;
    for (crew& one : owner_->crews_) one.restart_sweeps();
    do {
      run_step({.sweep = room, .sweep_once = true});
    } while (last_.waiting != 0 || last_.unsettled != 0);
    end();
  }

 private:
  transport& link() const { return owner_->link(); }
  u32 ranks() const { return owner_->layout_.ranks; }

  void begin(word most_inputs, const void* inputs, const outputs& out) {
    limits_ = owner_->limits_;
    limits_.most_pace =
        static_cast<u32>(std::min<word>(limits_.device_pace, std::bit_ceil(most_inputs)));
    limits_.input_size = work_->input_size;
    limits_.result_size = work_->result_size;
    limits_.ordered = work_->options.ordered;
    together(link(), [&] {
      owner_->for_each_crew(callers_, [&](crew& one, stream /*on*/) {
        one.begin_batch(*work_, inputs, out, limits_, link().own_ranks(),
                        &one != owner_->crews_.data());
      });
    });
  }

  statistics end() {
    owner_->for_each_crew(callers_, [](crew& one, stream /*on*/) { one.end_batch(); });
    statistics_writer::add(stats_, own_.counts);
    stats_.commits = work_->count - stats_.cancels - stats_.failures;
    return stats_;
  }

  const pass_layout& begin_pass(bool solo) {
    pass_ = lay_out_pass(limits_, wanted_, solo);
    outgrown_ = false;
    together(link(), [&] {
      owner_->for_each_crew(callers_, [&](crew& one, stream /*on*/) { one.begin_pass(pass_); });
    });
    return pass_;
  }

  void run_side_by_side(pacer& pace) {
    pace.limit(begin_pass(false).most_pace);
    bool starting = true;
    word steps_without_need = 0;
    do {
      const bool spare_link =
          starting && !link().congested() && (steps_ == 0 || last_.waiting != 0);
      run_step({.pace = starting ? pace.pace() : 0,
                .sweep = spare_link ? 64 + (pace.pace() / 64) : 0,
                .turn = turn_});
      const word losses =
          last_[counter::conflicts] + last_[counter::invalidations] + last_[counter::stalls];
      const word decided = last_[counter::decided_in_slots];
      // Inputs that end as probes never lose. They count only where no others show how it goes.
      pace.observe_step(decided + losses != 0 ? decided : last_.finished(), losses,
                        starting && last_.waiting != 0);

      if (last_[counter::long_logs] != 0 || last_.retries != 0) steps_without_need = 0;
      else if (last_.finished() != 0) ++steps_without_need;
      const bool too_long = wanted_.entries > slot_shape::shortest_log &&
                            steps_without_need > steps_before_shortening;
      if (starting && too_long) shorten_logs();
      starting = starting && !too_long && !outgrown_ && !pace.wants_turns();
    } while (last_.unsettled != 0 || (starting && last_.waiting != 0));
  }

  /// A chain's commits would show to replicas all at once, so with replicas it has only one input.
  void take_turns(pacer& pace) {
    begin_pass(true);
    while (pace.wants_turns() && last_.waiting != 0 && !outgrown_) {
      turn_ = static_cast<u32>((turn_ + 1 + ranks() - last_.nearness) % ranks());
      const word first_step = steps_;
      word decided = 0;
      do {
        const u32 chain = limits_.replicated ? 1 : longest_chain;
        run_step({.turn = turn_, .chain = steps_ == first_step ? chain : 0});
        decided += last_.finished();
      } while (last_.unsettled != 0);
      pace.observe_turn(decided, steps_ - first_step);
    }
  }

  void shorten_logs() {
    wanted_.entries = std::max(slot_shape::shortest_log, wanted_.entries / slot_shape::log_factor);
  }

  void run_step(const orders& told) {
    owner_->broken_ = true;
    // What was kept comes first, so that it gets slots before what is newer.
    std::vector<parcel> arrived = std::exchange(kept_, {});
    const word kept = arrived.size();
    std::ranges::move(link().arrivals(step_time_ / 2), std::back_inserter(arrived));
    const word received = arrived.size() - kept;
    const word began = nanoseconds();
    owner_->for_each_crew(callers_,
                          [&](crew& one, stream /*on*/) { one.start_step(told, steps_, arrived); });
    step_report mine;
    std::vector<parcel> parcels;
    owner_->for_each_crew(
        callers_, [&](crew& one, stream /*on*/) { mine.add(one.finish_step(told, parcels)); });
    arrived.clear();
    step_time_ = nanoseconds() - began;
    ++steps_;

    const auto for_sender =
        std::ranges::partition(parcels, [](const parcel& one) { return one.from != one.to; });
    std::ranges::move(for_sender, std::back_inserter(kept_));
    parcels.erase(for_sender.begin(), for_sender.end());
    for (const parcel& sent : parcels) count_traffic(sent);
    own_.add(mine);
    // One process's balance may be negative. The sum over all is the parcels in flight.
    parcel_balance_ += parcels.size() - received;
    mine.unsettled += parcel_balance_;
    note_reports(link().exchange(std::move(parcels), std::bit_cast<report_words>(mine),
                                 owner_->crews_.front().device()));
  }

  void count_traffic(const parcel& sent) {
    size_t words = 0;
    for (size_t row = 0; row < addressed_kinds; ++row) {
      stats_.messages += sent.messages.at(row).size() / pass_.rows.at(row).words;
      words += sent.messages.at(row).size();
    }
    stats_.bytes += words * sizeof(word);
    stats_.refresh_bytes += sent.bytes() - (words * sizeof(word));
  }

  void note_reports(const std::vector<word>& all) {
    last_ = {};
    for (size_t at = 0; at < all.size(); at += std::tuple_size_v<report_words>) {
      report_words one{};
      std::copy_n(&all[at], one.size(), one.begin());
      last_.add(std::bit_cast<step_report>(one));
    }
    owner_->broken_ = last_.unsettled != 0;
    long_logs_ += last_[counter::long_logs];
    if (last_[counter::outgrown] != 0)
      wanted_.entries = pass_.shape.entries * slot_shape::log_factor;
    wanted_.width = std::max(wanted_.width, static_cast<u32>(last_[counter::widest]));
    outgrown_ = outgrown_ || last_[counter::outgrown] != 0 || last_[counter::widest] != 0;
  }

  cluster* owner_;
  const batch* work_;
  stream callers_;
  std::vector<std::shared_ptr<spread_array>> arrays_;
  batch_limits limits_;
  needs wanted_;
  pass_layout pass_;
  bool outgrown_ = false;  ///< some transaction did not fit this pass
  word long_logs_ = 0;
  u32 turn_ = 0;

  word steps_ = 0;
  word step_time_ = 0;
  std::vector<parcel> kept_;  ///< what ranks have sent to themselves
  word parcel_balance_ = 0;
  step_report last_;  ///< of all ranks, in the last step
  step_report own_;   ///< of this process's ranks, in all steps
  statistics stats_;
};

statistics cluster::run(const batch& work, const void* inputs, const outputs& out, stream callers) {
  return batch_run(*this, work, callers).run(inputs, out);
}

void cluster::refresh(stream callers) {
  const batch nothing;
  batch_run(*this, nothing, callers).refresh();
}

}  // namespace txlane::detail
