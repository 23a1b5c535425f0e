// Updates that cross ranks, and use members of one object in the same step.
#include "support/devices.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(shared_objects);

/// Its pieces have two words.
struct shop {
  std::int64_t takings, sales;
  std::uint32_t returns;
  std::int32_t visits;
  std::int64_t refunds;
  std::int64_t tax, ticket;
  std::int64_t name[24];
};

constexpr unsigned customers = 2000;

/// Two ranks have a shop each. Every input starts on its own rank, and owes a debt on the other.
struct town {
  runtime rt;
  array<shop> shops{rt, 2, {.returns = 5, .tax = 3}};
  array<std::int64_t> debts{rt, std::size_t{256} * customers};

  explicit town(device where, int max_versions = 1)
      : rt({.devices = 1, .replica_evidence = 1},
           {.device = where, .ranks = 2, .max_versions = max_versions}) {}
};

enum class errand : unsigned char { pay, take_ticket, look_at_all, follow_ticket };

struct visit {
  array_ref<shop> shops;
  array_ref<std::int64_t> debts;
  errand what;

  TXLANE_FN std::int64_t operator()(transaction& tx, unsigned i) const {
    const unsigned side = i / (customers / 2);
    const auto far = [&](std::int64_t number) {
      return debts[((1 - side) * debts.size() / 2) + static_cast<std::size_t>(number)];
    };
    const object_ref<shop> own = shops[side];
    if (what == errand::follow_ticket) {
      const std::int64_t ticket = tx.fetch_add(own.field(&shop::ticket), 1);
      tx.write(far(ticket), i + 1);
      return ticket;
    }
    const std::int64_t tax = tx.read(own.field(&shop::tax));
    tx.add(far(i), tax);
    tx.add(own.field(&shop::takings), tax);
    tx.add(own.field(&shop::returns), ~0U);
    tx.add(own.field(&shop::visits), 2);
    if (what == errand::look_at_all) return (tx.read(own).takings / tax) - 1;
    if (what == errand::pay) return 0;
    const std::int64_t ticket = tx.read(own.field(&shop::name)[9]);
    tx.write(own.field(&shop::name)[9], ticket + 1);
    return ticket;
  }

  TXLANE_FN std::int64_t operator()(read_transaction& tx, std::size_t i) const {
    return tx.read(shops[i % 2]).takings;
  }
};

outcome<std::int64_t> run_errands(town& in, errand what) {
  return in.rt.update(indices(customers), visit{in.shops.ref(), in.debts.ref(), what});
}

void expect_all_paid(const town& in) {
  for (const shop& one : in.shops.to_vector()) {
    EXPECT_EQ(one.takings, 3 * customers / 2);
    EXPECT_EQ(one.returns, 5 - (customers / 2));
    EXPECT_EQ(one.visits, customers);
    EXPECT_EQ(one.sales | one.refunds, 0);
  }
}

void expect_each_ticket_once(const outcome<std::int64_t>& done) {
  std::vector<std::int64_t> tickets(done.results.begin(), done.results.end());
  std::ranges::sort(tickets);
  for (std::size_t i = 0; i < customers; ++i) ASSERT_EQ(tickets[i], i / 2);
}

TEST_P(shared_objects, let_readers_and_adders_commit_in_one_step) {
  town in(GetParam());
  const statistics stats = run_errands(in, errand::pay).stats;
  expect_all_paid(in);
  EXPECT_EQ(stats.lanes.slow, customers);
  EXPECT_EQ(stats.messages, 3 * customers);  // None has had to fetch its debt twice.
  EXPECT_LT(stats.steps, customers / 50);
}

TEST_P(shared_objects, give_a_member_that_is_read_and_then_written_to_one_at_a_time) {
  town in(GetParam());
  expect_each_ticket_once(run_errands(in, errand::take_ticket));
  expect_all_paid(in);
}

TEST_P(shared_objects, show_a_run_its_own_additions_when_it_reads_them_whole) {
  town in(GetParam());
  expect_each_ticket_once(run_errands(in, errand::look_at_all));
  expect_all_paid(in);
}

TEST_P(shared_objects, are_shared_again_in_the_next_batch) {
  town in(GetParam());
  in.rt.update(indices(1), visit{in.shops.ref(), in.debts.ref(), errand::look_at_all});
  EXPECT_EQ(run_errands(in, errand::pay).stats.messages, 3 * customers);
}

TEST_P(shared_objects, end_an_update_whose_replays_find_other_keys) {
  town in(GetParam());
  const outcome<std::int64_t> done = run_errands(in, errand::follow_ticket);
  expect_each_ticket_once(done);
  EXPECT_LT(done.stats.steps, 2 * customers);
  const std::vector<std::int64_t> debts = in.debts.to_vector();
  for (unsigned i = 0; i < customers; ++i) {
    const std::size_t first = i < customers / 2 ? debts.size() / 2 : 0;
    ASSERT_EQ(debts[first + static_cast<std::size_t>(done.results[i])], i + 1);
  }
}

TEST_P(shared_objects, tell_suspended_replicas_of_their_changes) {
  town in(GetParam(), 2);
  const auto takings_on_replicas = [&] {
    in.rt.refresh();
    const auto seen = in.rt.read_only(std::array<std::size_t, 2>{1, 0},
                                      visit{in.shops.ref(), in.debts.ref(), errand::pay}, stale);
    EXPECT_EQ(seen.stats.lanes.replica, 2);
    return std::vector(seen.results.begin(), seen.results.end());
  };
  EXPECT_LT(run_errands(in, errand::pay).stats.steps, customers / 2);
  EXPECT_THAT(takings_on_replicas(), ::testing::Each(3 * customers / 2));
}

}  // namespace
}  // namespace txlane::test
