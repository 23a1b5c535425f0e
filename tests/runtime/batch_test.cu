// Batches: their inputs, results, statuses, statistics and serial order.
#include <algorithm>
#include <array>
#include <deque>
#include <ranges>
#include <span>

#include "support/bank.hpp"
#include "support/devices.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TXLANE_DEVICE_SUITE(batch);

struct look_up {
  array_ref<std::int64_t> balance;

  template <class Tx>
  TXLANE_FN std::int64_t operator()(Tx& tx, unsigned account) const {
    return tx.read(balance[account]);
  }
};

// nvcc allows no extended lambda in a test's own body, which is a private member.
outcome<bool> pay_by_lambda(runtime& rt, array_ref<std::int64_t> balance,
                            const std::vector<transfer>& transfers) {
  return rt.update(transfers,
                   [=] TXLANE_FN(transaction & tx, transfer t) { return pay{balance}(tx, t); });
}

TEST_P(batch, runs_a_lambda_for_each_input) {
  const array<std::int64_t> accounts(rt(), 4, 100);
  const auto done = pay_by_lambda(rt(), accounts.ref(), {{0, 1, 30}, {2, 3, 101}, {3, 3, 100}});
  EXPECT_THAT(done.results, ElementsAre(true, false, true));
  EXPECT_THAT(done.status, Each(status::committed));
  EXPECT_EQ(done.stats.commits, 3);
  EXPECT_GT(done.stats.seconds, 0);
  EXPECT_TRUE(done.order.empty());
  EXPECT_THAT(accounts.to_vector(), ElementsAre(70, 130, 100, 100));
}

TEST_P(batch, may_be_empty) {
  const array<std::int64_t> accounts(rt(), 1, 5);
  const auto done = rt().update(std::vector<transfer>{}, pay{accounts.ref()}, with_order);
  EXPECT_TRUE(done.results.empty() && done.status.empty() && done.order.empty());
  EXPECT_EQ(done.results.begin(), done.results.end());
  EXPECT_EQ(done.stats.commits, 0);
}

TEST_P(batch, takes_any_contiguous_range_and_can_leave_results_on_the_device) {
  const array<std::int64_t> accounts(rt(), std::vector<std::int64_t>{2, 0, 1});
  const look_up body{accounts.ref()};
  const unsigned plain[] = {2, 0};
  EXPECT_THAT(rt().read_only(plain, body).results, ElementsAre(1, 2));
  EXPECT_THAT(rt().read_only(std::array{1U}, body).results, ElementsAre(0));

  const device_vector<unsigned> zeros(raw(), 3);
  const auto done = rt().read_only(zeros.span(), body);
  const array<std::int64_t> fed(rt(), std::span(done.results.device_data(), done.results.size()));
  EXPECT_THAT(fed.to_vector(), ElementsAre(2, 2, 2));
}

TEST_P(batch, takes_any_sized_random_access_range) {
  const array<std::int64_t> accounts(rt(), std::vector<std::int64_t>{5, 6, 7, 8});
  const look_up body{accounts.ref()};
  EXPECT_THAT(rt().read_only(std::views::iota(1U, 4U), body).results, ElementsAre(6, 7, 8));
  EXPECT_TRUE(rt().read_only(std::views::iota(3U, 3U), body).results.empty());
  const auto backwards =
      std::views::iota(0U, 4U) | std::views::transform([](unsigned i) { return 3 - i; });
  EXPECT_THAT(rt().read_only(backwards, body).results, ElementsAre(8, 7, 6, 5));
  EXPECT_THAT(rt().read_only(std::deque{2U, 0U}, body).results, ElementsAre(7, 5));
}

TEST_P(batch, fails_a_ref_whose_array_has_gone) {
  array<std::int64_t> accounts(rt(), 2, 100);
  const array_ref<std::int64_t> old = accounts.ref();
  accounts = array<std::int64_t>(rt(), 2, 200);
  const array<std::int64_t> in_its_place(rt(), 2, 300);
  const std::vector<transfer> one{{0, 1, 1}};
  EXPECT_THAT([&] { rt().update(one, pay{old}); }, fails_with("destroyed or assigned to"));
  EXPECT_THAT(rt().update(std::vector(40, one[0]), pay{old}, in_order, std::nothrow).status,
              Each(status::expired));
  EXPECT_THAT(rt().read_only(indices(1), look_up{old}, std::nothrow).status, Each(status::expired));
  EXPECT_THAT(accounts.to_vector(), Each(200));
  EXPECT_THAT(in_its_place.to_vector(), Each(300));
}

