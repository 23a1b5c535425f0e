// The bank without transactions: with ordered locks, and with bare atomics.
#include <txlane/platform/atomic.hpp>
#include <txlane/platform/thread.hpp>

#include "bench/bank_launch.hpp"

namespace txlane::app {
namespace {

using detail::word;

/// The lock shares a memory sector with the balance that it guards.
struct alignas(16) account {
  word lock;
  word balance;
};

/// A single balance needs no lock: one load of it is atomic.
struct reading_teller {
  account* accounts;

  TXLANE_FN std::int64_t look_up(std::uint32_t i) const {
    return static_cast<std::int64_t>(detail::load(&accounts[i].balance));
  }
  TXLANE_FN std::int64_t look_up_at_rest(std::uint32_t i) const {
    return static_cast<std::int64_t>(accounts[i].balance);
  }
};

struct locking_teller : reading_teller {
  static constexpr bool may_overdraw = false;

  TXLANE_FN bool transfer(bank_request t) const {
    account& first = accounts[detail::smaller(t.from, t.to)];
    account& second = accounts[t.from < t.to ? t.to : t.from];
    lock(first);
    lock(second);
    detail::fence_acquire();  // Pairs with the release below.
    const std::int64_t have = look_up(t.from);
    const std::int64_t had = look_up(t.to);
    const bool enough = have >= t.amount;
    if (enough) {
      detail::store(&accounts[t.from].balance, static_cast<word>(have - t.amount));
      detail::store(&accounts[t.to].balance, static_cast<word>(had) + static_cast<word>(t.amount));
    }
    detail::fence_release();  // One fence serves both locks.
    detail::store(&second.lock, 0);
    detail::store(&first.lock, 0);
    return enough;
  }

  /// A GPU is fastest spinning on the exchange; a CPU spins in its cache, and yields to a holder
  /// that was preempted.
  static TXLANE_FN void lock(account& wanted) {
    while (detail::exchange(&wanted.lock, 1) != 0) {
#ifndef __CUDA_ARCH__
      for (unsigned spins = 0; detail::load(&wanted.lock) != 0; ++spins) {
        if (spins > 1024) detail::pause(0);
      }
#endif
    }
  }
};

/// No isolation and no test for funds: the least that moving money can cost.
struct adding_teller : reading_teller {
  static constexpr bool may_overdraw = true;

  TXLANE_FN bool transfer(bank_request t) const {
    detail::fetch_add(&accounts[t.from].balance, static_cast<word>(-t.amount));
    detail::fetch_add(&accounts[t.to].balance, static_cast<word>(t.amount));
    return true;
  }
};

struct open_account {
  account* accounts;
  const std::int64_t* openings;
  TXLANE_FN void operator()(std::size_t i) const {
    accounts[i] = {.lock = 0, .balance = static_cast<word>(openings[i])};
  }
};

struct copy_balance {
  const account* accounts;
  std::int64_t* balances;
  TXLANE_FN void operator()(std::size_t i) const {
    balances[i] = static_cast<std::int64_t>(accounts[i].balance);
  }
};

template <class Teller>
class plain_accounts {
 public:
  static constexpr bool may_overdraw = Teller::may_overdraw;

  explicit plain_accounts(const bank_data& data)
      : data_(&data), accounts_(data.on, data.openings.size()) {}

  Teller teller() const { return {{accounts_.data()}}; }
  void reset() const {
    data_->on.for_each(accounts_.size(), open_account{.accounts = accounts_.data(),
                                                      .openings = data_->openings.data()});
  }
  void copy_balances(std::span<std::int64_t> to) const {
    data_->on.for_each(accounts_.size(),
                       copy_balance{.accounts = accounts_.data(), .balances = to.data()});
  }

 private:
  const bank_data* data_;
  device_vector<account> accounts_;
};

}  // namespace

measurement measure_bank_locks(const bank_data& data) {
  return measure_kernel(data, plain_accounts<locking_teller>(data));
}

measurement measure_bank_atomics(const bank_data& data) {
  return measure_kernel(data, plain_accounts<adding_teller>(data));
}

}  // namespace txlane::app
