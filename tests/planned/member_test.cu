// Members and the verbs that commute, against a serial model, on every engine.
#include <array>

#include "bench/random.hpp"
#include "planned/layouts.hpp"
#include "support/lengths.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(members);

struct place {
  std::int32_t x, y, z;
  bool operator==(const place&) const = default;
};

struct depot {
  std::int64_t takings;
  std::int32_t tax;
  std::int32_t next;
  std::int8_t stock;
  std::uint8_t flags;
  std::array<std::uint16_t, 5> bins;
  place at;  ///< it begins in the middle of a word
  bool operator==(const depot&) const = default;
};

struct halves {
  std::uint32_t low;
  std::int32_t high;
  bool operator==(const halves&) const = default;
};

/// An op is chosen from those whose bits are set.
enum ops : std::uint16_t {
  additions = 0x7,
  numbers = 0x18,
  debits = 0x60,
  other_members = 0x380,
  same_members = 0xc00,
  whole_objects = 0x3000,
  cancels = 0x4000,
  all_ops = 0x7fff,
};

template <template <class> class Ref>
struct tables {
  Ref<depot> depots;
  Ref<halves> pairs;
  Ref<std::int32_t> counters;
};

struct member_program {
  std::uint64_t seed;
  std::uint32_t objects;
  std::uint32_t longest;
  std::uint32_t allowed;
  /// Unless 0, it first uses a counter in each half of the objects, and then only this many objects
  /// of one half. On two ranks it then shares them.
  std::uint32_t hot = 0;

  TXLANE_DETAIL_EITHER_SIDE
  template <class Tx, class Tables>
  TXLANE_FN std::uint32_t run(Tx& tx, const Tables& db, unsigned input) const {
    app::random_stream random(seed, input);
    std::uint32_t carry = input;
    const std::size_t first = hot != 0 ? input % 2 * objects / 2 : 0;
    if (hot != 0) {
      tx.add(db.counters[first + hot + input], 1);
      tx.add(db.counters[(objects / 2) - first + hot + input], 1);
    }
    for (std::uint64_t steps = 1 + random.below(longest); steps > 0; --steps) {
      std::uint64_t op = 0;
      do {
        op = random.below(15);
      } while (((allowed >> op) & 1U) == 0);
      // Some keys depend on the answers so far.
      const std::size_t key = random.next() + (random.below(4) == 0 ? carry : 0);
      const std::size_t i = first + (key % (hot != 0 ? hot : objects));
      carry = (carry * 31) + step(tx, db, op, i, static_cast<std::int8_t>(random.below(9)), carry);
    }
    return carry;
  }

  TXLANE_DETAIL_EITHER_SIDE
  template <class Tx, class Tables>
  static TXLANE_FN std::uint32_t step(Tx& tx, const Tables& db, std::uint64_t op, std::size_t i,
                                      std::int8_t some, std::uint32_t carry) {
    const auto row = db.depots[i];
    const auto bin = row.field(&depot::bins)[carry % 5];
    std::int64_t got = 0;
    // clang-format off
    switch (op) {
      case 0: tx.add(row.field(&depot::takings), some - 3); break;
      case 1: tx.add(row.field(&depot::stock), some); break;
      case 2: tx.add(db.counters[i], some - 1); break;
      case 3: got = tx.fetch_add(row.field(&depot::next), some - 4); break;
      case 4: got = tx.fetch_add(db.pairs[i].field(&halves::low), ~0U); break;
      case 5: got = tx.try_subtract(db.counters[i], some); break;
      case 6: got = tx.try_subtract(row.field(&depot::stock), some); break;
      case 7: got = tx.read(row.field(&depot::tax)) + tx.read(row.field(&depot::at)).z; break;
      case 8: tx.write(bin, static_cast<std::uint16_t>(tx.read(bin) + carry)); break;
      case 9: tx.write(row.field(&depot::at).field(&place::z), static_cast<int>(carry % 99)); break;
      case 10: got = tx.read(row.field(&depot::next)) + tx.read(db.counters[i]); break;
      case 11: tx.write(db.pairs[i].field(&halves::low), carry); break;
      case 12: got = tx.read(row).takings + tx.read(db.pairs[i]).high; break;
      case 13: tx.write(row, {.takings = some, .tax = some, .stock = some}); break;
      default: if (carry % 4 == 0) tx.cancel();
    }
    // clang-format on
    return static_cast<std::uint32_t>(got);
  }
};