TEST_P(batch, reports_an_order_whose_serial_run_gives_the_same_outcome) {
  for (const std::uint32_t count : {2U, 37U, 5000U}) {
    const std::vector<transfer> transfers = random_transfers(20'000, count, count);
    const array<std::int64_t> accounts(rt(), count, 80);
    const auto done = rt().update(transfers, pay{accounts.ref()}, with_order);

    std::vector<std::int64_t> model(count, 80);
    ASSERT_EQ(done.order.size(), transfers.size());
    for (const std::size_t i : done.order) {
      const auto [from, to, amount] = transfers[i];
      ASSERT_EQ(done.results[i], model[from] >= amount) << i;
      model[from] -= done.results[i] ? amount : 0;
      model[to] += done.results[i] ? amount : 0;
    }
    EXPECT_EQ(accounts.to_vector(), model);
    EXPECT_GT(std::ranges::count(done.results, false), 0);
  }
}

/// Composes two payments: both happen, or neither.
struct relay {
  pay step;

  TXLANE_FN int operator()(transaction& tx, transfer t) const {
    if (step(tx, t) && step(tx, {.from = t.to, .to = t.to + 1, .amount = 2 * t.amount})) return 1;
    tx.cancel();
    tx.write(step.balance[t.from], -1);
    return -1;
  }
};

TEST_P(batch, drops_all_writes_of_a_cancelled_transaction) {
  const array<std::int64_t> accounts(rt(), 6, 10);
  const auto done =
      rt().update(std::vector<transfer>{{0, 1, 10}, {3, 4, 11}}, relay{{accounts.ref()}});
  EXPECT_THAT(done.status, ElementsAre(status::committed, status::cancelled));
  EXPECT_THAT(done.results, ElementsAre(1, -1));
  EXPECT_EQ(done.stats.commits, 1);
  EXPECT_EQ(done.stats.cancels, 1);
  EXPECT_THAT(accounts.to_vector(), ElementsAre(0, 0, 30, 10, 10, 10));
}

TEST_P(batch, counts_a_cancel_or_a_failure_after_small_ones_that_all_committed) {
  const array<std::int64_t> accounts(rt(), 6, 100);
  const relay body{{accounts.ref()}};
  const auto run = [&](transfer one) {
    return rt().update(std::vector{one}, body, std::nothrow).stats;
  };
  for (int i = 0; i < 3; ++i) {
    for (int quiet = 0; quiet < i; ++quiet) EXPECT_EQ(run({0, 1, 1}).commits, 1);
    EXPECT_EQ(run({0, 1, 1000}).cancels, 1);
    for (int quiet = 0; quiet < i; ++quiet) EXPECT_EQ(run({0, 1, 1}).commits, 1);
    EXPECT_EQ(run({9, 1, 1}).failures, 1);
  }
}

TEST_P(batch, rolls_back_a_failure_completes_the_rest_and_then_throws) {
  const array<std::int64_t> accounts(rt(), 4, 100);
  const std::vector<transfer> transfers{{0, 1, 1}, {2, 4, 5}, {2, 3, 7}, {9, 0, 1}};
  EXPECT_THAT([&] { rt().update(transfers, pay{accounts.ref()}); },
              fails_with("input 1 failed: an index is out of range"));
  EXPECT_THAT(accounts.to_vector(), ElementsAre(99, 101, 93, 107));

  const auto done = rt().update(transfers, pay{accounts.ref()}, std::nothrow);
  EXPECT_THAT(done.status, ElementsAre(status::committed, status::out_of_range, status::committed,
                                       status::out_of_range));
  EXPECT_THAT(done.results, ElementsAre(true, false, true, false));
  EXPECT_EQ(done.stats.failures, 2);
  EXPECT_EQ(done.stats.commits, 2);
}

TEST_P(batch, refuses_an_array_of_another_runtime) {
  runtime other({.device = GetParam()});
  const array<std::int64_t> foreign(other, 2, 100);
  EXPECT_THAT([&] { rt().update(std::vector<transfer>{{0, 1, 1}}, pay{foreign.ref()}); },
              fails_with("another runtime"));
  EXPECT_THAT(foreign.to_vector(), Each(100));
}

struct is_payment {
  TXLANE_FN bool operator()(transfer t) const { return t.amount % 4 != 0; }
};

struct pay_quietly {
  pay step;
  TXLANE_FN void operator()(transaction& tx, transfer t) const { step(tx, t); }
};

struct audit {
  array_ref<std::int64_t> balance;

  TXLANE_FN std::int64_t operator()(read_transaction& tx, transfer /*unused*/) const {
    std::int64_t sum = 0;
    for (std::size_t i = 0; i < balance.size(); ++i) sum += tx.read(balance[i]);
    return sum;
  }
};

TEST_P(batch, mixes_updates_with_reads_that_see_whole_states) {
  const std::vector<transfer> inputs = random_transfers(8000, 40, 1);
  const array<std::int64_t> accounts(rt(), 40, 500);
  const auto done =
      rt().mixed(inputs, is_payment{}, pay_quietly{{accounts.ref()}}, audit{accounts.ref()});
  for (std::size_t i = 0; i < inputs.size(); ++i)
    ASSERT_EQ(done.results[i], is_payment{}(inputs[i]) ? 0 : 40 * 500) << i;

  std::uint64_t by_reason = 0;
  for (unsigned i = 0; i < detail::abort_reasons; ++i)
    by_reason += done.stats.aborts_for(static_cast<abort_reason>(i));
  EXPECT_EQ(by_reason, done.stats.aborts);
}

struct count_attempts {
  array_ref<int> counter;
  detail::word* attempts;

  TXLANE_FN void operator()(transaction& tx, unsigned /*unused*/) const {
    detail::fetch_add(attempts, 1);
    const int seen = tx.read(counter[0]);
    detail::pause(0);
    tx.write(counter[0], seen + 1);
  }
};

TEST_P(batch, counts_every_attempt_and_loses_no_addition_to_one_object) {
  const array<int> counter(rt(), 1);
  const device_vector<detail::word> attempts(raw(), 1);
  const count_attempts body{.counter = counter.ref(), .attempts = attempts.data()};
  detail::word counted = 0;
  std::uint64_t planned = 0;
  for (int i = 0; i < 200; ++i) {
    const statistics stats = rt().update(indices(10), body).stats;
    counted += stats.commits + stats.aborts_for(abort_reason::conflict);
    planned += stats.engines.planned;
  }
  // An epoch runs a body twice with no abort, and on many ranks routing runs and replays do too.
  EXPECT_EQ(planned, 0);
  if (rt().ranks() == 1) {
    EXPECT_THAT(attempts.to_vector(), ElementsAre(counted));
  }
  rt().update(indices(20'000), body);
  EXPECT_THAT(counter.to_vector(), ElementsAre(22'000));
}

/// Swaps a neighbour's committed value in, without owning the neighbour.
struct peek_around {
  array_ref<std::int64_t> values;

  TXLANE_FN bool operator()(transaction& tx, unsigned i) const {
    const std::int64_t mine = tx.read(values[i % values.size()]);
    tx.write(values[i % values.size()], -1);
    const bool committed =
        tx.peek(values[i % values.size()]) == mine && tx.peek(values[(i + 1) % values.size()]) >= 7;
    tx.write(values[i % values.size()], mine + 1);
    return committed;
  }
};

TEST_P(batch, peeks_see_only_committed_values) {
  const array<std::int64_t> values(rt(), 50, 7);
  EXPECT_THAT(rt().update(indices(10'000), peek_around{values.ref()}).results, Each(true));
  EXPECT_THAT(values.to_vector(), Each(207));
}

TEST_P(batch, stale_reads_see_earlier_batches_after_a_refresh) {
  runtime relaxed({.device = GetParam(), .max_versions = 8});
  const array<std::int64_t> accounts(relaxed, 2, 10);
  relaxed.update(std::vector<transfer>{{0, 1, 3}}, pay{accounts.ref()});
  relaxed.refresh();
  EXPECT_THAT(relaxed.read_only(indices(2), look_up{accounts.ref()}, stale).results,
              ElementsAre(7, 13));
}

TEST_P(batch, and_its_outcome_outlive_the_runtime) {
  outcome<std::int64_t> done;
  {
    runtime brief({.device = GetParam()});
    const array<std::int64_t> accounts(brief, 2, 9);
    done = brief.read_only(indices(2), look_up{accounts.ref()});
  }
  EXPECT_THAT(done.results, ElementsAre(9, 9));
}

}  // namespace
}  // namespace txlane::test
