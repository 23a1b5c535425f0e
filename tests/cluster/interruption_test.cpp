// A batch on several ranks that its caller stops, as Python does at Ctrl-C.
#include <numeric>

#include "support/bank.hpp"
#include "support/devices.hpp"

namespace txlane::test {
namespace {

struct interrupt : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// It also counts itself, in the second half of the array.
struct counted_pay {
  array_ref<std::int64_t> balance;

  TXLANE_FN void operator()(transaction& tx, transfer t) const {
    pay{balance}(tx, t);
    tx.add(balance[(balance.size() / 2) + t.from], 1);
  }
};

/// Returns how many of the transfers have committed.
std::int64_t interrupt_after(int looks, runtime& rt, const array<std::int64_t>& accounts,
                             const std::vector<transfer>& transfers, bool ordered) {
  using bodies = detail::program<transfer, void, detail::no_body, counted_pay, detail::no_body>;
  const detail::typed_batch<void, bodies> typed{.bodies = {{}, {accounts.ref()}, {}}, .failed = {}};
  detail::batch work = typed.erased({.input_order = ordered, .callers_stream = std::nullopt});
  [[maybe_unused]] const auto kept = detail::describe_inputs(work, transfers);
  work.between_launches = [&] {
    if (--looks == 0) throw interrupt("stop");
  };
  outcome<void> done;
  EXPECT_THROW(detail::run_batch(*detail::runtime_access::state(rt), work, done), interrupt);
  const std::vector<std::int64_t> all = accounts.to_vector();
  const auto counts = all.begin() + (std::ssize(all) / 2);
  const std::int64_t opening = 100 * std::ssize(all) / 2;
  EXPECT_EQ(std::reduce(all.begin(), counts), opening);
  return std::reduce(counts, all.end()) - opening;
}

TEST(interrupted_ranks, keep_whole_transactions_and_run_the_next_batch) {
  constexpr std::size_t count = 20'000;
  for (const std::uint32_t size : {3U, 2000U}) {
    for (const bool ordered : {false, true}) {
      SCOPED_TRACE(std::to_string(size) + (ordered ? " in order" : ""));
      runtime rt({.scramble_seed = size, .devices = 2, .epoch = 200},
                 {.device = device::cpu, .ranks = 3});
      const array<std::int64_t> accounts(rt, 2 * std::size_t{size}, 100);
      const std::int64_t committed =
          interrupt_after(30, rt, accounts, random_transfers(count, size, 1), ordered);
      EXPECT_GT(committed, 0);
      EXPECT_LT(committed, count);
      EXPECT_EQ(rt.update(random_transfers(300, size, 2), pay{accounts.ref()}).stats.commits, 300);
    }
  }
}

}  // namespace
}  // namespace txlane::test
