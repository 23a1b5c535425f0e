// The rule that picks an engine for a batch in order: epochs, or else one lane of the locking
// engine, which is the faster where every transaction waits for the last.
#include <algorithm>

#include "runtime/engines.hpp"

namespace txlane::detail {
namespace {

/// No GPU's lane runs more transactions a nanosecond.
constexpr double best_lane_rate = 0.002;
/// An epoch runs most bodies twice, and so needs this many CPU threads to beat one.
constexpr u32 fewest_threads_for_epochs = 8;
constexpr word stretch_nanoseconds = 500'000;

/// One that outgrows the short kernel takes the rest of the stretch with it.
void run_serially(round_driver& rounds, word first, word end, bool short_first) {
  round_orders told{.kind = short_first ? round_kind::short_updates : round_kind::general,
                    .lanes = 1};
  while (first < end) {
    selection inputs{.origin = first, .count = static_cast<u32>(end - first)};
    const tally found = rounds.run(told, inputs);
    const bool lost = any_cause.in(found) != 0;
    first += inputs.count - (lost ? 1 : 0);
    // Otherwise it can lose only to users' threads, or to its own restart().
    told.irrevocable = lost && found.cramped == 0 && told.kind == round_kind::general;
    if (lost) told.kind = round_kind::general;
  }
}

bool has_a_choice(const site& at, const engine_state& engines) {
  return engines.forced_epoch == 0 &&
         (at.on_gpu() || at.device->processors() >= fewest_threads_for_epochs);
}

bool outruns_a_lane(const site& at, word finished, word took) {
  return at.on_gpu() && static_cast<double>(finished) > best_lane_rate * static_cast<double>(took);
}

}  // namespace

void run_in_order(site& at, engine_state& engines) {
  experience& known = engines.experience_of(at);
  round_driver rounds(at, engines.locking);
  epoch_driver epochs(at, engines.planned, known.sizing);
  const bool chooses = has_a_choice(at, engines);
  const word count = at.work->count;
  word stretch = 16;
  for (word next = 0; next < count;) {
    if (at.work->between_launches) at.work->between_launches();
    const word began = nanoseconds();
    const word first = next;
    const bool plans =
        engines.forced_epoch != 0 || (chooses && known.engine.plans() && count - next > 1);
    word alone = stretch;
    if (plans) {
      const epoch_report made = epochs.run_in_order(next, count - next);
      if (made.untypical && !made.disturbed) continue;
      next += made.finished;
      if (!made.disturbed) alone = made.blocked ? 1 : 0;
    }
    alone = std::min(alone, count - next);
    run_serially(rounds, next, next + alone, alone > 1);
    next += alone;

    const word took = nanoseconds() - began;
    const bool beyond_a_lane = plans && outruns_a_lane(at, next - first, took);
    if (chooses && !beyond_a_lane && next < count) known.engine.observe(next - first, took);
    if (alone == stretch && took < stretch_nanoseconds && stretch < worklist::most_at_once)
      stretch *= 2;
  }
}

}  // namespace txlane::detail
