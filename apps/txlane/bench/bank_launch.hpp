// Runs a bank engine that is a plain kernel, at its best launch size.
#pragma once

#include <algorithm>
#include <cstdint>

#include "bench/bank_data.hpp"
#include "bench/timing.hpp"

namespace txlane::app {

/// Serves input i with `Teller`, which has `transfer(request)` and `look_up(account)`.
template <class Teller, bank_mix Mix>
struct serve_request {
  Teller teller;
  const bank_request* __restrict__ requests;
  const std::uint32_t* __restrict__ look_ups;
  void* results;

  TXLANE_FN void operator()(std::size_t i) const {
    if constexpr (Mix == bank_mix::look_ups) {
      static_cast<std::int64_t*>(results)[i] = teller.look_up_at_rest(look_ups[i]);
    } else if constexpr (Mix == bank_mix::transfers) {
      static_cast<bool*>(results)[i] = teller.transfer(bank_request(requests[i]));
    } else {
      const bank_request request = requests[i];
      static_cast<std::int64_t*>(results)[i] = request.is_transfer()
                                                   ? std::int64_t{teller.transfer(request)}
                                                   : teller.look_up(request.from);
    }
  }
};

/// `Accounts` has `reset()`, `teller()`, `copy_balances(to)` and `may_overdraw`.
template <bank_mix Mix, class Accounts>
measurement measure_kernel_for(const bank_data& data, Accounts& accounts) {
  const device_vector<std::int64_t> results(data.on, data.ops);
  const device_vector<std::int64_t> balances(data.on, data.openings.size());
  const serve_request<decltype(accounts.teller()), Mix> serve{
      accounts.teller(), data.requests.data(), data.look_ups.data(), results.data()};

  std::string fault;
  const auto run = [&](std::size_t ops, std::uint32_t lanes) {
    accounts.reset();
    results.clear();
    measurement result{.seconds = seconds_of([&] { data.on.for_each(ops, serve, lanes); }),
                       .work = {.commits = ops}};
    accounts.copy_balances(balances.span());
    check_bank_run(data,
                   {.ops = ops,
                    .results = results.data(),
                    .balances = balances.data(),
                    .may_overdraw = Accounts::may_overdraw},
                   result);
    if (!result.fault.empty()) fault = result.fault;
    return result;
  };
  const std::size_t trial_ops_per_lane = data.on.kind() == device::gpu ? 512 : 1U << 16U;
  const std::uint32_t lanes =
      best_lanes(data.on.fewest_lanes(), data.on.most_lanes(serve), [&](std::uint32_t tried) {
        const std::size_t ops = std::min(data.ops, trial_ops_per_lane * tried);
        return static_cast<double>(ops) / run(ops, tried).seconds;
      });
  measurement median = median_of_runs([&] { return run(data.ops, lanes); });
  median.details.emplace_back("lanes", lanes);
  median.ran_with = options{};
  median.fault = fault;
  median.device = data.on.kind();
  median.hardware = data.on.backend()->name();
  return median;
}

template <class Accounts>
measurement measure_kernel(const bank_data& data, Accounts accounts) {
  if (data.mix == bank_mix::transfers)
    return measure_kernel_for<bank_mix::transfers>(data, accounts);
  if (data.mix == bank_mix::look_ups) return measure_kernel_for<bank_mix::look_ups>(data, accounts);
  return measure_kernel_for<bank_mix::both>(data, accounts);
}

measurement measure_bank_locks(const bank_data& data);
measurement measure_bank_atomics(const bank_data& data);

}  // namespace txlane::app
