// Which list a task goes to after a launch of bodies, as device code.
#pragma once

#include <txlane/runtime/spawner.hpp>

#include "core/columns.hpp"

namespace txlane::detail {

/// No task is beyond this horizon.
inline constexpr word no_horizon = ~word{0};

struct task_layout {
  u32 entry_words;
  u32 header_words;  ///< before an entry's task, and before a result's entries
  u32 room;          ///< the entries in a result

  TXLANE_DETAIL_INLINE word result_words() const {
    return header_words + (word{room} * entry_words);
  }
};

/// Entries for each list: counts of them, or places.
struct shares {
  word near = 0;
  word far = 0;
  word oversized = 0;  ///< tasks that have pushed more than they had room for
  word spill = 0;      ///< the entries that those need

  TXLANE_DETAIL_INLINE shares operator+(const shares& other) const {
    return {near + other.near, far + other.far, oversized + other.oversized, spill + other.spill};
  }
};

struct outlets {
  word* near = nullptr;
  word* far = nullptr;
  word* oversized = nullptr;
};

/// Sends entries to the places from `next` on. Without outlets it only counts them.
struct router {
  /// How many loads start before the first is used.
  static constexpr u32 together = TXLANE_DETAIL_ON_GPU ? 4 : 1;

  u32 entry_words;
  word horizon;
  const outlets* to = nullptr;
  shares next;

  TXLANE_DETAIL_INLINE void send(const word* entry, word key) {
    const bool near = key <= horizon;
    if (to != nullptr) copy(near ? to->near : to->far, near ? next.near : next.far, entry, key);
    next.near += near ? 1 : 0;
    next.far += near ? 0 : 1;
  }

  TXLANE_DETAIL_INLINE void send_oversized(const word* entry, word pushed) {
    const spill_room room = spill_room::at(next.spill, pushed);
    if (to != nullptr) copy(to->oversized, next.oversized, entry, room.key);
    ++next.oversized;
    next.spill += room.entries();
  }

 private:
  TXLANE_DETAIL_INLINE void copy(word* list, word place, const word* entry, word key) const {
    word* target = list + (place * entry_words);
    target[0] = key;
    for (u32 first = 1; first < entry_words; first += together) {
      word got[together];
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0; i < together; ++i) got[i] = entry[smaller(first + i, entry_words - 1)];
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0; i < together; ++i) {
        if (first + i < entry_words) target[first + i] = got[i];
      }
    }
  }
};

/// Tasks that have each had at least one attempt.
struct tried_tasks {
  task_layout layout;
  const word* entries;
  const status* statuses;
  const word* results;
  const word* spill = nullptr;  ///< unless null, it has the pushes
  permutation place_of;         ///< where the columns have each task; unused with a step of 1

  TXLANE_DETAIL_INLINE void operator()(word task, router& out) const {
    const word place = place_of.step == 1 ? task : place_of(task);
    const verdict ended = statuses[place];
    const word* entry = entries + (place * layout.entry_words);
    if (ended.lost()) return out.send(entry, *entry);
    if (ended.failed()) return;
    const word* result = results + (place * layout.result_words());
    const word count = *result;
    if (count == 0) return;
    if (!ended.committed()) return out.send_oversized(entry, count);
    const word* pushed = spill != nullptr
                             ? spill + (spill_room{*entry}.first() * layout.entry_words)
                             : result + layout.header_words;
    for (word first = 0; first < count; first += router::together) {
      word keys[router::together];
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0; i < router::together; ++i)
        keys[i] = pushed[smaller(first + i, count - 1) * layout.entry_words];
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0; i < router::together; ++i) {
        if (first + i < count) out.send(pushed + ((first + i) * layout.entry_words), keys[i]);
      }
    }
  }
};

}  // namespace txlane::detail
