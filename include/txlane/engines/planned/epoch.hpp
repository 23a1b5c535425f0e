// An epoch: consecutive transactions that change no object while they run, and commit together.
//
// Discovery runs each on the committed state, which fills its access set. The plan links every
// entry to the last earlier one that writes the same object. An execution pass then runs the linked
// transactions again, on the versions that their sources publish. One that cannot keep its place
// publishes what it was given instead, and has strayed.
//
// Invariant: in a pass, the transactions that do not stray run as they would one by one in order,
// with the others left out. So every body sees a state that some serial run reaches.
#pragma once

#include <txlane/core/columns.hpp>
#include <txlane/core/gate.hpp>
#include <txlane/core/local_view.hpp>
#include <txlane/engines/planned/cuts.hpp>
#include <txlane/engines/planned/object_cache.hpp>

namespace txlane::detail {

/// The flags of an entry.
namespace usage {

// What any run so far has asked of the object.
inline constexpr u32 observes = 1U << 0U;  ///< more than an addition
inline constexpr u32 writes = 1U << 1U;
inline constexpr u32 asks = 1U << 2U;  ///< an addition with an answer
/// The plan has found that all who have the object only add to it, and so need no links.
inline constexpr u32 commutes = 1U << 3U;
inline constexpr u32 lasting = observes | writes | asks | commutes;

// For one run.
inline constexpr u32 staged = 1U << 4U;  ///< its source's value has arrived
inline constexpr u32 written = 1U << 5U;
inline constexpr u32 awaits = 1U << 6U;     ///< its source runs in this pass
inline constexpr u32 unplanned = 1U << 7U;  ///< no later transaction plans to use it
inline constexpr u32 too_late = 1U << 8U;   ///< it is outside the plan, and has no value to give

// What the entry is.
inline constexpr u32 drafted = 1U << 9U;   ///< discovery made it
inline constexpr u32 partial = 1U << 10U;  ///< a portion of an object
/// Of a portion, the bytes of its first and last words that are not its own: three bits each.
inline constexpr u32 lead_shift = 11;
inline constexpr u32 trail_shift = 14;
/// Of a portion, its size; or 0 if that is too large for the rest of the bits.
inline constexpr u32 size_shift = 17;
inline constexpr u32 kept = lasting | (~0U << 9U);

TXLANE_DETAIL_INLINE u32 to_load(verb doing) {
  if (doing == verb::ask) return asks | writes;
  return doing == verb::add ? 0 : observes;
}
TXLANE_DETAIL_INLINE u32 to_store(verb doing) { return writes | to_load(doing); }

}  // namespace usage

/// A version is named by the index of its first word.
inline constexpr u32 no_version = ~0U;

struct alignas(16) entry_front {
  cell* at;
  u32 offset;  ///< of its value, among its transaction's words
  u32 flags;
};

struct alignas(32) planned_entry : entry_front {
  word* committed;  ///< the object's value before the epoch
  u32 source;       ///< the version that it starts from, if not that
  unsigned short words;
  unsigned short next;  ///< in discovery, 1 + the last earlier entry with the same hash

  TXLANE_DETAIL_INLINE u32 end() const { return offset + static_cast<u32>(padded(words)); }
  TXLANE_DETAIL_INLINE u32 lead() const { return (flags >> usage::lead_shift) % word_bytes; }
  /// The bits of one of its words that are its own.
  TXLANE_DETAIL_INLINE word mask(u32 index) const {
    const u32 first = index == 0 ? lead() : 0;
    const u32 trail = index + 1 == words ? (flags >> usage::trail_shift) % word_bytes : 0;
    return byte_mask(first, word_bytes - first - trail);
  }
};

/// What an entry that asks starts from, where all who have its object only add to it.
struct answer {
  word given;
  leeway room;  ///< of its run in discovery, in the units of the word
  word mask;    ///< the number's bits
};

/// What the epoch's own kernels find. It is zero before each step.
struct findings {
  alignas(128) word entries_ran_out;
  word words_ran_out;
  /// What such a transaction would take, with all its entries like those so far.
  word wanted_words;
  word cramped;  ///< the address of the anchor of a container that has to grow, or 0
  word listed;
  word misled;        ///< positions that have run on a wrong answer
  word first_misled;  ///< the complement of the first, or 0
  /// Of the listed entries, the bits that are set in some one's address, that are clear in some
  /// one's, and that are set in some one's `use`.
  alignas(32) word bits[3];
  word most_words;  ///< of one transaction
  word due;         ///< the listed positions
  word longest_chain;
  word longest_sum;           ///< the most additions to one object that need no chain
  word unplanned;             ///< not 0 if the pass has used the table of unplanned accesses
  alignas(128) word claimed;  ///< for installing
  word installed;
  cut_wishes wishes;