struct member_body {
  member_program program;
  tables<array_ref> db;

  TXLANE_FN std::uint32_t operator()(transaction& tx, unsigned input) const {
    return program.run(tx, db, input);
  }
};

template <class T>
struct plain_ref {
  T* at;

  template <class Member, class Class>
  plain_ref<Member> field(Member Class::* member) const {
    return {&(at->*member)};
  }
  auto operator[](std::size_t i) const {
    if constexpr (requires { at->data(); }) return plain_ref<std::uint16_t>{&at->at(i)};
    else return plain_ref{at + i};
  }
};

struct serial_run {
  std::vector<std::function<void()>> undo;
  bool cancelled = false;

  template <class T>
  T read(plain_ref<T> object) {
    return *object.at;
  }
  template <class T>
  void write(plain_ref<T> object, std::type_identity_t<T> value) {
    if (cancelled) return;
    undo.emplace_back([object, old = *object.at] { *object.at = old; });
    *object.at = value;
  }
  template <class T>
  T fetch_add(plain_ref<T> object, std::int64_t delta) {
    const T old = *object.at;
    write(object, static_cast<T>(old + delta));
    return old;
  }
  template <class T>
  void add(plain_ref<T> object, std::int64_t delta) {
    fetch_add(object, delta);
  }
  template <class T>
  bool try_subtract(plain_ref<T> object, std::int64_t amount) {
    if (*object.at < amount) return false;
    fetch_add(object, -amount);
    return true;
  }
  void cancel() {
    for (; !undo.empty(); undo.pop_back()) undo.back()();
    cancelled = true;
  }
};

template <class... Options>
statistics expect_like_model(runtime& rt, const member_program& program, std::size_t count,
                             Options... how) {
  SCOPED_TRACE("seed " + std::to_string(program.seed));
  std::vector<depot> depots(program.objects, {.takings = -1, .tax = 7, .stock = 100});
  std::vector<halves> pairs(program.objects, {.low = 2, .high = -5});
  std::vector<std::int32_t> counters(program.objects, 40);
  const array<depot> real_depots(rt, depots);
  const array<halves> real_pairs(rt, pairs);
  const array<std::int32_t> real_counters(rt, counters);
  const member_body body{program, {real_depots.ref(), real_pairs.ref(), real_counters.ref()}};
  const auto done = rt.update(indices(count), body, with_order, how...);

  const tables<plain_ref> model{{depots.data()}, {pairs.data()}, {counters.data()}};
  for (const std::size_t input : done.order) {
    serial_run tx;
    EXPECT_EQ(done.results[input], program.run(tx, model, static_cast<unsigned>(input))) << input;
    EXPECT_EQ(done.status[input], tx.cancelled ? status::cancelled : status::committed) << input;
    if (members::HasFailure()) return done.stats;
  }
  EXPECT_EQ(real_depots.to_vector(), depots);
  EXPECT_EQ(real_pairs.to_vector(), pairs);
  EXPECT_EQ(real_counters.to_vector(), counters);
  return done.stats;
}

TEST_P(members, and_verbs_that_commute_match_a_serial_run) {
  constexpr std::array<std::uint32_t, 7> mixes{additions | numbers,
                                               additions | debits | cancels,
                                               0x24,
                                               additions | numbers | debits | other_members,
                                               numbers | debits | same_members | cancels,
                                               all_ops & ~whole_objects,
                                               all_ops};
  std::uint64_t seed = 0;
  on_each_epoch_layout(GetParam(), [&](runtime& rt) {
    const std::size_t count = (rt.ranks() == 1 ? 600U : 120U) / shortened_by;
    for (const std::uint32_t mix : mixes) {
      for (const std::uint32_t objects : {3U, 200U}) {
        const std::uint32_t longest = ++seed % 3 == 0 ? 2 : 6;
        expect_like_model(rt, {seed, objects, longest, mix}, count);
        expect_like_model(rt, {seed, objects, longest, mix}, count, in_order);
        if (members::HasFailure()) return;
      }
    }
  });
}

