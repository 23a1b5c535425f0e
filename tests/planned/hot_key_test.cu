// Batches in any order that crowd onto a few objects, and additions.
#include "support/bank.hpp"
#include "support/random_program.hpp"

namespace txlane::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TXLANE_DEVICE_SUITE(hot_keys);

runtime always_in_epochs(unsigned size) {
  return runtime({.epoch = size}, {.device = hot_keys::GetParam()});
}

TEST_P(hot_keys, random_programs_in_epochs_match_a_serial_run_in_the_reported_order) {
  std::uint64_t seed = 0;
  for (const std::uint32_t objects : {1U, 5U, 700U}) {
    for (const auto& [longest, verbs] : {std::pair{4U, 1U}, {2U, 4U}, {4U, 4U}, {6U, 6U}}) {
      SCOPED_TRACE(++seed);
      runtime planned = always_in_epochs(seed % 2 == 0 ? 33 : 1000);
      expect_serial(planned, {.seed = seed, .objects = objects, .longest = longest, .verbs = verbs},
                    1500);
    }
  }
}

/// Every input takes its own stock and adds to two totals, unless it cancels.
struct sell {
  array_ref<int> stock;
  array_ref<signed char> wrapping;
  array_ref<std::int64_t> takings;

  TXLANE_FN void operator()(transaction& tx, unsigned i) const {
    tx.add(takings[0], -std::int64_t{i});
    tx.write(stock[i], tx.read(stock[i]) - 1);
    tx.add(wrapping[0], -3);
    if (i % 4 == 0) tx.cancel();
  }
};

statistics expect_exact_sales(runtime& rt, unsigned count) {
  const array<int> stock(rt, count, 1);
  const array<signed char> wrapping(rt, 1);
  const array<std::int64_t> takings(rt, 1, 7);
  const statistics stats =
      rt.update(indices(count), sell{stock.ref(), wrapping.ref(), takings.ref()}).stats;
  std::int64_t sum = 7;
  std::vector<int> left(count, 1);
  for (unsigned i = 0; i < count; ++i) {
    if (i % 4 == 0) continue;
    sum -= i;
    left[i] = 0;
  }
  EXPECT_THAT(takings.to_vector(), ElementsAre(sum));
  EXPECT_THAT(wrapping.to_vector(),
              ElementsAre(static_cast<signed char>(-3 * static_cast<int>(count / 4 * 3))));
  EXPECT_TRUE(stock.to_vector() == left);
  EXPECT_EQ(stats.cancels, count / 4);
  EXPECT_EQ(stats.commits, count - (count / 4));
  return stats;
}