  ///   | its number: 61 | asks: 1 | wide: 1 | only adds: 1 |
  static TXLANE_DETAIL_INLINE word use(const planned_entry& entry, u32 number) {
    const bool only_adds = (entry.flags & (usage::observes | usage::writes)) == usage::writes;
    const bool wide = entry.words > 1 || (entry.flags & usage::partial) != 0;
    return (number << 3U) | ((entry.flags & usage::asks) != 0 ? 4 : 0) | (wide ? 2 : 0) |
           (only_adds ? 1 : 0);
  }
  word varying_bits() const { return bits[0] & bits[1]; }
  bool has_sums() const { return (bits[2] & 1U) != 0; }
  bool has_wide() const { return (bits[2] & 2U) != 0; }
  bool has_asks() const { return (bits[2] & 4U) != 0; }
  /// It may be up to twice the truth.
  u32 most_entries() const { return (static_cast<u32>(bits[2]) >> 3U) + 1; }
};

/// The entries of all transactions, by object and then by position.
struct sorted_entries {
  static constexpr u32 most = 1U << 22U;
  /// What is known of the items up to and including one.
  struct run {
    word bits;  ///< | writers: 19 | writer_end: 23 | head: 22 |

    static TXLANE_DETAIL_INLINE run of(u32 head, u32 writer_end, u32 writers) {
      return {(word{smaller(writers, (1U << 19U) - 1)} << 45U) | (word{writer_end} << 22U) | head};
    }
    /// The first that has its object.
    TXLANE_DETAIL_INLINE u32 head() const { return static_cast<u32>(bits) % most; }
    /// 1 + the last that writes any object.
    TXLANE_DETAIL_INLINE u32 writer_end() const {
      return static_cast<u32>(bits >> 22U) % (2 * most);
    }
    /// How many write its object, or all ones.
    TXLANE_DETAIL_INLINE u32 writers() const { return static_cast<u32>(bits >> 45U); }
  };
  static constexpr u32 flag_bits = 2;

  const word* objects = nullptr;
  const u32* items = nullptr;  ///< | entry | writes | observes |
  const word* runs = nullptr;
  const unsigned char* observed = nullptr;  ///< by head; null if no entry only adds
  u32 count = 0;

  TXLANE_DETAIL_INLINE u32 entry_at(u32 index) const { return items[index] >> flag_bits; }
  TXLANE_DETAIL_INLINE run run_at(u32 index) const { return {runs[index]}; }
  TXLANE_DETAIL_INLINE bool has(u32 index, word object) const {
    return index < count && objects[index] == object;
  }
  TXLANE_DETAIL_INLINE bool commutes(run of) const {
    return observed != nullptr && observed[of.head()] == 0;
  }
};

/// Which positions a launch of discovery runs.
enum class discovering : unsigned char { all, starved, misled };

struct epoch {
  directory arrays;
  const gate* users = nullptr;  ///< null unless users' own threads may run beside it
  object_cache cache;           ///< empty unless the objects are fetched from their ranks
  local_view local;             ///< in use if each input keeps to its own rank's instead
  columns data;
  selection inputs;
  tally* counts = nullptr;
  findings* found = nullptr;

  // Each position has the same room.
  u32 entry_shift = 0;
  u32 value_words = 0;  ///< even
  planned_entry* entries = nullptr;
  u32* lengths = nullptr;
  word* due = nullptr;  ///< the stamp of the last pass that it was to run in
  /// The versions from discovery, which stand for a position that is not due. If `answers`, each
  /// entry's answer follows them, and is its source.
  word* drafts = nullptr;
  u32 first_answer = 0;
  bool answers = false;             ///< or else an entry that asks also observes
  unsigned char* misled = nullptr;  ///< for each position, if `answers`
  /// Those from a pass. Each word has the stamp of the pass that published it, so no flag or fence
  /// follows a value.
  tagged* versions = nullptr;

  cut_table cuts;
  sorted_entries sorted;
  tagged* unplanned = nullptr;  ///< a hash table; see unplanned.hpp
  u32 unplanned_mask = 0;

  // The launch.
  /// Even. With 1 added it marks a value that a user's thread may have changed meanwhile.
  word stamp = 0;
  discovering which = discovering::all;
  bool deep = false;                   ///< its chains leave room for few transactions at a time
  bool keeps_to_plan = false;          ///< only if deep: a relay serves no access beyond the plan
  void* workspaces = nullptr;          ///< null if they are in shared memory
  const u32* due_positions = nullptr;  ///< ascending; a relay has no such list
  u32 due_count = 0;

