// The bank workload through txlane's public interface, and the choice of engine.
#include <txlane/txlane.hpp>

#include "bench/bank_launch.hpp"

namespace txlane::app {
namespace {

struct pay {
  array_ref<std::int64_t> balance;

  TXLANE_FN bool operator()(transaction& tx, bank_request t) const {
    const auto have = tx.read(balance[t.from]);
    if (have < t.amount) return false;
    tx.write(balance[t.from], have - t.amount);
    tx.write(balance[t.to], tx.read(balance[t.to]) + t.amount);
    return true;
  }
};

struct look_up_balance {
  array_ref<std::int64_t> balance;

  TXLANE_FN std::int64_t operator()(read_transaction& tx, std::uint32_t account) const {
    return tx.read(balance[account]);
  }
  TXLANE_FN std::int64_t operator()(read_transaction& tx, bank_request r) const {
    return tx.read(balance[r.from]);
  }
};

struct is_transfer {
  TXLANE_FN bool operator()(bank_request r) const { return r.is_transfer(); }
};

/// Transactions inside the caller's own kernel.
struct atomic_teller {
  context ctx;
  array_ref<std::int64_t> balance;

  TXLANE_FN bool transfer(bank_request t) const {
    return atomically(ctx, [&](transaction& tx) { return pay{balance}(tx, t); }).value;
  }
  TXLANE_FN std::int64_t look_up(std::uint32_t account) const {
    return read_only(
               ctx, [&](read_transaction& tx) { return tx.read(balance[account]); }, stale)
        .value;
  }
  TXLANE_FN std::int64_t look_up_at_rest(std::uint32_t account) const { return look_up(account); }
};

class shared_accounts {
 public:
  static constexpr bool may_overdraw = false;

  shared_accounts(runtime& rt, const bank_data& data)
      : rt_(&rt), data_(&data), accounts_(rt, data.openings.span()) {}

  array_ref<std::int64_t> ref() const { return accounts_.ref(); }
  atomic_teller teller() const { return {.ctx = rt_->context(), .balance = ref()}; }
  void reset() { accounts_.copy_from(0, data_->openings.span()); }
  void copy_balances(std::span<std::int64_t> to) const { accounts_.copy_to(0, to); }

 private:
  runtime* rt_;
  const bank_data* data_;
  array<std::int64_t> accounts_;
};

template <class Submit>
measurement measure_batches_of(const bank_data& data, shared_accounts& accounts, Submit submit) {
  const device_vector<std::int64_t> balances(data.on, data.openings.size());
  return median_of_runs([&] {
    accounts.reset();
    decltype(submit()) done;
    measurement result{.seconds = seconds_of([&] { done = submit(); })};
    result.commits = done.stats.commits;
    result.aborts = done.stats.aborts;
    accounts.copy_balances(balances.span());
    check_bank_run(
        data, {.ops = data.ops, .results = done.results.device_data(), .balances = balances.data()},
        result);
    if (result.commits != data.ops) result.fault = "not every transaction committed";
    return result;
  });
}

/// With `max_versions` of 0 or 1 a stale read is strict.
measurement measure_batches(runtime& rt, const bank_data& data) {
  shared_accounts accounts(rt, data);
  const pay update{accounts.ref()};
  const look_up_balance read{accounts.ref()};
  if (data.mix == bank_mix::transfers) {
    return measure_batches_of(data, accounts,
                              [&] { return rt.update(data.requests.span(), update); });
  }
  if (data.mix == bank_mix::look_ups) {
    return measure_batches_of(data, accounts,
                              [&] { return rt.read_only(data.look_ups.span(), read, stale); });
  }
  return measure_batches_of(data, accounts, [&] {
    return rt.mixed(data.requests.span(), is_transfer{}, update, read, stale);
  });
}

measurement measure(const std::string& engine, const bench_point& point, const bank_data& data) {
  if (engine == "locks") return measure_bank_locks(data);
  if (engine == "atomics") return measure_bank_atomics(data);
  if (engine == "cpu-locks") return measure_bank_locks(bank_data(plain_device(device::cpu), data));

  runtime rt(point.runtime);
  if (engine == "txlane-atomically") return measure_kernel(data, shared_accounts(rt, data));
  if (engine == "txlane-shared") rt.context();
  measurement result = measure_batches(rt, data);
  result.device = rt.device();
  result.hardware = rt.device_name();
  return result;
}

void run_bank(const bench_point& point, const std::vector<std::string>& engines,
              const report_measurement& report) {
  const bank_data data(plain_device(point.runtime.device), point);
  for (const std::string& engine : engines) {
    measurement result = measure(engine, point, data);
    result.engine = engine;
    report(result);
  }
}

}  // namespace

workload bank_workload() {
  return {.name = "bank",
          .engines = {"txlane", "locks", "atomics", "cpu-locks"},
          .more_engines = {"txlane-shared", "txlane-atomically"},
          .default_objects = 1U << 20U,
          .fewest_objects = 2,
          .default_gpu_ops = 1U << 26U,
          .default_cpu_ops = 1U << 20U,
          .run = run_bank};
}

}  // namespace txlane::app
