// Runs tasks generation by generation, until none is left.
//
// Unordered tasks on one rank run in stretches while those get on, and as batches where they are
// very many. All others run as batches in which every task ends.
#include <chrono>

#include <txlane/runtime/until_empty.hpp>

#include "core/statistics_writer.hpp"
#include "engines/distributed/cluster.hpp"
#include "platform/first_exception.hpp"
#include "platform/traced.hpp"
#include "runtime/batch.hpp"
#include "runtime/core.hpp"
#include "runtime/tasks/spill.hpp"
#include "runtime/tasks/stretch.hpp"
#include "runtime/tasks/task_list.hpp"
#include "transport/agreement.hpp"

namespace txlane::detail {
namespace {

constexpr u32 most_batches_for_a_hot_list = 64;
/// While tasks keep losing, a batch comes after this many stretches, so that none starves.
constexpr u32 most_lossy_stretches = 16;

/// A window is as wide as costs the device little more time than a few tasks would. In order, it
/// may not depend on the device.
window_sizes window_for(const site& at, const batch_options& how) {
  if (how.input_order) return {.widest = 4096, .narrowest = 128};
  const word processors = at.device->processors();
  if (at.on_gpu()) return {.widest = 2048 * processors, .narrowest = 128 * processors};
  return {.widest = 512 * processors, .narrowest = 32};
}

/// It bounds the results' memory, and is part of the order of `repeatable`.
word largest_task_batch(const site& at) {
  return word{1} << (at.on_gpu() || at.work->options.input_order ? 20U : 16U);
}

task_layout layout_of(const task_job& job) {
  return {.entry_words = static_cast<u32>(job.entry_size / sizeof(word)),
          .header_words = static_cast<u32>(job.entry_alignment / sizeof(word)),
          .room = static_cast<u32>((job.seeds.result_size - job.entry_alignment) / job.entry_size)};
}

class task_runner {
 public:
  task_runner(const core::turn& turn, const task_job& job)
      : turn_(&turn),
        ranks_(turn.ranks()),
        job_(&job),
        layout_(layout_of(job)),
        work_(job.seeds),
        at_(turn.site_for(work_)),
        mover_(at_, layout_),
        list_(at_, layout_, mover_, window_for(at_, work_.options)),
        stretches_(at_, turn.engines(), layout_),
        generation_(at_, job.entry_size),
        oversized_(at_, job.entry_size) {
    work_.counting.reset();
    if (ranks_ != nullptr) work_.between_launches = nullptr;
    work_.input_size = job.entry_size;
  }

  work_outcome run() {
    try {
      on_every_rank([&] { mover_.add_seeds(job_->seeds, list_.near()); });
      while (step()) {
      }
    } catch (...) {
      at_.device->wait(at_.queue);  // Unwinding frees the piles, which may still be being copied.
      throw;
    }
    done_.stats.most_conflicts = turn_->arrays().most_conflicts(at_.conflicts.take());
    on_every_rank([&] {
      if (work_.options.throws && done_.stats.failures != 0)
        throw_failure("a task", done_.first_failure, done_.stats, first_thrown_);
    });
    return done_;
  }

 private:
  void on_every_rank(const std::function<void()>& step) const {
    turn_->on_every_rank(step, collective::batch);
  }

  /// Returns false when no process has a task. Oversized tasks go first, one process's at a time.
  bool step() {
    bool busy = true;
    on_every_rank([&] {
      if (job_->seeds.between_launches) job_->seeds.between_launches();
      if (oversized_.empty() && begun_ == generation_.size()) busy = list_.settle();
    });
    word spill = spill_entries_;
    bool own_spill = true;
    if (ranks_ != nullptr) {
      constexpr u32 size_bits = 44;
      const word bid = spill == 0 ? 0 : spill | (ranks_->link().own_ranks().first << size_bits);
      const std::vector<word> all =
          agree(ranks_->link(), collective::batch, {}, {bid, busy ? word{1} : 0});
      own_spill = all[0] == bid;
      spill = all[0] % (word{1} << size_bits);
      busy = all[1] != 0;
    }
    if (spill != 0) run_oversized(spill, own_spill);
    else if (busy && suits_stretch()) run_stretch();
    else if (busy) run_part_of_generation();
    return busy;
  }

  /// Whether a task that loses may wait for the next generation.
  bool may_put_off() const {
    return ranks_ == nullptr && !work_.options.input_order && turn_->engines().forced_epoch == 0 &&
           batches_due_ == 0;
  }

  bool suits_stretch() {
    return may_put_off() && begun_ == generation_.size() &&
           list_.near().size() <= stretches_.capacity();
  }

  void run_stretch() {
    first_exception caught;
    begin_launches(caught);
    const stretch_report made = stretches_.run(list_.open_ends(oversized_), list_.allowed());
    turn_->engines().tickets = at_.data.first_ticket;
    const word finished = made.attempts - made.unfinished;
    account(finished, made.sent, made.failure, caught.thrown);
    note_generations(made.generations);

    const bool stuck = finished == 0 && stalled_;
    stalled_ = finished == 0;
    const bool hot = stuck || made.losses > 4 * finished;
    lossy_stretches_ = made.unfinished != 0 ? lossy_stretches_ + 1 : 0;
    hot_batches_ = hot ? std::clamp(2 * hot_batches_, 1U, most_batches_for_a_hot_list) : 0;
    batches_due_ = hot_batches_;
    if (!hot && lossy_stretches_ % most_lossy_stretches == most_lossy_stretches - 1)
      batches_due_ = 1;
  }

