// The bank workload through txlane's public interface, and the choice of engine.
#include <txlane/txlane.hpp>

#include "bench/bank_launch.hpp"
#include "bench/bank_pay.hpp"

namespace txlane::app {
namespace {

/// `pay` with verbs that commute, so that a hot account's transfers need not queue.
struct pay_within_bounds {
  array_ref<std::int64_t> balance;

  TXLANE_FN bool operator()(transaction& tx, bank_request t) const {
    if (!tx.try_subtract(balance[t.from], t.amount)) return false;
    tx.add(balance[t.to], t.amount);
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

/// The paper's baseline, CUDA DTM: a look-up is an update too, and so owns its account.
struct pay_or_look_up {
  array_ref<std::int64_t> balance;

  TXLANE_FN std::int64_t operator()(transaction& tx, bank_request r) const {
    return r.is_transfer() ? std::int64_t{pay{balance}.apply(tx, r)}
                           : look_up_balance{balance}(tx, r);
  }
};

/// Transactions inside the caller's own kernel.
struct atomic_teller {
  context ctx;
  array_ref<std::int64_t> balance;

  TXLANE_FN bool transfer(bank_request t) const {
    return atomically(ctx, [&](transaction& tx) { return pay{balance}.apply(tx, t); }).value;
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

/// Every process's results, in the order of the inputs.
template <class R>
device_vector<unsigned char> gather_results(const job& team, const bank_data& data,
                                            const column<R>& own) {
  std::vector<unsigned char> all(data.ops * sizeof(R));
  for (std::size_t process = 0; process < team.processes(); ++process) {
    const detail::extent block = team.block_of(process, data.ops);
    const auto bytes = std::as_writable_bytes(
        std::span(all).subspan(block.first * sizeof(R), block.count * sizeof(R)));
    if (process == team.process())
      std::ranges::copy(std::as_bytes(std::span(own.data(), own.size())), bytes.begin());
    team.share_bytes(bytes, process);
  }
  return {data.on, all};
}

/// With `in_order` the results must be those of the serial loop, and they explain the balances.
template <class Input, class Submit>
measurement measure_batches_of(const job& team, const bank_data& data, shared_accounts& accounts,
                               const device_vector<Input>& inputs, bool in_order, Submit submit) {
  const std::vector<unsigned char> serial =
      in_order ? run_bank_serially(data).results : std::vector<unsigned char>();
  const device_vector<std::int64_t> balances(data.on, data.openings.size());
  const detail::extent block = team.own_block(data.ops);
  const std::span<const Input> own = inputs.span().subspan(block.first, block.count);
  return median_of_runs(
      [&] {
        accounts.reset();
        decltype(submit(own)) done;
        measurement result{.seconds = seconds_of([&] { done = submit(own); })};
        result.work.add(done.stats);
        result.work.sum_over(team);
        accounts.copy_balances(balances.span());
        const auto check = [&](const void* results) {
          check_bank_run(data, {.ops = data.ops, .results = results, .balances = balances.data()},
                         result);
        };
        if (team.processes() == 1) check(done.results.device_data());
        else check(gather_results(team, data, done.results).data());
        if (in_order && gather_results(team, data, done.results).to_vector() != serial)
          result.fault = "the results are not those of the serial loop";
        if (result.work.commits != data.ops) result.fault = "not every transaction committed";
        return result;
      },
      data.runs);
}

/// With `max_versions` of 0 or 1 a stale read is strict.
template <class Pay = pay, class How>
measurement measure_batches(const job& team, runtime& rt, const bank_data& data, How how) {
  constexpr bool ordered = std::is_same_v<How, in_order_t>;
  shared_accounts accounts(rt, data);
  const Pay update{accounts.ref()};
  const look_up_balance read{accounts.ref()};
  const auto measure_on = [&](const auto& inputs, auto submit) {
    return measure_batches_of(team, data, accounts, inputs, ordered, submit);
  };
  if (data.mix == bank_mix::transfers) {
    return measure_on(data.requests, [&](auto own) {
      if constexpr (ordered) return rt.update(own, update, how);
      else return rt.update(own, update);
    });
  }
  if (data.mix == bank_mix::look_ups)
    return measure_on(data.look_ups, [&](auto own) { return rt.read_only(own, read, how); });
  return measure_on(data.requests,
                    [&](auto own) { return rt.mixed(own, is_transfer{}, update, read, how); });
}

measurement measure_owning_batches(const job& team, runtime& rt, const bank_data& data) {
  if (data.mix == bank_mix::transfers) return measure_batches(team, rt, data, stale);
  shared_accounts accounts(rt, data);
  const auto measure_on = [&](const auto& inputs, auto body) {
    return measure_batches_of(team, data, accounts, inputs, false,
                              [&](auto own) { return rt.update(own, body); });
  };
  return data.mix == bank_mix::look_ups ? measure_on(data.look_ups, look_up_balance{accounts.ref()})
                                        : measure_on(data.requests, pay_or_look_up{accounts.ref()});
}

measurement measure_runtime(const job& team, const options& chosen, const bank_data& data,
                            const std::string& engine) {
  runtime rt = team.make_runtime(chosen);
  if (engine == "txlane-shared") rt.context();
  measurement result;
  if (engine == "txlane-in-order") result = measure_batches(team, rt, data, in_order);
  else if (engine == "txlane-snapshot") result = measure_batches(team, rt, data, snapshot);
  else if (engine == "txlane-bounded")
    result = measure_batches<pay_within_bounds>(team, rt, data, stale);
  else if (engine.starts_with("txlane")) result = measure_batches(team, rt, data, stale);
  else result = measure_owning_batches(team, rt, data);
  result.ran_with = chosen;
  result.device = rt.device();
  result.hardware = rt.device_name();
  return result;
}

measurement measure(const std::string& engine, const bench_point& point, const bank_data& data) {
  options chosen = point.runtime;
  if (engine == "txlane" || engine == "txlane-in-order" || engine == "txlane-snapshot" ||
      engine == "txlane-bounded")
    return measure_runtime(point.team, chosen, data, engine);
  if (engine == "serial") return measure_bank_serial(data);
  if (engine == "locks") return measure_bank_locks(data);
  if (engine == "atomics") return measure_bank_atomics(data);
  if (engine == "pessimistic" || engine == "cpu-locks") chosen.max_versions = 1;
  if (engine == "pessimistic") return measure_runtime(point.team, chosen, data, engine);
  if (engine == "cpu-locks") {
    // Across ranks a lock can only be taken by a message, which is the pessimistic protocol.
    const bank_data on_host(plain_device(device::cpu), data);
    chosen.device = device::cpu;
    return chosen.ranks == 1 ? measure_bank_locks(on_host)
                             : measure_runtime(point.team, chosen, on_host, engine);
  }

  // A user's own threads run on one rank.
  chosen = {.device = chosen.device, .max_versions = chosen.max_versions};
  if (engine == "txlane-shared") return measure_runtime({}, chosen, data, engine);
  runtime rt(chosen);
  measurement result = measure_kernel(data, shared_accounts(rt, data));
  result.ran_with = chosen;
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
          .engines_on_ranks = {"txlane", "pessimistic", "cpu-locks"},
          .more_engines = {"txlane-bounded", "txlane-in-order", "txlane-snapshot", "txlane-shared",
                           "txlane-atomically", "serial"},
          .default_objects = 1U << 20U,
          .fewest_objects = 2,
          .default_gpu_ops = 1U << 26U,
          .default_cpu_ops = 1U << 20U,
          .takes_remote_percent = true,
          .run = run_bank};
}

}  // namespace txlane::app
