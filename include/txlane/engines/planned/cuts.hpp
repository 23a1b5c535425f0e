// Where an epoch cuts an array's objects, so that its plan can tell their members apart.
//
// Invariant: the cuts stay the same through an epoch, and each portion between two of them is an
// object of the plan. So any cuts are right, and those at the members' ends are the fastest.
#pragma once

#include <txlane/core/verb.hpp>

namespace txlane::detail {

/// The bytes between two cuts. It is empty for an object that is not cut.
struct portion {
  byte_range bytes;
  u32 object_words = 0;

  /// What the plan calls it: an address within its cell, and not the cell's own.
  TXLANE_DETAIL_INLINE cell* name_in(cell* object) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<cell*>(reinterpret_cast<word>(object) + 1 + bytes.first);
  }
  TXLANE_DETAIL_INLINE cell* object_of(cell* name) const {
    const word into = bytes.count != 0 ? 1 + bytes.first : 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<cell*>(reinterpret_cast<word>(name) - into);
  }
  TXLANE_DETAIL_INLINE word* words_at_rest(cell* name) const {
    return slot_at_rest(object_of(name), object_words) + bytes.first_word();
  }
};

/// An access to a member that is one portion.
struct portion_request {
  portion piece;
  request to;

  TXLANE_DETAIL_INLINE explicit portion_request(member_request member)
      : piece{member.bytes, member.words()},
        to{{piece.name_in(member.where.at), member.where.token},
           member.bytes.words(),
           member.doing} {}
};

struct array_cuts {
  static constexpr u32 most = 28;

  word token = 0;
  u32 count = 0;
  u32 closed = 0;     ///< not 0 if it takes no more
  u32 at[most] = {};  ///< ascending

  TXLANE_DETAIL_INLINE byte_range around(u32 byte, u32 object_size) const {
    u32 next = 0;
    while (next < count && at[next] <= byte) ++next;
    const u32 first = next != 0 ? at[next - 1] : 0;
    return {first, (next < count ? smaller(at[next], object_size) : object_size) - first};
  }
};

/// Members that the cuts do not fit. An empty one stands for a whole object of a cut array.
struct cut_wishes {
  static constexpr u32 most = 64;
  struct wish {
    word token;
    byte_range bytes;
  };
  wish all[most];

  /// The first to come for a place keeps it. Those that lose come again in a later launch.
  TXLANE_DETAIL_INLINE void note(word token, byte_range bytes) {
    const u32 hash =
        scramble(static_cast<u32>(token) + scramble(bytes.first + (bytes.count << 16U)));
    wish& place = all[hash % most];
    if (load_cached(&place.token) == 0 && compare_exchange(&place.token, 0, token))
      place.bytes = bytes;
  }
};

/// A portion that starts a word. Most members are just that, and are found with one load.
struct alignas(16) listed_portion {
  static constexpr u32 places = 1024;

  word token = 0;
  byte_range bytes;

  static TXLANE_DETAIL_INLINE u32 place_for(word token, u32 first) {
    return ((static_cast<u32>(token) * 197) + (first / word_bytes)) % places;
  }
};

struct cut_table {
  const array_cuts* arrays = nullptr;
  const listed_portion* portions = nullptr;  ///< it may lack some
  word filter = 0;                           ///< bit `token % 64` of each
  u32 count = 0;
  bool closed = false;  ///< it takes no more arrays

  TXLANE_DETAIL_INLINE const array_cuts* of(word token) const {
    if (((filter >> (token % 64)) & 1U) == 0) return nullptr;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 i = 0; i < count; ++i) {
      if (arrays[i].token == token) return arrays + i;
    }
    return nullptr;
  }

  TXLANE_DETAIL_INLINE bool divides(word token) const {
    const array_cuts* cuts = of(token);
    return cuts != nullptr && cuts->count != 0;
  }

  /// Whether the member is known to be one portion, which starts a word.
  TXLANE_DETAIL_INLINE bool lists(member_request to) const {
    if (count == 0 || to.where.at == nullptr) return false;
    const listed_portion known =
        portions[listed_portion::place_for(to.where.token, to.bytes.first)];
    return known.token == to.where.token && known.bytes.first == to.bytes.first &&
           known.bytes.count == to.bytes.count;
  }

  /// Loads or stores any member, as the portions that it overlaps. `run` has read(request, portion)
  /// and write(request, portion), which give the words of one.
  template <bool Stores, class Run, class Word>
  TXLANE_DETAIL_INLINE void move(Run run, member_request to, Word* value,
                                 cut_wishes& wishes) const {
    const array_cuts* cuts = of(to.where.token);
    const bool is_cut = cuts != nullptr && cuts->count != 0 && to.where.at != nullptr;
    const bool wanted =
        to.bytes.count != to.object_size && (cuts != nullptr ? cuts->closed == 0 : !closed);
    for (u32 next = to.bytes.first; next != to.bytes.end();) {
      const byte_range all =
          is_cut ? cuts->around(next, to.object_size) : byte_range{0, to.object_size};
      const u32 size = smaller(all.end(), to.bytes.end()) - next;
      const bool exact = size == all.count;
      const portion piece = is_cut ? portion{all, to.words()} : portion{};
      request one{{is_cut ? piece.name_in(to.where.at) : to.where.at, to.where.token},
                  all.words(),
                  to.doing};
      // A number commutes only if it has a portion to itself.
      const bool alone = exact && size == to.bytes.count && one.words == 1;
      if (one.doing > verb::write && !alone) one.doing = Stores ? verb::write : verb::read;
      const u32 within = next - (all.first_word() * word_bytes);
      if constexpr (Stores) {
        word* after = open_to_write<Run>(run, one, piece, exact);
        copy_bytes({next - to.bytes.first, size}, resting_words{value}, after, within);
      } else {
        extract_bytes({within, size}, resting_words{run.read(one, piece)}, value,
                      next - to.bytes.first);
      }
      if (!exact && wanted) wishes.note(to.where.token, to.bytes);
      next += size;
    }
  }

 private:
  /// The words that take a portion's new value, which start as its present one unless `exact`.
  template <class Run>
  static TXLANE_DETAIL_INLINE word* open_to_write(Run run, request to, portion piece, bool exact) {
    const word* before = exact ? nullptr : run.read({to.where, to.words, verb::read}, piece);
    word* after = run.write(to, piece);
    TXLANE_DETAIL_NO_UNROLL
    for (u32 i = 0; !exact && before != after && i < to.words; ++i)
      after[i] = load_cached(before + i);
    return after;
  }
};

}  // namespace txlane::detail