TEST_P(members, that_cross_ranks_together_match_a_serial_run) {
  constexpr std::array<std::uint32_t, 4> mixes{other_members, additions | numbers | cancels,
                                               all_ops & ~whole_objects, all_ops};
  std::uint64_t seed = 0;
  for (const std::uint32_t outbox : {0U, 4U}) {
    runtime rt({.scramble_seed = 1, .devices = 1, .outbox_capacity = outbox},
               {.device = GetParam(), .ranks = 2});
    for (const std::uint32_t mix : mixes) {
      for (const std::uint32_t hot : {2U, 12U})
        expect_like_model(rt, {++seed, 8192, 5, mix, hot}, 1200 / shortened_by);
    }
  }
}

/// As TPC-C's New-Order and Payment use a district.
struct take_member_number {
  array_ref<depot> depots;
  array_ref<std::uint32_t> orders;

  TXLANE_FN int operator()(transaction& tx, unsigned input) const {
    const object_ref<depot> row = depots[0];
    tx.add(row.field(&depot::takings), tx.read(row.field(&depot::tax)));
    if (!tx.try_subtract(row.field(&depot::at).field(&place::x), 1)) return -1;
    const int number = tx.fetch_add(row.field(&depot::next), 1);
    tx.write(orders[static_cast<std::size_t>(number)], input);
    return number;
  }
};

TEST_P(members, of_one_hot_row_make_no_transaction_wait) {
  constexpr int count = 1000;
  runtime planned({.epoch = count}, {.device = GetParam()});
  const array<depot> depots(planned, 1, {.tax = 3, .at = {.x = count}});
  const array<std::uint32_t> orders(planned, count);
  const auto done =
      planned.update(indices(count), take_member_number{depots.ref(), orders.ref()}, in_order);
  for (int i = 0; i < count; ++i) ASSERT_EQ(done.results[static_cast<std::size_t>(i)], i);
  EXPECT_THAT(orders.to_vector(), ::testing::ElementsAreArray(indices(count)));
  EXPECT_EQ(depots.to_vector()[0],
            (depot{.takings = 3 * std::int64_t{count}, .tax = 3, .next = count}));
  EXPECT_EQ(done.stats.engines.planned, count);
  EXPECT_EQ(done.stats.aborts, 0U);
  EXPECT_EQ(done.stats.most_conflicts, array_id::none);
}

TEST_P(members, commit_nothing_that_rests_on_a_provisional_answer) {
  runtime planned({.epoch = 64}, {.device = GetParam()});
  // At first every input takes the number 8. A failure gives its number back.
  const array<depot> depots(planned, 1, {.next = 8, .at = {.x = 20}});
  const array<std::uint32_t> orders(planned, 12);
  const auto done = planned.update(indices(30), take_member_number{depots.ref(), orders.ref()},
                                   in_order, std::nothrow);
  for (std::size_t i = 0; i < 30; ++i)
    EXPECT_EQ(done.status[i], i < 4 ? status::committed : status::out_of_range) << i;
  EXPECT_EQ(depots.to_vector()[0].next, 12);
  EXPECT_EQ(depots.to_vector()[0].at.x, 16);
}

/// Inputs 0 and 1 share a counter, and so do 2 and 3. Only input 1 reads one.
struct share_counters {
  array_ref<int> counters;

  TXLANE_FN int operator()(transaction& tx, unsigned input) const {
    if (input == 1) tx.read(counters[1]);
    return tx.fetch_add(counters[input < 4 ? input / 2 : input], 1);
  }
};

TEST_P(members, get_answers_where_the_only_reader_has_left_the_epoch) {
  runtime planned({.epoch = 64}, {.device = GetParam()});
  const array<int> counters(planned, 64);
  const auto done = planned.update(indices(64), share_counters{counters.ref()});
  EXPECT_EQ(done.results[0] + done.results[1], 1);
  EXPECT_EQ(done.results[2] + done.results[3], 1);
}

}  // namespace
}  // namespace txlane::test
