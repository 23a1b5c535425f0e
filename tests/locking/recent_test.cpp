// What an attempt remembers of its last arrays and objects never changes an answer.
#include <array>
#include <deque>

#include "bench/random.hpp"
#include "support/devices.hpp"

namespace txlane::test {
namespace {

using row = std::array<std::uint64_t, 3>;

struct pair_of_counts {
  std::uint32_t first, second;
  bool operator==(const pair_of_counts&) const = default;
};

struct wide_counts : pair_of_counts {
  row rest;
  bool operator==(const wide_counts&) const = default;
};

/// More arrays than an attempt remembers, with more objects than fit its thread's own memory.
template <class T>
class tables {
 public:
  static constexpr std::size_t arrays = 11;
  static constexpr std::size_t objects = 2 * arrays;

  explicit tables(runtime& rt) {
    for (std::size_t i = 0; i < arrays; ++i) shared_.emplace_back(rt, objects / arrays);
  }

  /// Mostly it comes back to one of a few objects.
  void step(transaction& tx, app::random_stream& random) {
    latest_ = (latest_ + (random.below(4) == 0 ? random.next() : random.below(5) + objects - 2)) %
              objects;
    const object_ref<T> object = shared_[latest_ % arrays].ref()[latest_ / arrays];
    T& own = own_.at(latest_);
    const std::uint64_t verb = random.below(6);
    if (verb == 0 && tx.alive()) ++own.first;
    if (verb == 1 && tx.alive()) ++own.second;
    if (verb == 0) tx.write(object, own);
    if (verb == 1) tx.write(object.field(&T::second), own.second);
    if (verb == 2) expect(tx.read(object) == own);
    if (verb == 3) expect(tx.read(object.field(&T::second)) == own.second);
    if (verb == 4) expect(tx.scout(object) == own);
    if (verb == 5) expect(tx.peek(object) == committed_.at(latest_));
  }

  void drop() { own_ = committed_; }
  void commit() { committed_ = own_; }
  int wrong_answers() const { return wrong_answers_; }

 private:
  void expect(bool right) { wrong_answers_ += right ? 0 : 1; }

  std::deque<array<T>> shared_;
  std::array<T, objects> own_{};
  std::array<T, objects> committed_{};
  std::size_t latest_ = 0;
  int wrong_answers_ = 0;
};

TEST(recent_objects, give_every_verb_the_answer_of_a_serial_model) {
  runtime rt({.device = device::cpu});
  tables<pair_of_counts> narrow(rt);
  tables<wide_counts> wide(rt);
  app::random_stream random(1, 0);
  for (int lap = 0; lap < 200; ++lap) {
    const std::uint64_t cancel_at = random.below(400);
    const auto done = atomically(rt.context(), [&](transaction& tx) {
      for (std::uint64_t step = 0; step < 100; ++step) {
        narrow.step(tx, random);
        wide.step(tx, random);
        if (step != cancel_at) continue;
        tx.cancel();
        narrow.drop();
        wide.drop();
      }
    });
    EXPECT_EQ(done.status, cancel_at < 100 ? status::cancelled : status::committed);
    narrow.commit();
    wide.commit();
  }
  EXPECT_EQ(narrow.wrong_answers(), 0);
  EXPECT_EQ(wide.wrong_answers(), 0);
}

TEST(recent_objects, do_not_let_a_scout_go_round_them_for_ever) {
  runtime rt({.device = device::cpu});
  const array<row> nodes(rt, 2);
  int runs = 0;
  const auto done = atomically(rt.context(), [&](transaction& tx) {
    if (++runs > 1) return;
    tx.write(nodes.ref()[0], {1});
    tx.write(nodes.ref()[1], {0});
    std::uint64_t at = 0;
    for (std::size_t hops = 0; hops <= max_objects_per_transaction; ++hops)
      at = tx.scout(nodes.ref()[at])[0];
  });
  EXPECT_EQ(done.status, status::committed);
  EXPECT_EQ(runs, 2);
}

TEST(known_arrays, admit_only_a_live_token_with_a_cell) {
  std::vector<detail::word> live(detail::directory::slots, 7);
  const detail::word token = (detail::word{5} * detail::directory::slots) + 3;
  live[3] = token;
  detail::known_arrays known({live.data()});
  detail::cell object{};
  for (detail::word stale = 0; stale < 7; ++stale) EXPECT_FALSE(known.admits({&object, stale}));
  EXPECT_TRUE(known.admits({&object, token}));
  EXPECT_FALSE(known.admits({nullptr, token}));
  EXPECT_FALSE(known.admits({&object, token - detail::directory::slots}));
  EXPECT_TRUE(known.admits({&object, token}));
}

}  // namespace
}  // namespace txlane::test
