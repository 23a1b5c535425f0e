// Where a transaction of any length and width runs in an execution pass, and what a team of lanes
// does for it: fetch its values, search, and publish its versions.
//
//   | workspace | entries, and one with no object | values before | values after |
#pragma once

#include <txlane/engines/planned/unplanned.hpp>

namespace txlane::detail {

class alignas(32) workspace {
 public:
  enum class job : unsigned char { find, stage, finish };
  static constexpr u32 no_entry = ~0U;

  static TXLANE_DETAIL_INLINE size_t bytes(const epoch& plan) {
    const size_t used = sizeof(workspace) + ((plan.most_entries() + 1) * sizeof(planned_entry)) +
                        (2 * size_t{plan.value_words} * sizeof(word));
    return (used + 127) / 128 * 128;
  }

  TXLANE_DETAIL_INLINE planned_entry* entries() {
    return reinterpret_cast<planned_entry*>(this + 1);
  }
  TXLANE_DETAIL_INLINE word* values(const epoch& plan) {
    return reinterpret_cast<word*>(entries() + plan.most_entries() + 1);
  }

  /// The entry after the last has an address that is no object's, and not null.
  TXLANE_DETAIL_INLINE void end_entries(u32 count) {
    length = count;
    static_cast<entry_front&>(entries()[count]) = {reinterpret_cast<cell*>(this), 0, 0};
  }

  /// Loads a position's access set, and the values that are ready.
  TXLANE_DETAIL_INLINE void open(const epoch& plan, team by, u32 at) {
    const u32 known = plan.lengths[at];
    for (u32 i = by.rank; i < known; i += by.size) {
      planned_entry entry = plan.entries_of(at)[i];
      entry.flags =
          (entry.flags & usage::kept) | (plan.is_awaited(entry.source) ? usage::awaits : 0);
      entries()[i] = entry;
    }
    if (by.rank == 0) {
      end_entries(known);
      position = at;
      furthest_ = last_found = 0;
      changed = barred = disturbed = false;
    }
    by.sync();
    for (u32 first = 0; first < known; first += by.size) stage(plan, by, first, false);
  }

  /// For the body's lane, which has come to entry `next`. An operation on a map goes back to the
  /// last two objects or to an old one, and then on from the furthest.
  TXLANE_DETAIL_INLINE u32 find_near(const cell* object, u32 next) {
    const u32 furthest = furthest_ = larger(furthest_, next);
    const u32 likely[] = {furthest, larger(furthest, 1U) - 1, larger(furthest, 2U) - 2, last_found};
    u32 found = no_entry;
    TXLANE_DETAIL_UNROLL
    for (const u32 one : likely) found = entries()[one].at == object ? one : found;
    return found;
  }

  /// Does what the body's lane has asked for.
  TXLANE_DETAIL_INLINE void serve(const epoch& plan, team by) {
    if (asked == job::stage) await(plan, by, index);
    else if (asked == job::find) find(plan, by);
    else finish(plan, by);
  }

  /// For a copy of a small input: one lane's local memory would take a trip for each word.
  alignas(32) unsigned char input[128];
  u32 position;
  u32 length;
  job asked;
  bool changed;    ///< its access set has
  bool barred;     ///< from a write outside the plan
  bool disturbed;  ///< a user's thread may have changed one of its values
  verdict ended;
  const cell* wanted;
  u32 index;       ///< of an entry
  u32 last_found;  ///< by the team
  u32 place;       ///< in the plan, of a wanted object that has no entry

 private:
  /// A lane's part of the words of some entries.
  struct share {
    planned_entry* entry;  ///< null if it has none
    u32 first;
    u32 step;
  };

  /// Lane i says whether entry `first + i` is among them.
  TXLANE_DETAIL_INLINE share divide(team by, u32 first, bool chosen, warp::mask all) {
    if (chosen) picks_[warp::rank_in(all)] = static_cast<unsigned char>(by.rank);
    by.sync();
    const u32 count = warp::count(all);
    const u32 shift = floor_log2(by.size) - floor_log2((2 * count) - 1);
    const u32 group = by.rank >> shift;
    return {.entry = group < count ? &entries()[first + picks_[group]] : nullptr,
            .first = by.rank - (group << shift),
            .step = 1U << shift};
  }

  /// Fetches what has arrived for the entries from `first` on, one for each lane. If `waiting`, it
  /// goes on until something has.
  TXLANE_DETAIL_INLINE void stage(const epoch& plan, team by, u32 first, bool waiting) {
    const bool missing =
        first + by.rank < length && (entries()[first + by.rank].flags & usage::staged) == 0;
    const warp::mask all = by.vote(missing);
    if (all == 0) return;
    const share mine = divide(by, first, missing, all);
    const planned_entry entry = mine.entry != nullptr ? *mine.entry : planned_entry{};
    word* before = values(plan) + entry.offset;
    const warp::mask group = (~0U >> (warp::most_lanes - mine.step)) << (by.rank - mine.first);
    bool suspect = false;
    const bool sourced = (entry.flags & usage::awaits) != 0;
    if (mine.entry != nullptr && !sourced) {
      copy_plain(plan.ready_value(entry), entry.words, mine, before);
      suspect = !plan.undisturbed();
    }
    bool arrived = false;
    while (true) {
      const bool late = sourced && !copy_version(plan.versions + entry.source, entry.words, mine,
                                                 plan.stamp, before, suspect);
      arrived = (by.vote(late) & group) == 0 && mine.entry != nullptr;
      if (!waiting || by.vote(arrived) != 0) break;
      if (!TXLANE_DETAIL_ON_GPU) pause(0);
    }
    if (arrived && mine.first == 0) mine.entry->flags = entry.flags | usage::staged;
    if (by.vote(suspect) != 0 && by.rank == 0) disturbed = true;
    by.sync();
  }