  void run_part_of_generation() {
    if (begun_ == generation_.size()) {
      std::swap(generation_, list_.near());
      list_.near().clear();
      begun_ = 0;
      note_generations(1);
      puts_off_ = may_put_off() && ++hasty_generations_ % most_lossy_stretches != 0;
      if (batches_due_ != 0) --batches_due_;
    }
    const word count = std::min(largest_task_batch(at_), generation_.size() - begun_);
    at_.most_to_leave = puts_off_ ? count / 4 : 0;
    run_as_batch(generation_.entry(begun_), count, nullptr);
    at_.most_to_leave = 0;
    begun_ += count;
  }

  void run_oversized(word entries, bool own) {
    transport* link = ranks_ != nullptr ? &ranks_->link() : nullptr;
    std::unique_ptr<spill_memory> memory;
    on_every_rank([&] { memory = std::make_unique<spill_memory>(at_, link, layout_, entries); });
    *job_->spill = memory->area();
    const pile tasks = own ? oversized_.take() : pile(at_, job_->entry_size);
    if (own) spill_entries_ = 0;
    run_as_batch(tasks.entry(0), tasks.size(), memory.get());
    *job_->spill = {};
  }

  void run_as_batch(const word* entries, word count, const spill_memory* spill) {
    tried_tasks tried{.layout = layout_, .entries = entries};
    first_exception caught;
    begin_launches(caught);
    on_every_rank([&] {
      at_.data.statuses = statuses_.at_least<status>(at_, count);
      at_.data.results = results_.at_least<word>(at_, count * layout_.result_words());
      if (!work_.options.permuted || count == 0) return;
      word* permuted = permuted_.at_least<word>(at_, count * layout_.entry_words);
      start_permuting(*at_.device, at_.queue, {permuted, count, job_->entry_size}, entries, false);
      tried.entries = permuted;
      tried.place_of = permutation::of(count).inverse();
    });
    work_.count = count;
    work_.inputs = at_.data.inputs = tried.entries;
    tried.statuses = at_.data.statuses;
    tried.results = static_cast<const word*>(at_.data.results);
    tried.spill = static_cast<const word*>(job_->spill->entries);
    turn_->engines().tickets += count;
    run_engines(at_, turn_->engines(), ranks_);

    if (spill != nullptr) spill->bring_home(tried, count);
    on_every_rank([&] {
      const shares sent =
          mover_.gather(tried, static_cast<u32>(count), list_.open_ends(oversized_));
      const bool first = at_.stats.failures != 0 && done_.stats.failures == 0;
      const word ended = ranks_ != nullptr ? count : at_.stats.lanes.local;
      account(ended, sent, first ? failure_among(count) : status::committed, caught.thrown);
    });
  }

  status failure_among(word count) const {
    std::vector<status> all(count);
    at_.device->copy(all.data(), at_.data.statuses, count, at_.queue);
    return *std::ranges::find_if(all, [](status ending) { return verdict(ending).failed(); });
  }

  void begin_launches(first_exception& caught) {
    at_.stats = {};
    at_.data.thrown = &caught;
    at_.data.first_ticket = turn_->engines().tickets;
  }

  void account(word finished, const shares& sent, status failure, std::exception_ptr thrown) {
    at_.stats.commits = finished - at_.stats.cancels - at_.stats.failures;
    statistics_writer::take_back_cancels(at_.stats, sent.oversized);
    statistics_writer::add_all(done_.stats, at_.stats);
    spill_entries_ += sent.spill;
    if (done_.first_failure != status::committed) return;
    done_.first_failure = failure;
    if (failure == status::threw) first_thrown_ = std::move(thrown);
  }

  void note_generations(word count) {
    done_.generations += count;
    list_.note_generations(count);
  }

  const core::turn* turn_;
  cluster* ranks_;
  const task_job* job_;
  task_layout layout_;
  batch work_;
  site at_;
  task_mover mover_;
  task_list list_;
  stretch_driver stretches_;

  pile generation_;  ///< one that runs as batches
  word begun_ = 0;   ///< how many of it have run
  pile oversized_;
  word spill_entries_ = 0;  ///< that those need
  scratch permuted_;
  scratch statuses_;
  scratch results_;

  u32 batches_due_ = 0;  ///< generations before the next stretch
  u32 hot_batches_ = 0;
  u32 hasty_generations_ = 0;
  bool puts_off_ = false;  ///< this generation's batches leave their last losers to the next
  u32 lossy_stretches_ = 0;
  bool stalled_ = false;
  work_outcome done_;
  std::exception_ptr first_thrown_;
};

}  // namespace

work_outcome run_until_empty(core& owner, const task_job& job) {
  const traced call("runtime::until_empty");
  const auto began = std::chrono::steady_clock::now();
  const core::turn turn(owner, job.seeds.options.callers_stream);
  turn.report_abandoned();
  work_outcome done = task_runner(turn, job).run();
  done.stats.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return done;
}

}  // namespace txlane::detail
