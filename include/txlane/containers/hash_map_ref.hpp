// A hash map as a body sees it.
//
// A small entry is all in its slot: the tag stands for the key, and the word is the value. Any
// other has an object to itself, which carries the slot's word as a stamp. The stamp changes with
// the key, so a stale search cannot take one key's slot with another's value.
#pragma once

#include <txlane/containers/hash_index.hpp>
#include <txlane/containers/hash_keys.hpp>
#include <txlane/containers/results.hpp>

namespace txlane::detail {

template <class Key>
struct stamped_key {
  Key key;
  u32 stamp;
};

template <class Key, class Value>
struct hash_entry {
  stamped_key<Key> name;
  Value value;
};

template <class Key, class Value>
inline constexpr bool accessed_apart<hash_entry<Key, Value>> = true;

template <class Key, class Value, class Hash, class Equal>
struct hash_rules {
  static constexpr bool packed = fits_key_word<Key> && stdx::is_same_v<Equal, equal_keys> &&
                                 !is_wide<Value> && !is_placed<Hash>;

  Hash hash;
  Equal equal;
  u32 ranks = 1;
  word tags_of_a_rank =
      ~word{0} / ranks;  ///< if placed, they are cut among the ranks as the buckets are

  TXLANE_DETAIL_INLINE word tag_of(const Key& key) const {
    if constexpr (packed) {
      return stir(key_word(key));
    } else if constexpr (is_placed<Hash>) {
      return (rank_of(key) * (tags_of_a_rank + 1)) +
             high_product(stir(static_cast<word>(hash.hash(key))), tags_of_a_rank - ranks);
    } else {
      return stir(static_cast<word>(hash(key)));
    }
  }

  TXLANE_DETAIL_INLINE u32 rank_of(const Key& key) const {
    return static_cast<u32>(hash.place(key)) % ranks;
  }
};

template <class Key, class Value, class Hash, class Equal>
class hash_map_ref {
  using rules = hash_rules<Key, Value, Hash, Equal>;
  using stored = hash_entry<Key, Value>;
  static constexpr bool packed = rules::packed;

 public:
  hash_map_ref() = default;
  hash_map_ref(anchor_ref<hash_index> anchor, const rules& keys) : anchor_(anchor), keys_(keys) {}

  template <class Tx>
  TXLANE_DETAIL_INLINE found<Value> find(Tx& tx, const Key& key) const {
    return typed(transaction_reader::operate<&hash_map_ref::look_up<Tx>>(*this, tx, key));
  }

  [[nodiscard]] TXLANE_DETAIL_INLINE insertion insert(transaction& tx, const Key& key,
                                                      const Value& value) const {
    return transaction_reader::change<&hash_map_ref::put<true, false>>(*this, tx, key,
                                                                       to_bits(value));
  }

  TXLANE_DETAIL_INLINE insertion insert_or_assign(transaction& tx, const Key& key,
                                                  const Value& value) const {
    return transaction_reader::change<&hash_map_ref::put<true, true>>(*this, tx, key,
                                                                      to_bits(value));
  }

  /// False if the key is absent.
  TXLANE_DETAIL_INLINE bool update(transaction& tx, const Key& key, const Value& value) const {
    return transaction_reader::change<&hash_map_ref::put<false, true>>(
               *this, tx, key, to_bits(value)) == insertion::present;
  }

  /// Inserts an absent key with `delta`.
  TXLANE_DETAIL_INLINE insertion add(transaction& tx, const Key& key, const Value& delta) const {
    return transaction_reader::change<&hash_map_ref::add_to>(*this, tx, key, delta);
  }

  /// Erases the key, and returns the value that it had.
  TXLANE_DETAIL_INLINE found<Value> extract(transaction& tx, const Key& key) const {
    return typed(transaction_reader::change<&hash_map_ref::take_out>(*this, tx, key));
  }

  TXLANE_DETAIL_INLINE bool erase(transaction& tx, const Key& key) const {
    return extract(tx, key).present;
  }

  TXLANE_DETAIL_INLINE void prefetch(read_transaction& tx, const Key& key) const {
    const hash_index index = anchor_.table(tx);
    const word tag = keys_.tag_of(key);
    if (rank_attempt* run = making_trips(tx))
      hash_index::ask_ahead(run, index.buckets, index.entries, packed ? 0 : words_of<stored>, tag);
    else tx.prefetch(index.buckets[index.home(tag)]);
  }

 private:
  /// A value stays in words until the body gets it. Where two ways through the code meet, nvcc
  /// would give each character of a struct a register.
  struct in_words {
    bool present = false;
    bits<Value> value = to_bits(blank<Value>());
  };

  static TXLANE_DETAIL_INLINE found<Value> typed(const in_words& got) {
    return {.present = got.present, .value = from_bits(got.value)};
  }

