#include "runtime/on_ranks.hpp"

#include <utility>

#include "core/statistics_writer.hpp"
#include "runtime/homes.hpp"
#include "runtime/remainder.hpp"
#include "transport/agreement.hpp"

namespace txlane::detail {
namespace {

/// Inputs that may run in any order go back to the steps after this many epochs that did not pay.
constexpr u32 most_poor_epochs = 4;
/// An attempt in a round costs a fifth to a quarter of an input's steps, so rounds pay if they end
/// one input in this many.
constexpr word inputs_for_a_local_one = 4;
constexpr u32 batches_between_trials = 4;

void run_epochs(site& at, homes& served, epoch_driver& epochs, extent inputs, bool in_order) {
  u32 poor = 0;
  for (word next = inputs.first; next < inputs.end();) {
    if (at.work->between_launches) at.work->between_launches();
    if (!in_order && poor == most_poor_epochs)
      return served.run_plainly({.first = next, .count = inputs.end() - next});
    const epoch_report made = epochs.run_in_order(next, inputs.end() - next);
    next += made.finished;
    at.stats.lanes.slow += made.finished;
    if (made.blocked) served.run_plainly({.first = next++, .count = 1});
    poor = made.crowded ? 0 : poor + 1;
  }
}

void run_leftovers(site& at, engine_state& engines, cluster& ranks, const std::vector<extent>& left,
                   bool in_order) {
  homes served(ranks, at);
  served.take_turns([&] {
    epoch_driver epochs(at, engines.planned, engines.experience_of(at, true).sizing, &served);
    for (const extent inputs : left) run_epochs(at, served, epochs, inputs, in_order);
  });
}

/// Each rank runs its inputs on its own objects, as one rank would. Returns what each has left.
std::vector<extent> run_locally(site& at, engine_state& engines, cluster& ranks, remainder& rest) {
  const auto held = ranks.hold_arrays(at.queue);
  const word count = at.work->count;
  at.local = ranks.view_for(count);
  if (!at.local.in_use()) return {};
  run_in_any_order(at, engines);
  ranks.note_local_conflicts(at.conflicts.take());
  at.stats.lanes.local = at.stats.engines.locking + at.stats.engines.planned;
  return rest.gather(std::exchange(at.local, {}).inputs.ranks);
}

void run_unordered(site& at, engine_state& engines, cluster& ranks) {
  const batch& work = *at.work;
  habits& known = ranks.habits_of(work);
  const bool tries = known.often_local && known.batches_in_steps == 0 && work.count != 0;
  remainder rest(at);
  std::vector<extent> blocks;
  together(ranks.link(), [&] {
    if (tries) blocks = run_locally(at, engines, ranks, rest);
  });
  const word ended_locally = at.stats.lanes.local;

  leftovers left;
  const bool suits_epochs = work.has_updates && !work.has_reads && !work.options.ordered;
  const statistics in_steps =
      ranks.run(*at.work, at.data, at.queue, suits_epochs ? &left : nullptr, std::move(blocks));
  statistics_writer::add_endings(at.stats, in_steps);
  statistics_writer::add_traffic(at.stats, in_steps);
  if (left.any) run_leftovers(at, engines, ranks, left.inputs, false);
  rest.scatter();

  if (work.count == 0) return;
  known.often_local = at.stats.lanes.local * inputs_for_a_local_one >= work.count;
  if (known.batches_in_steps != 0) --known.batches_in_steps;
  else if (tries && known.often_local && ended_locally * inputs_for_a_local_one < work.count)
    known.batches_in_steps = batches_between_trials;
}

}  // namespace

void run_on_ranks(site& at, engine_state& engines, cluster& ranks) {
  const batch& work = *at.work;
  agree_on_batch(ranks.link(), work, {});
  if (work.keeps_order()) run_leftovers(at, engines, ranks, {{.count = work.count}}, true);
  else run_unordered(at, engines, ranks);
  for (const auto& [address, conflicts] : ranks.conflicts().take())
    at.conflicts.add(address, conflicts);
}

}  // namespace txlane::detail
