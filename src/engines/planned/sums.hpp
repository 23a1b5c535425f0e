// The kernels that settle the verbs which commute, for objects that an epoch only adds to.
//
// A scan sums what the entries have added. An entry that asks starts from the committed value and
// the sum of those before it, and its position is misled if that would change an answer that it
// had.
#pragma once

#include "engines/planned/planning.hpp"

namespace txlane::detail {

/// What a sorted entry has added, in the units of its word.
struct added_by {
  epoch plan;
  strays counting;

  TXLANE_FN word operator()(u32 index) const {
    if ((plan.sorted.items[index] & (usage::observes | usage::writes)) != usage::writes) return 0;
    const u32 number = plan.sorted.entry_at(index);
    const u32 position = number >> plan.entry_shift;
    if (plan.lengths[position] == 0) return 0;
    const planned_entry entry = plan.entries[number];
    const word mask = entry.mask(0);
    if (plan.due[position] == plan.stamp && plan.has_lost(position)) {
      if (counting == strays::left_out || (entry.flags & usage::drafted) == 0) return 0;
      // An object in a chain needs no sum, and this entry's source may have no draft.
      if (entry.source < plan.first_answer) return 0;
      return (plan.drafts[plan.version_of(number)] & mask) -
             (load_cached(plan.ready_value(entry)) & mask);
    }
    const word before = plan.is_awaited(entry.source) ? plan.versions[entry.source].value
                                                      : load_cached(plan.ready_value(entry));
    return (plan.final_word(number) & mask) - (before & mask);
  }
};

/// The inclusive sums of all sorted entries, which wrap.
struct running_sums {
  const word* sums = nullptr;

  TXLANE_FN word between(u32 first, u32 end) const {
    return (end != 0 ? sums[end - 1] : 0) - (first != 0 ? sums[first - 1] : 0);
  }
};

struct check_answer {
  epoch plan;
  running_sums added;
  bool revise;

  TXLANE_FN void operator()(size_t i) const {
    const auto index = static_cast<u32>(i);
    const sorted_entries::run own = plan.sorted.run_at(index);
    if (!plan.sorted.commutes(own)) return;
    const u32 number = plan.sorted.entry_at(index);
    const u32 position = number >> plan.entry_shift;
    planned_entry& entry = plan.entries[number];
    if ((entry.flags & (usage::asks | usage::observes)) != usage::asks ||
        plan.lengths[position] == 0 || (!revise && plan.has_lost(position)))
      return;

    answer& last = plan.answer_of(number);
    const word given = load_cached(plan.ready_value(entry));
    const word truth = load_cached(entry.committed) + added.between(own.head(), index);
    const word up = (truth - given) & last.mask;
    const word down = (given - truth) & last.mask;
    if (up == 0) return;
    // Only discovery keeps account of the leeway.
    const bool rose = up <= last.room.above;
    if (plan.due[position] == plan.stamp || (!rose && down > last.room.below))
      set_flag<unsigned char>(&plan.misled[position], 1);
    if (!revise) return;
    const word moved = rose ? up : 0 - down;
    last.room = {.below = last.room.below + moved, .above = last.room.above - moved};
    last.given = given + up;
    plan.drafts[plan.version_of(number)] += up;
    entry.source = plan.answer_for(number);
  }
};

struct count_misled {
  epoch plan;

  TXLANE_FN void operator()(size_t position) const {
    if (plan.misled[position] == 0) return;
    const warp::mask here = warp::here_with(nullptr);
    if (warp::rank_in(here) != 0) return;
    fetch_add(&plan.found->misled, warp::count(here));
    raise_to(&plan.found->first_misled, ~word{position});
  }
};

/// Before any pass, so that nobody has used their drafts.
struct drop_misled {
  epoch plan;

  TXLANE_FN void operator()(size_t i) const {
    const auto position = static_cast<u32>(i);
    if (plan.misled[position] == 0) return;
    plan.lengths[position] = 0;
    plan.data.statuses[plan.inputs.input_at(position)] = verdict(setback::validation).mark();
  }
};

/// A position that has run in a pass has no true drafts any more, so it runs in each later one.
struct make_misled_due {
  epoch plan;
  word last_stamp;

  TXLANE_FN void operator()(size_t position) const {
    if (plan.misled[position] == 0 && plan.due[position] != last_stamp) return;
    plan.due[position] = plan.stamp;
    raise_to(&plan.found->misled, 1);
  }
};

}  // namespace txlane::detail
