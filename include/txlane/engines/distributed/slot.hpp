// A slot holds one transaction on the rank that runs it: input, access set and result.
//
// Invariant: the set keeps each object's first-read value in `before` for as long as the attempt
// lasts, and only a run's own writes in `after`. So every replay starts from the same values, but
// for those of shared objects.
//
// Word i of all slots lies together, so that neighbouring lanes touch neighbouring words:
//   | state | origin | place | input ... | result ... | entries ... | index ... |
//   entry: | key, marks | its bucket in the index | before ... | after ... |
#pragma once

#include <txlane/engines/distributed/mail.hpp>

namespace txlane::detail {

struct slot_shape {
  static constexpr u32 fewest_entries = 4;
  /// Each size of access set is this many times the last.
  static constexpr u32 growth = 8;
  /// A set of up to this many entries is searched from end to end; a longer one has a hash index.
  static constexpr u32 longest_unindexed = 32;
  /// Half of it is for objects that were asked for on a guess.
  static constexpr u32 most_entries = 2 * max_objects_per_transaction;

  u32 slots = 0;
  /// Slots are reused in groups of this many. A warp's slots then hold transactions that began
  /// together, so its lanes seldom diverge.
  u32 group = 1;
  u32 entries = 0;  ///< a power of two
  u32 width = 0;    ///< words for a value
  u32 input_words = 0;
  u32 result_words = 0;

  bool operator==(const slot_shape&) const = default;

  TXLANE_DETAIL_INLINE bool indexed() const { return entries > longest_unindexed; }
  TXLANE_DETAIL_INLINE u32 entry_start(u32 entry) const {
    return 3 + input_words + result_words + (entry * (2 + (2 * width)));
  }
  TXLANE_DETAIL_INLINE word words() const {
    return entry_start(0) + (word{entries} * (2 + (2 * width) + (indexed() ? 2 : 0)));
  }
};

/// Words that lie a fixed distance apart.
struct spaced {
  word* first = nullptr;
  u32 step = 1;

  TXLANE_DETAIL_INLINE word& operator[](u32 i) const {
    const u32 offset = i * step;  // A rank's slots have fewer than 2^32 words.
    return first[offset];
  }
};

template <class T>
TXLANE_DETAIL_INLINE T object_in(spaced from) {
  bits<T> value{};
  for (u32 i = 0; i < bits<T>::count; ++i) value.words[i] = from[i];
  return from_bits(value);
}

TXLANE_DETAIL_INLINE void copy_words(spaced to, spaced from, u32 count) {
  u32 i = 0;
  // Each load may be a trip, so a GPU starts four before it uses the first.
  TXLANE_DETAIL_NO_UNROLL
  for (; TXLANE_DETAIL_ON_GPU && count - i >= 4; i += 4) {
    const word got[] = {from[i], from[i + 1], from[i + 2], from[i + 3]};
    TXLANE_DETAIL_UNROLL
    for (u32 j = 0; j < 4; ++j) to[i + j] = got[j];
  }
  TXLANE_DETAIL_NO_UNROLL
  for (; i < count; ++i) to[i] = from[i];
}

enum class slot_stage : unsigned char {
  free,
  asking,   ///< some entries' asks have yet to be posted
  waiting,  ///< it runs when no answer is awaited
  ending,   ///< releases and the result have yet to be posted
  resting,
};

struct alignas(sizeof(word)) slot_state {
  u32 awaited : 20 = 0;  ///< asks with no answer yet. These are the word's lowest bits.
  slot_stage at : 4 = slot_stage::free;
  fate ended : 4 = fate::alive;
  u32 losses : 4 = 0;
  u32 count : 20 = 0;    ///< of entries
  u32 doubts : 3 = 0;    ///< times that it was misled
  u32 owns_all : 1 = 0;  ///< even what it only reads or peeks at
  u32 remote : 1 = 0;    ///< it has asked another rank for an object
  u32 has_guessed : 1 = 0;
  u32 chained : 1 = 0;   ///< earlier inputs have ended on this access set
  u32 answered : 1 = 0;  ///< its submitter needs no result
  u32 sharing : 1 = 0;   ///< this step's run holds members
  u32 lapses : 3 = 0;    ///< runs that were parked, and so had to give members up

  TXLANE_DETAIL_INLINE bool runnable() const { return at == slot_stage::waiting && awaited == 0; }
};
static_assert(sizeof(slot_state) == sizeof(word));

/// The first word of an entry in an access set.
struct entry_head {
  static constexpr word guessed = 1U << 6U;  ///< asked for, but not yet used
  static constexpr word written = 1U << 7U;  ///< by this run, in `after`
  static constexpr word changed = 1U << 8U;  ///< by an earlier input of a chain, in `before`

  word bits = 0;

  static TXLANE_DETAIL_INLINE entry_head of(word key) { return {key << object_key::spare_bits}; }