TEST_P(hot_keys, additions_in_epochs_never_conflict_and_roll_back_with_their_transaction) {
  runtime planned = always_in_epochs(5000);
  EXPECT_EQ(expect_exact_sales(planned, 20'000).aborts, 0);
}

/// The first to come finds the counter closed, so its epoch takes all of them for writers.
struct open_and_count {
  struct counter {
    std::int64_t open;
    std::int64_t count;
  };
  array_ref<counter> counters;

  TXLANE_FN void operator()(transaction& tx, unsigned i) const {
    const auto one = counters[i];
    if (tx.read(one.field(&counter::open)) == 0) tx.write(one.field(&counter::open), 1);
    tx.add(one.field(&counter::count), 1);
  }
};

TEST_P(hot_keys, an_epoch_that_is_given_up_for_its_chain_loses_nothing) {
  const auto expect_exact = [](auto... how) {
    constexpr unsigned count = 8000;
    runtime planned = always_in_epochs(count);
    const array<open_and_count::counter> counters(planned, count + 1);
    const open_and_count body{counters.ref()};
    planned.update(indices(count), body, how...);  // Its epochs grow.
    const auto done = planned.update(std::vector<unsigned>(count, count), body, how...);
    EXPECT_EQ(done.stats.engines.planned, count);
    EXPECT_EQ(counters.to_vector().back().count, count);
  };
  expect_exact();
  expect_exact(in_order);
}

TEST_P(hot_keys, statistics_name_the_engine_and_the_array_at_fault) {
  const auto sell_one = [](runtime& rt, auto... how) {
    const array<signed char> wrapping(rt, 1);
    const array<int> stock(rt, 2);
    const array<std::int64_t> takings(rt, 1);
    const statistics stats = rt.update(std::vector<unsigned>(20'000, 1),
                                       sell{stock.ref(), wrapping.ref(), takings.ref()}, how...)
                                 .stats;
    EXPECT_EQ(stats.engines.locking + stats.engines.planned + stats.engines.distributed, 20'000);
    // Under locking the first object that the body touches takes all the conflicts.
    const array_id expected = stats.engines.planned == 20'000 ? stock.id() : takings.id();
    return std::pair(stats, stats.most_conflicts == expected);
  };
  runtime planned = always_in_epochs(5000);
  const auto [in_epochs, named] = sell_one(planned);
  EXPECT_EQ(in_epochs.engines.planned, 20'000);
  EXPECT_TRUE(named);
  runtime ranks({.devices = 1}, {.device = GetParam(), .ranks = 2});
  const auto [in_steps, named_on_ranks] = sell_one(ranks, with_order);
  EXPECT_EQ(in_steps.engines.distributed, 20'000);
  EXPECT_TRUE(named_on_ranks);

  const array<std::int64_t> accounts(rt(), 2, 9);
  const statistics calm = rt().update(std::vector<transfer>{{0, 1, 1}}, pay{accounts.ref()}).stats;
  EXPECT_EQ(calm.engines.locking, 1);
  EXPECT_EQ(calm.most_conflicts, array_id::none);
}

TEST_P(hot_keys, additions_are_exact_however_they_run) {
  expect_exact_sales(rt(), on_gpu() ? 400'000 : 20'000);
  rt().context();
  expect_exact_sales(rt(), 2000);
  for (const int k : {1, 4}) {
    runtime ranks({.scramble_seed = 2, .devices = 1},
                  {.device = GetParam(), .ranks = 3, .max_versions = k});
    const statistics stats = expect_exact_sales(ranks, 20'000);
    EXPECT_EQ(stats.lanes.local + stats.lanes.forward + stats.lanes.slow, 20'000);
  }
}

TEST_P(hot_keys, on_ranks_cost_far_fewer_messages_than_there_are_transactions) {
  runtime ranks({.devices = 1}, {.device = GetParam(), .ranks = 3, .max_versions = 4});
  const array<int> stock(ranks, 2);
  const array<signed char> wrapping(ranks, 1);
  const array<std::int64_t> takings(ranks, 1);
  const std::vector<unsigned> sales(50'000, 1);
  EXPECT_LT(ranks.update(sales, sell{stock.ref(), wrapping.ref(), takings.ref()}).stats.messages,
            5000);
  EXPECT_THAT(takings.to_vector(), ElementsAre(-50'000));
  EXPECT_THAT(stock.to_vector(), ElementsAre(0, -50'000));
}

TEST_P(hot_keys, transfers_on_ranks_stay_exact_when_the_crowd_comes_and_goes) {
  runtime ranks({.devices = 1}, {.device = GetParam(), .ranks = 4});
  constexpr std::uint32_t size = 1U << 16U;
  const array<std::int64_t> accounts(ranks, size, 500);
  std::vector<transfer> transfers = random_transfers(60'000, size, 1);
  for (std::size_t i = 0; i < transfers.size(); ++i) {
    if (i % 15'000 < 2000) transfers[i].from %= 3;
  }
  const outcome<bool> done = ranks.update(transfers, pay{accounts.ref()});
  const std::vector<std::int64_t> now = accounts.to_vector();
  EXPECT_TRUE(now == after(std::vector<std::int64_t>(size, 500), transfers, done.results));
  EXPECT_THAT(now, Each(::testing::Ge(0)));
  EXPECT_EQ(done.stats.commits, transfers.size());
}

}  // namespace
}  // namespace txlane::test