  // Both start several loads before they use the first.

  static TXLANE_DETAIL_INLINE void copy_plain(const word* from, u32 words, share mine, word* to) {
    constexpr u32 together = TXLANE_DETAIL_ON_GPU ? 8 : 1;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 first = mine.first; first < words; first += together * mine.step) {
      word got[together];
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0, at = first; i < together; ++i, at += mine.step)
        got[i] = load_cached(from + smaller(at, words - 1));
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0, at = first; i < together; ++i, at += mine.step) {
        if (at < words) to[at] = got[i];
      }
    }
  }

  static TXLANE_DETAIL_INLINE bool copy_version(const tagged* version, u32 words, share mine,
                                                word stamp, word* to, bool& suspect) {
    constexpr u32 together = TXLANE_DETAIL_ON_GPU ? 4 : 1;
    bool complete = true;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 first = mine.first; first < words && complete; first += together * mine.step) {
      tagged got[together];
      // A load under a condition would hold up the next, so the last word is repeated instead.
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0, at = first; i < together; ++i, at += mine.step)
        got[i] = whole::load(version + smaller(at, words - 1));
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0, at = first; i < together; ++i, at += mine.step) {
        if (at < words) to[at] = got[i].value;
        complete = complete && got[i].tag >= stamp;
        suspect = suspect || got[i].tag == stamp + 1;
      }
    }
    return complete;
  }

  TXLANE_DETAIL_INLINE void await(const epoch& plan, team by, u32 entry) {
    while ((entries()[entry].flags & usage::staged) == 0)
      stage(plan, by, entry & ~(by.size - 1), true);
  }

  TXLANE_DETAIL_INLINE void find(const epoch& plan, team by) {
    for (u32 first = 0; first < length; first += by.size) {
      const bool hit = first + by.rank < length && entries()[first + by.rank].at == wanted;
      if (hit) index = first + by.rank;
      if (by.vote(hit) != 0) return;
    }
    const u32 found = place_in_plan(plan, by, wanted, position);
    if (by.rank != 0) return;
    index = no_entry;
    place = found;
  }

  /// Others wait for what it has written, so that goes first. Then it passes on what it has not.
  TXLANE_DETAIL_INLINE void finish(const epoch& plan, team by) {
    const verdict ending = barred && !ended.lost() ? setback::validation : ended;
    const u32 kept = ending.committed() ? usage::written : 0;
    bool passes_on = false;
    for (u32 first = 0; first < length; first += by.size) {
      const u32 flags = first + by.rank < length ? entries()[first + by.rank].flags : 0;
      publish(plan, by, first, (flags & kept) != 0, plan.value_words);
      passes_on = passes_on || (flags & (usage::writes | kept)) == usage::writes;
    }
    if (by.vote(passes_on) != 0) pass_on(plan, by, kept);
    for (u32 i = by.rank; changed && i < length; i += by.size) {
      planned_entry& saved = plan.entries_of(position)[i];
      // Others may be reading the offset of a planned entry.
      if (i < plan.lengths[position]) saved.flags = entries()[i].flags;
      else saved = entries()[i];
    }
    by.sync();
    if (by.rank != 0) return;
    if (changed) plan.lengths[position] = length;
    plan.data.statuses[plan.inputs.input_at(position)] =
        (disturbed ? setback::conflict : ending).mark();
  }

  TXLANE_DETAIL_INLINE void pass_on(const epoch& plan, team by, u32 kept) {
    for (u32 first = 0; first < length; first += by.size) {
      const u32 flags = first + by.rank < length ? entries()[first + by.rank].flags : 0;
      for (bool owed = (flags & (usage::writes | kept)) == usage::writes;;) {
        const bool ready = owed && (entries()[first + by.rank].flags & usage::staged) != 0;
        publish(plan, by, first, ready, 0);
        owed = owed && !ready;
        if (by.vote(owed) == 0) break;
        stage(plan, by, first, true);
      }
    }
  }

  TXLANE_DETAIL_INLINE void publish(const epoch& plan, team by, u32 first, bool chosen, u32 area) {
    const warp::mask all = by.vote(chosen);
    if (all == 0) return;
    const share mine = divide(by, first, chosen, all);
    if (mine.entry != nullptr) {
      const u32 offset = mine.entry->offset;
      const u32 words = mine.entry->words;
      tagged* version = plan.versions + plan.first_version(position) + offset;
      const word* from = values(plan) + area + offset;
      const word stamp = plan.stamp + (disturbed ? 1 : 0);
      constexpr u32 together = TXLANE_DETAIL_ON_GPU ? 8 : 1;
      TXLANE_DETAIL_NO_UNROLL
      for (u32 next = mine.first; next < words; next += together * mine.step) {
        word got[together];
        TXLANE_DETAIL_UNROLL
        for (u32 i = 0, at = next; i < together; ++i, at += mine.step)
          got[i] = from[smaller(at, words - 1)];
        TXLANE_DETAIL_UNROLL
        for (u32 i = 0, at = next; i < together; ++i, at += mine.step) {
          if (at < words) whole::store(version + at, {.tag = stamp, .value = got[i]});
        }
      }
    }
    by.sync();
  }

  u32 furthest_;  ///< the first entry that the body has not come to
  unsigned char picks_[warp::most_lanes];
};

}  // namespace txlane::detail
