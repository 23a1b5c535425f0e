// An ordered map as a body sees it, whichever structure holds its entries.
#pragma once

#include <txlane/containers/anchor_ref.hpp>
#include <txlane/containers/read_ahead.hpp>

namespace txlane::detail {

enum class if_present : unsigned char { keep, assign, add };

/// The value of an entry that held `old`. Integers wrap.
template <if_present Then, class Value>
TXLANE_DETAIL_INLINE Value revised(const Value& old, const Value& given) {
  if constexpr (Then != if_present::add) {
    return given;
  } else if constexpr (stdx::is_floating_point_v<Value>) {
    return old + given;
  } else {
    using wrapping = stdx::make_unsigned_t<Value>;
    return static_cast<Value>(static_cast<wrapping>(old) + static_cast<wrapping>(given));
  }
}

/// `Entries` is a tree_ref or a chain_ref. Its put() answers `full` for any absent key that it has
/// not inserted. Its walk() goes on from the key that it visited last, whatever the visit changed.
template <class Key, class Value, class Compare, class Entries>
class ordered_map_ref {
  using table = Entries::table;

 public:
  ordered_map_ref() = default;
  ordered_map_ref(anchor_ref<table> anchor, const Compare& less, bool grows)
      : anchor_(anchor), less_(less), grows_(grows) {}

  template <class Tx>
  TXLANE_DETAIL_INLINE found<Value> find(Tx& tx, const Key& key) const {
    return transaction_reader::operate<&ordered_map_ref::look_up<Tx>>(*this, tx, key);
  }

  /// A hint that the key will be used.
  template <class Tx>
  TXLANE_DETAIL_INLINE void prefetch(Tx& tx, const Key& key) const {
    entries(tx).prefetch(tx, key);
  }

  /// The entry with the least key.
  template <class Tx>
  TXLANE_DETAIL_INLINE found<entry<Key, Value>> first(Tx& tx) const {
    return entries(tx).first(tx);
  }

  /// The first entry whose key is not before `key`.
  template <class Tx>
  TXLANE_DETAIL_INLINE found<entry<Key, Value>> lower_bound(Tx& tx, const Key& key) const {
    return transaction_reader::operate<&ordered_map_ref::first_from<Tx>>(*this, tx, key);
  }

  /// Calls `visit(key, value)` in order for the entries from `first` up to but not including
  /// `last`, or until it returns false. It may change the map. Returns the number of calls.
  template <class Tx, class Visit>
  TXLANE_DETAIL_INLINE size_t scan(Tx& tx, const Key& first, const Key& last, Visit visit) const {
    size_t calls = 0;
    entries(tx).walk(tx, first, &last, counted<Visit>{&visit, &calls});
    return calls;
  }

  /// The same, on to the last entry.
  template <class Tx, class Visit>
  TXLANE_DETAIL_INLINE size_t scan(Tx& tx, const Key& first, Visit visit) const {
    size_t calls = 0;
    entries(tx).walk(tx, first, nullptr, counted<Visit>{&visit, &calls});
    return calls;
  }

  /// A key that is present keeps its value.
  [[nodiscard]] TXLANE_DETAIL_INLINE insertion insert(transaction& tx, const Key& key,
                                                      const Value& value) const {
    return transaction_reader::change<&ordered_map_ref::put<if_present::keep, true>>(*this, tx, key,
                                                                                     value);
  }

  TXLANE_DETAIL_INLINE insertion insert_or_assign(transaction& tx, const Key& key,
                                                  const Value& value) const {
    return transaction_reader::change<&ordered_map_ref::put<if_present::assign, true>>(*this, tx,
                                                                                       key, value);
  }

  /// An absent key is inserted with `delta` as its value.
  TXLANE_DETAIL_INLINE insertion add(transaction& tx, const Key& key, const Value& delta) const {
    static_assert(stdx::is_arithmetic_v<Value> && !stdx::is_same_v<Value, bool>,
                  "txlane: add() takes a map whose values are integers or floating-point numbers");
    return transaction_reader::change<&ordered_map_ref::put<if_present::add, true>>(*this, tx, key,
                                                                                    delta);
  }

  /// False if the key is absent.
  TXLANE_DETAIL_INLINE bool update(transaction& tx, const Key& key, const Value& value) const {
    return transaction_reader::change<&ordered_map_ref::put<if_present::assign, false>>(
               *this, tx, key, value) == insertion::present;
  }

  /// Erases the key, and returns the value that it had.
  TXLANE_DETAIL_INLINE found<Value> extract(transaction& tx, const Key& key) const {
    return transaction_reader::change<&ordered_map_ref::take_out>(*this, tx, key);
  }

  TXLANE_DETAIL_INLINE bool erase(transaction& tx, const Key& key) const {
    return extract(tx, key).present;
  }

 private:
  struct take_one {
    static constexpr appetite wanted = appetite::one;
    found<entry<Key, Value>>* got;

    TXLANE_DETAIL_INLINE bool operator()(const Key& key, const Value& value) const {
      *got = {.present = true, .value = {.key = key, .value = value}};
      return false;
    }
  };

  template <class Visit>
  struct counted {
    Visit* visit;
    size_t* calls;

    using answer = decltype((*visit)(stdx::declval<const Key&>(), stdx::declval<const Value&>()));
    static constexpr appetite wanted = stdx::is_void_v<answer> ? appetite::all : appetite::unknown;

    TXLANE_DETAIL_EITHER_SIDE
    TXLANE_DETAIL_INLINE bool operator()(const Key& key, const Value& value) const {
      ++*calls;
      if constexpr (wanted == appetite::all) {
        (*visit)(key, value);
        return true;
      } else {
        return static_cast<bool>((*visit)(key, value));
      }
    }
  };

  TXLANE_DETAIL_INLINE Entries entries(const read_transaction& tx) const {
    return Entries::of(anchor_.table(tx), less_);
  }

  template <class Tx>
  static TXLANE_DETAIL_INLINE found<Value> look_up(const ordered_map_ref& map, Tx& tx,
                                                   const Key& key) {
    return map.entries(tx).find(tx, key);
  }

  template <class Tx>
  static TXLANE_DETAIL_INLINE found<entry<Key, Value>> first_from(const ordered_map_ref& map,
                                                                  Tx& tx, const Key& key) {
    found<entry<Key, Value>> got;
    map.entries(tx).walk(tx, key, nullptr, take_one{&got});
    return got;
  }

  static TXLANE_DETAIL_INLINE found<Value> take_out(const ordered_map_ref& map, transaction& tx,
                                                    const Key& key) {
    return map.entries(tx).extract(tx, key);
  }

  template <if_present Then, bool Inserts>
  static TXLANE_DETAIL_INLINE insertion put(const ordered_map_ref& map, transaction& tx,
                                            const Key& key, const Value& value) {
    const insertion done = map.entries(tx).template put<Then, Inserts>(tx, key, value);
    if (Inserts && done == insertion::full && map.grows_) map.anchor_.ask_for_room(tx);
    return done;
  }

  anchor_ref<table> anchor_;
  Compare less_;
  bool grows_ = false;
};

}  // namespace txlane::detail