  TXLANE_DETAIL_INLINE u32 most_entries() const { return 1U << entry_shift; }
  TXLANE_DETAIL_INLINE planned_entry* entries_of(u32 position) const {
    return entries + (size_t{position} << entry_shift);
  }
  TXLANE_DETAIL_INLINE u32 first_version(u32 position) const { return position * value_words; }
  TXLANE_DETAIL_INLINE u32 version_of(u32 entry) const {
    return first_version(entry >> entry_shift) + entries[entry].offset;
  }
  TXLANE_DETAIL_INLINE bool is_awaited(u32 version) const {
    return version < first_answer && due[version / value_words] == stamp;
  }
  TXLANE_DETAIL_INLINE u32 answer_for(u32 entry) const {
    return first_answer + (entry * words_of<answer>);
  }
  TXLANE_DETAIL_INLINE answer& answer_of(u32 entry) const {
    return *reinterpret_cast<answer*>(drafts + answer_for(entry));
  }
  /// A word of an entry's version, after the last pass.
  TXLANE_DETAIL_INLINE word final_word(u32 entry, u32 index = 0) const {
    const u32 version = version_of(entry) + index;
    return due[entry >> entry_shift] == stamp ? versions[version].value : drafts[version];
  }
  /// Where an entry's value is, if its source is not awaited.
  TXLANE_DETAIL_INLINE const word* ready_value(const planned_entry& entry) const {
    return entry.source == no_version ? entry.committed : drafts + entry.source;
  }
  TXLANE_DETAIL_INLINE bool has_lost(u32 position) const {
    return verdict(data.statuses[inputs.input_at(position)]).lost();
  }
  TXLANE_DETAIL_INLINE bool undisturbed() const { return users == nullptr || users->undisturbed(); }

  /// A body may loop on a state that lacks an earlier input, so a run gets only this many accesses.
  TXLANE_DETAIL_INLINE u32 most_accesses() const { return 4096 + (16U << entry_shift); }

  /// Fills in the entry that follows `length` others, which take `used` words, or tells why not.
  TXLANE_DETAIL_INLINE verdict make_entry(planned_entry& made, location where, u32 words,
                                          portion piece, u32 position, u32 length, u32 used) const {
    const u32 offset = words > 1 ? used + (used % 2) : used;
    const word end = offset + padded(words);
    if (length == most_entries() || end > value_words) {
      raise_to(length == most_entries() ? &found->entries_ran_out : &found->words_ran_out, 1);
      raise_to(&found->wanted_words, end * most_entries() / (length + 1));
      return setback::escalation;
    }
    made = {{where.at, offset, 0}, nullptr, no_version, static_cast<unsigned short>(words), 0};
    cell* at = local.in_use() ? own_cell(this, where, piece, position) : where.at;
    if (at == nullptr) return verdict::elsewhere();
    if (piece.bytes.count != 0) {
      made.flags = usage::partial | ((piece.bytes.first % word_bytes) << usage::lead_shift) |
                   (((0 - piece.bytes.end()) % word_bytes) << usage::trail_shift);
      if (piece.bytes.count <= ~0U >> usage::size_shift)
        made.flags |= piece.bytes.count << usage::size_shift;
      made.committed = piece.words_at_rest(at);
      return {};
    }
    if (cuts.divides(where.token)) {
      found->wishes.note(where.token, {});
      return setback::escalation;
    }
    if (cache.slots != nullptr && words > object_cache::widest) return setback::unfit;
    made.committed = cache.slots != nullptr ? cache.find(where.at, words) : slot_at_rest(at, words);
    return made.committed != nullptr ? verdict() : setback::starved;
  }

  TXLANE_DETAIL_INLINE void prefetch(request to, word input) const {
    if (cache.slots == nullptr) prefetch_cell(local.cell_for_hint(to.where, input), to.words);
    else ask_for(to);
  }
  TXLANE_DETAIL_INLINE void ask_for(request to) const {
    if (to.words <= object_cache::widest && arrays.admits(to.where))
      cache.find(to.where.at, to.words);
  }

  /// How a run ends that finds a container out of room. On ranks only a step can ask for more.
  TXLANE_DETAIL_INLINE verdict ask_for_room(location anchor) const {
    if (cache.slots != nullptr || local.in_use()) return setback::unfit;
    raise_to(&found->cramped, reinterpret_cast<word>(anchor.at));
    return setback::starved;
  }

  /// An exception counts only where the transaction sees its true values, so it runs alone.
  static TXLANE_DETAIL_INLINE verdict verdict_for(status ending) {
    return ending == status::threw ? verdict(setback::unfit) : ending;
  }

 private:
  /// An install makes no new version, so the object is marked here as one that its replicas may
  /// lack. Two versions leave a wide value in its slot.
  static TXLANE_DETAIL_APART cell* own_cell(const epoch* self, location where, portion piece,
                                            u32 position) {
    cell* at = self->local.cell_of(where, self->inputs.input_at(position), true);
    if (at != nullptr && self->local.replicated)
      fetch_add(&piece.object_of(at)->tag, 2 * shadow::one_version);
    return at;
  }
};

}  // namespace txlane::detail
