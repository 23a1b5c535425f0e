#include "engines/planned/epochs.hpp"

#include <algorithm>
#include <bit>

#include <txlane/engines/planned/relay.hpp>
#include <txlane/engines/planned/workspace.hpp>

#include "core/columns.hpp"
#include "core/statistics_writer.hpp"

namespace txlane::detail {
namespace {

constexpr causes outgrown{setback::escalation};
constexpr causes starved{setback::starved};
constexpr causes strayed{setback::validation};

/// A transaction whose objects lie further behind each other runs by itself, and reads ahead.
constexpr u32 most_fetches = 64;
constexpr u32 most_passes = 32;
/// Times that an epoch begins again for new cuts or answers.
constexpr u32 most_lessons = 4;
/// Each settles at least the first misled position, and mostly all but a few.
constexpr u32 most_corrections = 6;
constexpr size_t most_workspace_bytes = size_t{64} << 20U;

}  // namespace

epoch_driver::epoch_driver(site& at, epoch_memory& memory, epoch_sizing& sizing,
                           remote_objects* homes)
    : site_(&at),
      memory_(&memory),
      sizing_(&sizing),
      homes_(homes),
      plan_{.arrays = at.home.arrays,
            .users = at.shared ? &at.home.shared->users : nullptr,
            .local = at.local,
            .data = at.data} {}

/// Starts `step` with the counters at zero, and waits for what they then say.
template <class Step>
auto epoch_driver::counted(Step step) const {
  site_->device->zero(on_device_, sizeof(counters), site_->queue);
  step();
  counters seen{};
  site_->device->copy(&seen, on_device_, sizeof seen, site_->queue);
  return seen;
}

/// The same for a step that changes verdicts. What earlier runs have needed stays on record, since
/// those may not have run again.
template <class Step>
void epoch_driver::run_bodies(Step step) {
  const findings earlier = last_.found;
  last_ = counted(step);
  last_.found.wanted_words = std::max(last_.found.wanted_words, earlier.wanted_words);
  last_.found.entries_ran_out |= earlier.entries_ran_out;
  last_.found.words_ran_out |= earlier.words_ran_out;
  last_.found.cramped = std::max(last_.found.cramped, earlier.cramped);
  sizing_->cuts().note(last_.found.wishes);
}

/// On ranks the time goes on round trips, which smaller epochs would only multiply.
word epoch_driver::time_since(word began) const {
  return homes_ != nullptr ? 0 : nanoseconds() - began;
}

epoch_report epoch_driver::run_in_any_order(worklist& from, worklist& unfit, free_order how) {
  const word began = nanoseconds();
  if (!discover(from.front(unfit.room()), how)) return given_up();
  const word accesses = (listing_.listed + plan_.inputs.count - 1) / plan_.inputs.count;
  const selection inputs = plan_.inputs;
  if (!settle_in_any_order() || !commit(inputs.count)) return given_up();

  const u32 finished = inputs.count - lost();
  // The last few, which have all come back, lose more often than the rest would.
  const bool typical = 2 * inputs.listed < inputs.count || inputs.count == sizing_->count();
  if (answering() && typical) sizing_->note_answers(8 * word{finished} > inputs.count);
  // A few strays cost less here than serving them would.
  if (8 * strayed.in(last_.counts) > inputs.count) sizing_->note_surprise();
  // What has outgrown its room in the execution pass may fit the next epoch.
  const bool grown =
      how.rare * outgrown.in(last_.counts) > inputs.count && sizing_->grow(last_.found);
  const causes again = grown ? causes{setback::validation, setback::starved, setback::escalation}
                             : causes{setback::validation, setback::starved};
  from.pop(inputs.count);
  site_->move(inputs, plan_.counts, last_.counts, again, from);
  site_->move(inputs, plan_.counts, last_.counts, ~again, unfit);
  statistics_writer::add(site_->stats, abort_reason::validation, strayed.in(last_.counts));
  if (starved.in(last_.counts) != 0) {
    site_->arrays->make_room(last_.found.cramped);
    return {.finished = finished, .untypical = true};
  }
  if (typical || 8 * word{finished} < inputs.count)
    sizing_->note_outcome(inputs.count, inputs.count - static_cast<u32>(again.in(last_.counts)),
                          false, time_since(began));
  return {.finished = finished,
          .crowded = most_writers_ > 4 + (inputs.count >> 16U),
          .chained_accesses = most_writers_ * std::min<word>(accesses, 16)};
}

epoch_report epoch_driver::run_in_order(word first, word remaining) {
  const word began = nanoseconds();
  const auto most = static_cast<u32>(std::min<word>(remaining, worklist::most_at_once));
  if (!discover({.origin = first, .count = most}, {.rare = worklist::most_at_once}) ||
      !settle_in_order())
    return given_up();

  const u32 tried = plan_.inputs.count;
  u32 end = tried;
  bool blocked = false;
  if (lost() != 0) {
    const first_loss stop(last_.counts);
    end = stop.position;
    const bool grown = outgrown.in(last_.counts) != 0 && sizing_->grow(last_.found);
    blocked = stop.cause == setback::escalation ? !grown : stop.cause != setback::validation;
  }
  const bool cut_short = misled_ != 0 && first_misled_ < end;
  if (cut_short) {
    end = first_misled_;
    blocked = false;
  }
  if (answering()) sizing_->note_answers(!cut_short || 2 * end > tried);
  if (!commit(end)) return given_up();
  sizing_->note_outcome(tried, end, true, time_since(began));
  return {.finished = end, .blocked = blocked, .crowded = 8 * most_writers_ > end && end > 32};
}

/// Runs passes for as long as that gains more than a new epoch would. The first transaction that
/// has strayed was given its true values, so each pass adds to its access set or settles it.
bool epoch_driver::settle_in_order() {
  word fewest = ~0U;
  for (u32 passes = 1, last_gain = 0;; ++passes) {
    if (!run_pass(passes, true)) return false;
    if (!sorted_as_run_ || strayed.in(last_.counts) != 0) sizing_->note_surprise();
    const word unsettled = lost() + misled_;
    if (unsettled == 0) return true;
    const bool misled_first =
        misled_ != 0 && (lost() == 0 || first_misled_ < first_loss(last_.counts).position);
    const setback cause = misled_first ? setback::validation : first_loss(last_.counts).cause;
    if (4 * unsettled < 3 * fewest) {
      fewest = unsettled;
      last_gain = passes;
    }
    const bool curable =
        cause == setback::validation || (cause == setback::starved && last_.cached != 0);
    // An object that was missing costs no pass of its own, so it gets more patience.
    const u32 patience = cause == setback::starved ? 8 : 2;
    if (!curable || passes == most_passes || passes >= last_gain + patience) return true;
    statistics_writer::add(site_->stats, abort_reason::validation, strayed.in(last_.counts));
  }
}

/// One pass is enough, unless its strays or its new sums have misled others. Later positions may
/// have used what those have published, so in the end none of them commits.
bool epoch_driver::settle_in_any_order() {
  constexpr u32 passes_for_answers = 4;
  for (u32 passes = 1; passes <= passes_for_answers; ++passes) {
    if (!run_pass(passes, false)) return false;
    if (misled_ == 0) return true;
    // A relay that keeps to the plan adds nothing to it, so the same positions would stray again.
    if (strayed.in(last_.counts) != 0) sizing_->note_surprise();
  }
  run_bodies([&] {
    site_->start_losing(plan_.inputs, first_misled_);
    site_->start_census(plan_.inputs, plan_.counts);
  });
  return true;
}

/// Before the first pass. The misled run again in discovery, where they need no plan. Those that
/// may run in any order wait for the next epoch instead if they are few, or if that has not helped:
/// a balance near zero makes their answers swing. Any that remain are left to the pass.
void epoch_driver::settle_answers(bool in_order) {
  bool dropped = false;
  word before = ~word{0};
  for (u32 corrections = 0; check_answers(strays::left_out, true) != 0 && !disturbed() &&
                            corrections < (dropped ? 4 : 1) * most_corrections;
       ++corrections) {
    const bool swings = 4 * misled_ > std::exchange(before, misled_);
    if (dropped || (!in_order && (swings || 16 * misled_ < plan_.inputs.count))) {
      planner::drop_misled(*site_, plan_);
      dropped = true;
    } else {
      discover_and_fetch(discovering::misled);
      fetch_wanted();
      memory_->plans.sort(*site_, plan_, listing_);
    }
  }
  if (!dropped) return;
  run_bodies([&] {
    if (misled_ != 0) planner::drop_misled(*site_, plan_);
    site_->start_census(plan_.inputs, plan_.counts);
    memory_->plans.list(*site_, plan_, plan_.inputs.count, false);
  });
  listing_ = last_.found;
  memory_->plans.sort(*site_, plan_, listing_);
  // An object commutes once its only observers have gone, and those who ask for it need answers.
  check_answers(strays::left_out, true);
}

word epoch_driver::check_answers(strays counting, bool revise) {
  const findings seen =
      counted([&] { memory_->plans.check_answers(*site_, plan_, counting, revise); }).found;
  first_misled_ = static_cast<u32>(~seen.first_misled);
  return misled_ = seen.misled;
}

/// It may take fewer than it is given. False if a user's thread got in the way.
bool epoch_driver::discover(const selection& inputs, free_order how) {
  u32 lessons = 0;
  too_deep_ = false;
  const auto has_learnt = [&] {
    const bool answers = listing_.has_asks() && sizing_->begin_answering();
    return (sizing_->cuts().take_news() || answers) && ++lessons <= most_lessons;
  };
  do {
    plan_.inputs = inputs;
    plan_.inputs.count = std::min(inputs.count, sizing_->count());
    if (how.spreads) spread(plan_.inputs);
    lay_out();
    site_->watch_users();
    last_ = {};
    discover_and_fetch(discovering::all);
  } while (
      (how.rare * outgrown.in(last_.counts) >= plan_.inputs.count && sizing_->grow(last_.found)) ||
      has_learnt());
  longest_chain_ = most_writers_ = 0;
  // Before note_use(), which may shrink the room for later epochs.
  relays_ = sizing_->is_short();
  sizing_->note_use(listing_);
  return !disturbed();
}

void epoch_driver::discover_and_fetch(discovering which) {
  run_discovery(which);
  for (u32 fetches = 0; starved.in(last_.counts) != 0 && last_.cached != 0 &&
                        fetches < most_fetches && outgrown.in(last_.counts) == 0;
       ++fetches) {
    fetch_wanted();
    run_discovery(discovering::starved);
  }
  listing_ = last_.found;
}

void epoch_driver::lay_out() {
  const site& at = *site_;
  epoch_memory& memory = *memory_;
  const size_t count = plan_.inputs.count;
  plan_.entry_shift = sizing_->entry_shift();
  plan_.value_words = sizing_->value_words();
  const size_t entries = count << plan_.entry_shift;
  on_device_ = memory.counters.at_least<counters>(at, 1);
  plan_.counts = &on_device_->counts;
  plan_.found = &on_device_->found;
  plan_.entries = memory.entries.at_least<planned_entry>(at, entries);
  plan_.lengths = memory.lengths.at_least<u32>(at, count);
  plan_.due = memory.due.at_least<word>(at, count, true);
  plan_.stamp = memory.stamp += 2;
  plan_.answers = sizing_->answers();
  plan_.first_answer = static_cast<u32>(count * plan_.value_words);
  // A draft's spare bytes are loaded with it, which initcheck would report if they were never set.
  plan_.drafts = memory.drafts.at_least<word>(
      at, plan_.first_answer + (plan_.answers ? entries * words_of<answer> : 0), true);
  if (plan_.answers) plan_.misled = memory.misled.at_least<unsigned char>(at, count);
  plan_.versions = memory.versions.at_least<tagged>(at, count * plan_.value_words, true);
  const size_t records = std::clamp<size_t>(std::bit_ceil(entries), 1024, 1U << 21U);
  plan_.unplanned = memory.unplanned.at_least<tagged>(at, records, true);
  plan_.unplanned_mask = static_cast<u32>(records - 1);

  plan_.cuts = sizing_->cuts().table_on(at);
  plan_.cuts.closed = homes_ != nullptr;  // Objects travel between ranks whole.
  if (homes_ == nullptr) return;

  const size_t slots = std::bit_ceil(2 * entries);
  plan_.cache = {.slots = memory.cache_slots.at_least<tagged>(at, slots),
                 .mask = static_cast<u32>(slots - 1),
                 .listed = memory.cache_list.at_least<object_cache::object>(at, slots),
                 .count = &on_device_->cached,
                 .most_words = &on_device_->most_cached_words};
  at.device->zero(plan_.cache.slots, slots * sizeof(tagged), at.queue);
  at.device->wait(at.queue);
  fetched_.clear();
}

void epoch_driver::run_discovery(discovering which) {
  const site& at = *site_;
  plan_.which = which;
  const u32 count = plan_.inputs.count;
  const u32 processors = at.device->processors();
  // Few transactions are spread over many warps, whose lanes would take turns where they diverge.
  const launch_shape shape{.lanes = at.on_gpu() ? count : std::min(1 + (count / 16), processors),
                           .block = std::clamp(std::bit_floor(count / (4 * processors)), 1U, 128U)};
  run_bodies([&] {
    at.work->kernels->discovery.launch(*at.device, at.queue, shape, &plan_, at.work->program);
    at.start_census(plan_.inputs, plan_.counts);
    memory_->plans.list(at, plan_, count, false);
  });
}

void epoch_driver::fetch_wanted() {
  if (last_.cached == 0) return;
  fetched_.push_back(homes_->fetch(plan_.cache.listed,
                                   static_cast<u32>(std::exchange(last_.cached, 0)),
                                   static_cast<u32>(last_.most_cached_words)));
}

void epoch_driver::list(u32 count, bool settled) {
  listing_ = counted([&] { memory_->plans.list(*site_, plan_, count, settled); }).found;
}

/// Afterwards `misled_` counts the positions whose answers have turned out wrong. False if the
/// epoch has to be given up.
bool epoch_driver::run_pass(u32 number, bool in_order) {
  site& at = *site_;
  fetch_wanted();
  if (number != 1) list(plan_.inputs.count, false);
  memory_->plans.sort(at, plan_, listing_);
  const bool answers = answering();
  if (answers && number == 1) settle_answers(in_order);
  else if (answers) check_answers(strays::as_drafted, true);
  misled_ = 0;

  const word last_stamp = std::exchange(plan_.stamp, memory_->stamp += 2);
  const counters linked = counted([&] {
    planner::link(at, plan_);
    if (answers) planner::make_misled_due(at, plan_, last_stamp);
    if (!relays()) plan_.due_positions = memory_->plans.list_due(at, plan_);
  });
  sorted_as_run_ = true;
  longest_chain_ = linked.found.longest_chain;
  most_writers_ = std::max(longest_chain_, linked.found.longest_sum);
  plan_.due_count = static_cast<u32>(linked.found.due);
  too_deep_ = number == 1 && homes_ == nullptr &&
              sizing_->shrink_for_chain(plan_.inputs.count, longest_chain_, relays());
  if (too_deep_) return false;
  const word* samples = static_cast<const word*>(linked.counts.conflicts.objects);
  if (samples[0] == 0 && linked.found.misled == 0) return !disturbed();
  for (u32 i = 0; i < conflict_samples::count; ++i)
    at.conflicts.add(samples[i], i == 0 ? 1 : 1 + (listing_.listed / conflict_samples::count));

  // A table that could not grow has been replaced by a smaller one.
  const size_t stale =
      std::min(memory_->unplanned_in_use * sizeof(tagged), memory_->unplanned.bytes());
  if (stale != 0) at.device->zero(plan_.unplanned, stale, at.queue);
  memory_->unplanned_in_use = plan_.unplanned_mask + 1;
  execute();
  if (last_.found.unplanned == 0) memory_->unplanned_in_use = 0;
  sorted_as_run_ = last_.found.unplanned == 0;
  if (answers && !disturbed())
    check_answers(in_order ? strays::as_drafted : strays::left_out, false);
  return !disturbed();
}

void epoch_driver::execute() {
  const site& at = *site_;
  backend& device = *at.device;
  const bool relays = this->relays();
  const u32 count = relays ? plan_.inputs.count : plan_.due_count;
  const kernel& form = relays ? at.work->kernels->relay : at.work->kernels->execution;
  // Lanes beyond those that the chains leave room for would only poll.
  const word useful = word{6} * count / std::max<word>(longest_chain_, 1);
  launch_shape shape{.lanes =
                         static_cast<u32>(std::clamp<word>(useful / 64, 1, device.processors()))};
  plan_.workspaces = nullptr;
  if (relays && at.on_gpu()) {
    plan_.deep = longest_chain_ * 128 > count;
    plan_.keeps_to_plan = plan_.deep && sizing_->keeps_to_plan();
    const launch_shape largest{.block = relay_kernel::most_block_lanes};
    shape.block = plan_.deep && form.resident_lanes(device, largest) != 0 ? largest.block : 256;
    shape.lanes = (count + shape.block - 1) / shape.block * shape.block;
  } else if (!relays) {
    const size_t each = workspace::bytes(plan_);
    const bool near = at.on_gpu() && each <= size_t{32} << 10U;
    word warps = shape.lanes;
    if (at.on_gpu()) {
      shape = {.block = warp::most_lanes, .shared_bytes = near ? static_cast<u32>(each) : 0};
      warps = std::min<word>({std::max<word>(useful, 256), count,
                              form.resident_lanes(device, shape) / warp::most_lanes});
    }
    if (!near) {
      warps = std::min<word>(warps, most_workspace_bytes / each);
      plan_.workspaces = memory_->workspaces.at_least<char>(at, warps * each);
    }
    shape.lanes = static_cast<u32>(warps) * (at.on_gpu() ? warp::most_lanes : 1);
  }

  // Warps whose bodies were left take no more positions, so a launch may not reach them all.
  last_.counts.claimed = 0;
  while (true) {
    run_bodies([&] {
      if (last_.counts.claimed != 0) device.copy(on_device_, &last_, sizeof last_, at.queue);
      form.launch(device, at.queue, shape, &plan_, at.work->program);
      at.start_census(plan_.inputs, plan_.counts);
    });
    if (last_.counts.claimed >= count) return;
    last_.counts = {.claimed = last_.counts.claimed};
  }
}

/// Commits those of the first `count` positions that have not lost. False if a user came first.
bool epoch_driver::commit(u32 count) {
  site& at = *site_;
  if (count == 0) return true;
  const bool has_sums = listing_.has_sums();
  if (!sorted_as_run_ || lost() != 0 || count != plan_.inputs.count) {
    list(count, true);
    memory_->plans.sort(at, plan_, listing_);
  }
  selection done = plan_.inputs;
  done.count = count;
  const auto install = [&] {
    memory_->plans.install(at, plan_, has_sums, at.shared ? &at.home.shared->users : nullptr);
  };
  tally ended = last_.counts;
  if (at.shared || homes_ != nullptr || count != plan_.inputs.count) {
    const counters seen = counted([&] {
      install();
      at.start_census(done, plan_.counts);
    });
    if (at.shared && seen.found.installed != plan_.sorted.count) return false;
    if (seen.cached != 0)
      homes_->store(plan_.cache.listed, static_cast<u32>(seen.cached),
                    static_cast<u32>(seen.most_cached_words));
    ended = seen.counts;
  } else {
    install();
  }
  if (at.data.places != nullptr) planner::number_places(at, done);
  at.next_place += count;
  at.stats.cancels += ended.cancels;
  at.stats.failures += ended.failures;
  at.stats.engines.planned += count - any_cause.in(ended)-ended.elsewhere;
  return true;
}

}  // namespace txlane::detail