  TXLANE_DETAIL_INLINE word key() const { return bits >> object_key::spare_bits; }
  TXLANE_DETAIL_INLINE mode wants() const { return static_cast<mode>(bits & 7U); }
  TXLANE_DETAIL_INLINE reply is() const { return static_cast<reply>((bits >> 3U) & 7U); }
  TXLANE_DETAIL_INLINE bool has(word mark) const { return (bits & mark) != 0; }
  TXLANE_DETAIL_INLINE bool owned() const {
    return is() == reply::granted &&
           (wants() == mode::own_to_read || wants() == mode::own_to_write);
  }

  TXLANE_DETAIL_INLINE entry_head with(mode wanted) const {
    return {(bits & ~word{7}) | static_cast<word>(wanted)};
  }
  TXLANE_DETAIL_INLINE entry_head with(reply now) const {
    return {(bits & ~word{070}) | (static_cast<word>(now) << 3U)};
  }
};

class slot {
 public:
  slot() = default;
  TXLANE_DETAIL_INLINE slot(word* all, const slot_shape& shape, u32 number)
      : words_{.first = all + number, .step = shape.slots}, shape_(&shape), number_(number) {}

  TXLANE_DETAIL_INLINE slot_state state() const { return from_bits(bits<slot_state>{{words_[0]}}); }
  TXLANE_DETAIL_INLINE void set(slot_state now) const { words_[0] = to_bits(now).words[0]; }

  /// Several answers may arrive at once. The last one needs no atomic.
  TXLANE_DETAIL_INLINE void count_answer() const {
    const word seen = load(&words_[0]);
    if (from_bits(bits<slot_state>{{seen}}).awaited == 1) store(&words_[0], seen - 1);
    else fetch_add(&words_[0], ~word{0});
  }

  TXLANE_DETAIL_INLINE slot_origin origin() const { return slot_origin::unpack(words_[1]); }
  TXLANE_DETAIL_INLINE void set(slot_origin from) const { words_[1] = from.pack(); }

  TXLANE_DETAIL_INLINE word& place() const { return words_[2]; }
  TXLANE_DETAIL_INLINE spaced input() const { return from_word(3); }
  TXLANE_DETAIL_INLINE spaced result() const { return from_word(3 + shape_->input_words); }

  TXLANE_DETAIL_INLINE entry_head head(u32 entry) const {
    return {words_[shape_->entry_start(entry)]};
  }
  TXLANE_DETAIL_INLINE void set(u32 entry, entry_head now) const {
    words_[shape_->entry_start(entry)] = now.bits;
  }
  TXLANE_DETAIL_INLINE spaced before(u32 entry) const {
    return from_word(shape_->entry_start(entry) + 2);
  }
  TXLANE_DETAIL_INLINE spaced after(u32 entry) const {
    return from_word(shape_->entry_start(entry) + 2 + shape_->width);
  }

  /// What other ranks call an entry.
  TXLANE_DETAIL_INLINE u32 name_of(u32 entry) const { return (number_ * shape_->entries) + entry; }

  /// The key's entry among the first `count`, or `count`. A key that is then set there is found
  /// again.
  TXLANE_DETAIL_INLINE u32 find(word key, u32 count) const {
    if (shape_->indexed()) return find_in_index(*this, key, count);
    u32 entry = count;
    TXLANE_DETAIL_NO_UNROLL
    while (entry != 0 && head(entry - 1).key() != key) --entry;
    return entry != 0 ? entry - 1 : count;
  }

 private:
  static TXLANE_DETAIL_COLD u32 find_in_index(slot copy, word key, u32 count) {
    return copy.search_index(key, count);
  }

  TXLANE_DETAIL_INLINE u32 search_index(word key, u32 count) const {
    // The index is never cleared: a bucket counts only if a live entry points back at it.
    const spaced index = from_word(shape_->entry_start(shape_->entries));
    const u32 mask = (2 * shape_->entries) - 1;
    const u32 hash = scramble(static_cast<u32>(key) + scramble(static_cast<u32>(key >> 32U)));
    for (u32 bucket = hash & mask;; bucket = (bucket + 1) & mask) {
      const auto entry = static_cast<u32>(index[bucket]);
      if (entry < count && second_word(entry) == bucket) {
        if (head(entry).key() == key) return entry;
      } else {
        if (count < shape_->entries) second_word(count) = bucket;
        index[bucket] = count;
        return count;
      }
    }
  }

  TXLANE_DETAIL_INLINE spaced from_word(u32 first) const {
    return {.first = &words_[first], .step = words_.step};
  }
  TXLANE_DETAIL_INLINE word& second_word(u32 entry) const {
    return words_[shape_->entry_start(entry) + 1];
  }

  spaced words_;
  const slot_shape* shape_ = nullptr;
  u32 number_ = 0;
};

}  // namespace txlane::detail
