// The kernels that count, fill and move a hash map's buckets while no transaction runs.
#pragma once

#include <cstddef>

#include <txlane/containers/hash_index.hpp>
#include <txlane/containers/hash_table.hpp>

namespace txlane::detail {

/// Lanes may insert together, since they claim their slots with atomics.
struct table_at_rest {
  static constexpr size_t first_tag = offsetof(bucket_head, tags) / sizeof(word);
  static constexpr size_t first_word = offsetof(bucket, words) / sizeof(word);
  /// A bucket's first word is | passes: 32 | used: 32 |.
  static constexpr word one_pass = word{1} << 32U;

  cell* buckets;
  cell* entries;
  size_t count;  ///< of buckets
  size_t entry_words;

  TXLANE_FN word* bucket_at(size_t number) const {
    return slot_at_rest(buckets + (number * cell_stride(sizeof(bucket))), words_of<bucket>);
  }
  TXLANE_FN word* entry_at(size_t slot) const {
    if (entry_words == 0) return nullptr;
    return slot_at_rest(entries + (slot * cell_stride(entry_words * sizeof(word))), entry_words);
  }
  TXLANE_FN u32 used(size_t number) const {
    return static_cast<u32>(load_cached(bucket_at(number)));
  }
  TXLANE_FN word tag(size_t number, u32 slot) const {
    return load_cached(bucket_at(number) + first_tag + slot);
  }
  TXLANE_FN size_t next(size_t number) const { return number + 1 < count ? number + 1 : 0; }

  /// False if it would have to pass more than `longest_walk` buckets, which leaves their counts
  /// wrong.
  TXLANE_FN bool insert(word new_tag, word value, const word* entry, size_t longest_walk) const {
    size_t at = home_bucket(new_tag, count);
    u32 slot = claim_in(at);
    for (; slot == bucket_slots; slot = claim_in(at = next(at))) {
      if (longest_walk-- == 0) return false;
      fetch_add(bucket_at(at), one_pass);
    }
    bucket_at(at)[first_tag + slot] = new_tag;
    bucket_at(at)[first_word + slot] = value;
    word* to = entry_at((at * bucket_slots) + slot);
    for (size_t i = 0; i < entry_words; ++i) to[i] = load_cached(entry + i);
    return true;
  }

 private:
  /// A slot, or `bucket_slots` if it is full.
  TXLANE_FN u32 claim_in(size_t number) const {
    while (true) {
      const word seen = load(bucket_at(number));
      const u32 slot = first_slot(~static_cast<u32>(seen));
      if (slot == bucket_slots ||
          compare_exchange(bucket_at(number), seen, seen | (word{1} << slot)))
        return slot;
    }
  }
};

struct count_used {
  table_at_rest table;
  u32 lanes;
  word* total;

  TXLANE_FN void operator()(u32 lane) const {
    u32 used = 0;
    for (size_t i = lane; i < table.count; i += lanes) used += warp::count(table.used(i));
    warp::add_together(total, used);
  }
};

struct move_bucket {
  table_at_rest from;
  table_at_rest to;

  TXLANE_FN void operator()(size_t number) const {
    for (u32 used = from.used(number); used != 0; used &= used - 1) {
      const u32 slot = first_slot(used);
      to.insert(from.tag(number, slot),
                load_cached(from.bucket_at(number) + table_at_rest::first_word + slot),
                from.entry_at((number * bucket_slots) + slot), to.count);
    }
  }
};

struct insert_row {
  table_at_rest to;
  const word* rows;
  size_t longest_walk;
  word* given_up;

  TXLANE_FN void operator()(size_t number) const {
    const word* row = rows + (number * row_words(to.entry_words));
    if (!to.insert(row[0], to.entry_words == 0 ? row[1] : 0, row + 1, longest_walk))
      store(given_up, 1);
  }
};

/// Of two entries with one tag, the later has passed the earlier on its way from their home.
struct find_repeated_tag {
  table_at_rest table;
  word* found;

  TXLANE_FN void operator()(size_t number) const {
    for (u32 used = table.used(number); used != 0 && load(found) == 0; used &= used - 1) {
      if (has_passed_its_tag(number, first_slot(used))) store(found, 1);
    }
  }

 private:
  TXLANE_FN bool has_passed_its_tag(size_t number, u32 slot) const {
    const word tag = table.tag(number, slot);
    for (size_t at = home_bucket(tag, table.count);; at = table.next(at)) {
      for (u32 other = 0; other < bucket_slots; ++other) {
        if (at == number && other == slot) return false;
        if (table.tag(at, other) == tag) return true;
      }
    }
  }
};

}  // namespace txlane::detail
