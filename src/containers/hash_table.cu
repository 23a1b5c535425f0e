#include <algorithm>
#include <cstring>
#include <numeric>

#include <txlane/containers/hash_table.hpp>
#include <txlane/platform/launch.hpp>

#include "containers/hash_kernels.hpp"
#include "core/values.hpp"
#include "runtime/core.hpp"

namespace txlane::detail {
namespace {

/// Four fifths of the slots are used at the capacity.
size_t buckets_for_capacity(size_t capacity) { return (capacity * 5 / 16) + 1; }
/// Half of them, where inserts seldom walk far enough to ask for more.
size_t buckets_to_grow_from(size_t entries) { return std::max<size_t>(32, (entries + 1) / 2); }

constexpr size_t most_buckets = most_nodes / 2;

table_at_rest at_rest(const storage& buckets, const storage& entries, size_t entry_size) {
  return {.buckets = buckets.nearest(),
          .entries = entries.nearest(),
          .count = buckets.size(),
          .entry_words = words_in(entry_size)};
}

/// What a kernel that `start` launches leaves in a word that was zero.
word answer_of(const core::turn& turn, const std::function<void(word*)>& start) {
  const buffer answer = zeroed(turn.device(), 1, sizeof(word), turn.queue());
  start(answer.data<word>());
  word got = 0;
  turn.device()->copy(&got, answer.data(), sizeof got, turn.queue());
  return got;
}

/// False if an insert would have passed more than `longest_walk` buckets.
bool fill(const core::turn& turn, const table_at_rest& table, const hash_source& from,
          size_t longest_walk) {
  const size_t words = row_words(table.entry_words);
  buffer staging;
  bool filled = true;
  from.for_rows([&](const word* rows, size_t count) {
    const auto insert = [&](word* given_up) {
      const void* near =
          within_reach(turn.device(), rows, count, words * sizeof(word), staging, turn.queue());
      start_light_work(*turn.device(), turn.queue(), static_cast<u32>(count),
                       insert_row{table, static_cast<const word*>(near), longest_walk, given_up});
    };
    filled = filled && answer_of(turn, insert) == 0;
  });
  return filled;
}

hash_image image_of(const hash_source& from, size_t buckets, size_t entry_size) {
  const size_t words = row_words(words_in(entry_size));
  const std::function<bool(size_t)> any = [](size_t /*slot*/) { return true; };
  hash_image made(buckets, entry_size);
  bool checked = false;
  from.for_rows([&](const word* row, size_t count) {
    for (; count != 0; --count, row += words) {
      if (!checked && made.find(row[0], any)) {
        from.check_keys();
        checked = true;
      }
      const size_t slot = made.insert(row[0], entry_size == 0 ? row[1] : 0);
      if (entry_size != 0) std::memcpy(made.entry(slot), row + 1, entry_size);
    }
  });
  return made;
}

void on_every_rank(const runtime& rt, const std::function<void()>& work) {
  core::turn(*runtime_access::state(rt), std::nullopt).on_every_rank(work);
}

}  // namespace

hash_index hash_table::index_of(const arrays& some) const {
  return {.buckets = {some.buckets.first(), some.buckets.size()},
          .entries = some.entries.first(),
          .room = some.room ? some.room->ref() : quota_ref{},
          .longest_walk = some.longest_walk,
          // Placed keys may crowd one rank long before the capacity is reached.
          .stretches = !some.room || shares_ > 1};
}

size_t hash_table::in_whole_shares(size_t buckets) const {
  return (std::min(buckets, most_buckets) + shares_ - 1) / shares_ * shares_;
}

hash_table::hash_table(const runtime& rt, std::optional<size_t> capacity, size_t entry_size,
                       const hash_source& from)
    : entry_size_(entry_size),
      shares_(from.most_on_a_rank ? static_cast<size_t>(rt.ranks()) : 1),
      anchor_(rt, sizeof(hash_index), !capacity || shares_ > 1, [this] { make_room(); }) {
  const size_t most = checked_capacity("hash map", capacity.value_or(most_nodes), from.count);
  size_t buckets = capacity ? buckets_for_capacity(most) : buckets_to_grow_from(from.count);
  if (from.most_on_a_rank)
    buckets =
        in_whole_shares(std::max(buckets, buckets_to_grow_from(*from.most_on_a_rank * shares_)));
  now_ = from.count != 0 ? loaded(buckets, from) : make_arrays(buckets, nullptr);
  if (capacity) now_.room.emplace(rt, *capacity, from.count).join(anchor_.id());
  const hash_index first = index_of(now_);
  anchor_.publish(&first);
}

hash_table::arrays hash_table::loaded(size_t buckets, const hash_source& from) const {
  if (anchor_.rt().ranks() > 1) {
    hash_image next(0, entry_size_);
    on_every_rank(anchor_.rt(), [&] { next = image_of(from, buckets, entry_size_); });
    return make_arrays(buckets, &next);
  }
  const core::turn turn(*runtime_access::state(anchor_.rt()), std::nullopt);
  arrays next = make_arrays(buckets, nullptr);
  const table_at_rest table = at_rest(next.buckets, next.entries, entry_size_);
  // Many copies of one key would take quadratic time to insert, and so are looked for early.
  constexpr size_t suspicious_walk = 256;
  const bool filled = fill(turn, table, from, suspicious_walk);
  const auto look = [&](word* found) {
    start_each_index(*turn.device(), turn.queue(), buckets, find_repeated_tag{table, found});
  };
  if (!filled || answer_of(turn, look) != 0) from.check_keys();
  if (filled) return next;
  next = {};
  next = make_arrays(buckets, nullptr);
  fill(turn, at_rest(next.buckets, next.entries, entry_size_), from, buckets);
  return next;
}

hash_table::arrays hash_table::make_arrays(size_t buckets, const hash_image* from) const {
  const auto make = [&](size_t count, size_t size, const void* values) {
    storage made(runtime_access::state(anchor_.rt()), count, size, values, false, std::nullopt);
    made.join(anchor_.id());
    made.refresh_eagerly();
    return made;
  };
  arrays made{.buckets =
                  make(buckets, sizeof(bucket), from != nullptr ? from->buckets_.data() : nullptr)};
  if (entry_size_ != 0)
    made.entries = make(buckets * bucket_slots, entry_size_,
                        from != nullptr ? from->entries_.data() : nullptr);
  return made;
}

size_t hash_table::capacity() const {
  const auto turn = anchor_.keep_turn();
  return now_.room ? now_.room->capacity() : 2 * now_.buckets.size();
}

size_t hash_table::size() const {
  const auto turn = anchor_.keep_turn();
  return now_.room ? now_.room->taken() : count_entries();
}

size_t hash_table::count_entries() const {
  const size_t buckets = now_.buckets.size();
  if (anchor_.rt().ranks() > 1) {
    word total = 0;
    in_pieces(buckets, sizeof(bucket), [&](size_t done, size_t piece) {
      std::vector<bucket> some(piece);
      now_.buckets.copy_out(done, piece, some.data(), std::nullopt);
      for (const bucket& one : some) total += warp::count(one.head.used);
    });
    return total;
  }
  const core::turn turn(*runtime_access::state(anchor_.rt()), std::nullopt);
  backend& device = *turn.device();
  const u32 lanes = device.kind() == txlane::device::gpu ? device.processors() * 1024 : 1;
  return answer_of(turn, [&](word* total) {
    launch(device, turn.queue(), lanes,
           count_used{at_rest(now_.buckets, now_.entries, entry_size_), lanes, total});
  });
}

/// The entries that it would have, if each rank had as many placed keys as the one with most.
size_t hash_table::count_as_fullest_rank() const {
  if (shares_ == 1) return count_entries();
  std::vector<size_t> counts(shares_);
  in_pieces(now_.buckets.size(), sizeof(bucket), [&](size_t done, size_t piece) {
    std::vector<bucket> some(piece);
    now_.buckets.copy_out(done, piece, some.data(), std::nullopt);
    for (const bucket& one : some) {
      for (u32 used = one.head.used; used != 0; used &= used - 1)
        ++counts[home_bucket(word_in(one.head.tags, first_slot(used)), shares_)];
    }
  });
  return std::ranges::max(counts) * shares_;
}

hash_image hash_table::image() const {
  hash_image copy(0, entry_size_);
  on_every_rank(anchor_.rt(), [&] { copy = {now_.buckets.size(), entry_size_}; });
  now_.buckets.copy_out(0, now_.buckets.size(), copy.buckets_.data(), std::nullopt);
  now_.entries.copy_out(0, now_.entries.size(), copy.entries_.data(), std::nullopt);
  return copy;
}

hash_image hash_table::checked_image() const {
  const auto turn = anchor_.keep_turn();
  hash_image copy = image();
  const size_t buckets = copy.buckets_.size();
  std::vector<u32> passes(buckets);  // at first, how many more than at the last bucket
  size_t entries = 0;
  for (size_t slot = 0; slot < copy.slots(); ++slot) {
    if (!copy.used(slot)) continue;
    const size_t home = home_bucket(copy.tag(slot), buckets);
    ++passes[home];
    --passes[slot / bucket_slots];
    passes[0] += slot / bucket_slots < home ? 1 : 0;
    ++entries;
  }
  std::partial_sum(passes.begin(), passes.end(), passes.begin());
  for (size_t i = 0; i < buckets; ++i) {
    const bucket_head& head = copy.buckets_[i].head;
    require_that(
        head.passes == passes[i] && (head.passes == 0 || head.used == bucket_head::all_used),
        "just the full buckets count the keys that have passed them");
    require_that(head.taken == copy.buckets_[(i + 1) % buckets].head.sent,
                 "neighbouring buckets count the same moves");
  }
  if (now_.room) now_.room->check(entries);
  return copy;
}

void hash_table::visit_own_entries(const std::function<void(const std::byte*)>& take) const {
  follow_own(
      now_.buckets, now_.entries, 0,
      [](size_t number, const std::byte* one, const refer_to& refer) {
        for (u32 used = object_at<bucket>(one).head.used; used != 0; used &= used - 1)
          refer((number * bucket_slots) + first_slot(used), nullptr);
      },
      [&](const std::byte* /*note*/, const std::byte* entry) { take(entry); });
}

hash_table::arrays hash_table::moved(size_t buckets) const {
  if (anchor_.rt().ranks() > 1) {
    hash_image old = image();
    hash_image next(0, entry_size_);
    on_every_rank(anchor_.rt(), [&] {
      next = {buckets, entry_size_};
      for (size_t slot = 0; slot < old.slots(); ++slot) {
        if (old.used(slot))
          std::copy_n(old.entry(slot), entry_size_,
                      next.entry(next.insert(old.tag(slot), old.value(slot))));
      }
    });
    return make_arrays(buckets, &next);
  }
  const core::turn turn(*runtime_access::state(anchor_.rt()), std::nullopt);
  arrays next = make_arrays(buckets, nullptr);
  for_each_index(*turn.device(), turn.queue(), now_.buckets.size(),
                 move_bucket{.from = at_rest(now_.buckets, now_.entries, entry_size_),
                             .to = at_rest(next.buckets, next.entries, entry_size_)});
  return next;
}

void hash_table::rebuild(size_t buckets, std::optional<size_t> capacity) {
  arrays next;
  hash_index index;
  anchor_.replace([&] {
    next = {};
    next = moved(in_whole_shares(buckets));
    next.longest_walk = now_.longest_walk;
    if (capacity) next.room.emplace(anchor_.rt(), *capacity, size()).join(anchor_.id());
    return &(index = index_of(next));
  });
  now_ = std::move(next);
}

void hash_table::reserve(size_t entries) {
  const auto turn = anchor_.keep_turn();
  if (entries <= capacity()) return;
  checked_capacity("hash map", entries, 0);
  if (now_.room) rebuild(std::max(buckets_for_capacity(entries), now_.buckets.size()), entries);
  else rebuild(buckets_to_grow_from(entries), std::nullopt);
}

void hash_table::make_room() {
  const size_t buckets = now_.buckets.size();
  // The insert has passed this many entries. Those of its own transaction have been rolled back.
  const size_t passed = size_t{now_.longest_walk} * bucket_slots;
  if (passed * shares_ >= buckets || count_as_fullest_rank() >= buckets) {
    if (buckets >= most_buckets)
      throw error("a hash map cannot grow past " + std::to_string(most_nodes) + " entries");
    now_.longest_walk = usual_walk;
    // Each growth costs a round, and a small table little memory.
    return rebuild(buckets * (buckets < 1U << 14U ? 8 : 2),
                   now_.room ? std::optional(now_.room->capacity()) : std::nullopt);
  }
  // In a table so empty a long walk comes from the hash, and more buckets would not shorten it.
  now_.longest_walk *= 2;
  const hash_index index = index_of(now_);
  anchor_.replace([&] { return &index; });
}

}  // namespace txlane::detail