  static TXLANE_DETAIL_INLINE object_ref<stored> entry_at(const hash_index& index,
                                                          const hash_spot& at) {
    return array_ref<stored>(index.entries, index.buckets.size() * bucket_slots)[at.number()];
  }

  static TXLANE_DETAIL_INLINE member_ref<Value> value_at(const hash_index& index,
                                                         const hash_spot& at) {
    if constexpr (packed)
      return member_ref<Value>(locator::of(index.buckets[at.at].field(&bucket::words)[at.slot]));
    else return entry_at(index, at).field(&stored::value);
  }

  static TXLANE_DETAIL_INLINE u32 next_stamp(hash_spot& at) {
    const u32 stamp = static_cast<u32>(at.value()) + 1;
    put_word(at.holds.words, at.slot, stamp);
    return stamp;
  }

  TXLANE_DETAIL_INLINE bool is_named(read_transaction& tx, const stamped_key<Key>& name,
                                     const hash_spot& at, const Key& key) const {
    if (name.stamp == at.value()) return keys_.equal(name.key, key);
    tx.restart();
    return false;
  }

  template <class Tx>
  TXLANE_DETAIL_INLINE hash_spot search(Tx& tx, const hash_index& index, const Key& key,
                                        in_words& old) const {
    return index.search<false>(tx, keys_.tag_of(key), [&](const hash_spot& at) {
      if constexpr (packed) {
        old = {.present = true, .value = {{at.value()}}};
      } else {
        const stored seen = tx.read(entry_at(index, at));
        const bits<Value> value = to_bits(seen.value);
        if (is_named(tx, seen.name, at, key)) old = {.present = true, .value = value};
      }
      return old.present;
    });
  }

  template <bool Inserts, bool Assigns>
  static TXLANE_DETAIL_INLINE insertion put(const hash_map_ref& map, transaction& tx,
                                            const Key& key, const bits<Value>& value) {
    const hash_index index = map.anchor_.table(tx);
    [[maybe_unused]] bits<Key> kept = to_bits(key);  // an equal key may differ from it
    hash_spot got = index.search<false>(tx, map.keys_.tag_of(key), [&](const hash_spot& at) {
      if constexpr (!packed) {
        const stamped_key<Key> name = tx.read(entry_at(index, at)).name;
        if (!map.is_named(tx, name, at, key)) return false;
        kept = to_bits(name.key);
      }
      return true;
    });
    const bool present = got.found();
    if (present && !Assigns) return insertion::present;
    if (!present && !(Inserts && index.claim<false>(tx, got, map.anchor_))) return insertion::full;
    if constexpr (packed) {
      put_word(got.holds.words, got.slot, value.words[0]);
    } else {
      const u32 stamp = present ? static_cast<u32>(got.value()) : next_stamp(got);
      tx.write(entry_at(index, got), {.name = {from_bits(kept), stamp}, .value = from_bits(value)});
    }
    if (packed || !present) index.store<false>(tx, got.at, got.holds);
    return present ? insertion::present : insertion::inserted;
  }

  template <class Tx>
  static TXLANE_DETAIL_INLINE in_words look_up(const hash_map_ref& map, Tx& tx, const Key& key) {
    in_words got;
    map.search(tx, map.anchor_.table(tx), key, got);
    return got;
  }

  /// It names only members, so that additions commute.
  static TXLANE_DETAIL_INLINE insertion add_to(const hash_map_ref& map, transaction& tx,
                                               const Key& key, const Value& delta) {
    const hash_index index = map.anchor_.table(tx);
    hash_spot got = index.search<packed>(tx, map.keys_.tag_of(key), [&](const hash_spot& at) {
      if constexpr (packed) return true;
      else return map.is_named(tx, tx.read(entry_at(index, at).field(&stored::name)), at, key);
    });
    if (got.found()) {
      tx.add(value_at(index, got), delta);
      return insertion::present;
    }
    if (!index.claim<packed>(tx, got, map.anchor_)) return insertion::full;
    if constexpr (!packed)
      tx.write(entry_at(index, got).field(&stored::name), {key, next_stamp(got)});
    index.store<packed>(tx, got.at, got.holds);
    tx.write(value_at(index, got), delta);
    return insertion::inserted;
  }

  static TXLANE_DETAIL_INLINE in_words take_out(const hash_map_ref& map, transaction& tx,
                                                const Key& key) {
    const hash_index index = map.anchor_.table(tx);
    in_words old;
    const hash_spot got = map.search(tx, index, key, old);
    if (!old.present) return old;
    index.erase(tx, got, [&](const hash_spot& from, hash_spot to) {
      if constexpr (packed) {
        return from.value();
      } else {
        stored moved = tx.read(entry_at(index, from));
        moved.name.stamp = next_stamp(to);
        tx.write(entry_at(index, to), moved);
        return to.value();
      }
    });
    return old;
  }

  anchor_ref<hash_index> anchor_;
  rules keys_;
};

}  // namespace txlane::detail
