// The queue workloads: pairs of a push and a pop, and random mixes of the two.
#include <algorithm>
#include <bit>
#include <cstdint>

#include <txlane/queue/queue.hpp>

#include "bench/queue_baselines.hpp"
#include "bench/timing.hpp"
#include "device_vector.hpp"

namespace txlane::app {
namespace {

using detail::word;

/// Sums over a run. The sums of scrambled items show one that was lost, doubled or changed.
struct queue_totals {
  word pushes, pops, fulls, empties, pushed_sum, popped_sum;
};

enum class pattern : unsigned char {
  pairs,
  mix,       ///< a warp's lanes meet again after each step
  drifting,  ///< they do not, so a warp that any engine has once made wait may stay split
};

template <class Queue>
inline constexpr bool is_collective = false;
template <queue_variant Variant>
inline constexpr bool is_collective<queue_ref<std::uint32_t, Variant>> = true;
template <>
inline constexpr bool is_collective<queue_ref<std::uint32_t>> = false;

/// A lane's items are its number plus multiples of `lanes`, in rising order.
template <class Queue, pattern Pattern>
struct queue_traffic {
  static constexpr std::uint32_t most_block_lanes = 512;
  static constexpr bool pairs = Pattern == pattern::pairs;

  Queue queue;
  std::uint32_t lanes;
  std::uint32_t steps;
  std::uint32_t pop_share;  ///< out of 2^16
  std::uint32_t seed;
  queue_totals* totals;

  TXLANE_FN void operator()(std::uint32_t lane) const {
    const detail::warp::mask whole_warp = detail::warp::vote(true);
    std::uint32_t pushes = 0;
    std::uint32_t pops = 0;
    std::uint32_t pop_tries = 0;
    std::uint32_t pushed_sum = 0;
    std::uint32_t popped_sum = 0;
    for (std::uint32_t step = 0; step < steps; ++step) {
      const std::uint32_t item = lane + (step * lanes);
      const bool popping = pairs || detail::scramble(item + seed) >> 16U < pop_share;
      const bool pushing = pairs || !popping;
      std::uint32_t got = 0;
      bool pushed = false;
      bool popped = false;
      if constexpr (pairs) {
        pushed = queue.try_push(item);
        popped = queue.try_pop(got);
      } else if constexpr (is_collective<Queue>) {
        pushed = queue.try_push(item, pushing);
        popped = queue.try_pop(got, popping);
      } else if (pushing) {
        pushed = queue.try_push(item);
      } else {
        popped = queue.try_pop(got);
      }
      if (Pattern == pattern::mix) detail::warp::sync(whole_warp);
      pop_tries += popping ? 1 : 0;
      pushes += pushed ? 1 : 0;
      pops += popped ? 1 : 0;
      pushed_sum += pushed ? detail::scramble(~item) : 0;
      popped_sum += popped ? detail::scramble(~got) : 0;
    }
    detail::warp::add_together(&totals->pushes, pushes);
    detail::warp::add_together(&totals->pops, pops);
    detail::warp::add_together(&totals->fulls, steps - (pairs ? 0 : pop_tries) - pushes);
    detail::warp::add_together(&totals->empties, pop_tries - pops);
    detail::warp::add_together(&totals->pushed_sum, pushed_sum);
    detail::warp::add_together(&totals->popped_sum, popped_sum);
  }
};

template <queue_variant Variant>
class agile_engine {
 public:
  static constexpr bool exact = true;

  agile_engine(const plain_device& on, std::size_t capacity) : queue_(capacity, on.kind()) {}
  queue_ref<std::uint32_t, Variant> ref() const { return queue_.ref<Variant>(); }
  std::vector<std::uint32_t> drain() { return queue_.drain(); }

 private:
  queue<std::uint32_t> queue_;
};

template <baseline Kind>
class baseline_engine {
 public:
  static constexpr bool exact = Kind == baseline::broker;

  baseline_engine(const plain_device& on, std::size_t capacity)
      : counters_(on, 1),
        slots_(on, std::bit_ceil(capacity)),
        capacity_(static_cast<int>(capacity)) {}

  baseline_queue<Kind> ref() const {
    return {.counters = counters_.data(),
            .items = {.slots = slots_.data(), .mask = static_cast<unsigned>(slots_.size() - 1)},
            .capacity = capacity_};
  }

  std::vector<std::uint32_t> drain() const {
    const auto [head, tail] = counters_.to_vector().front().head_and_tail;
    const std::vector<word> slots = slots_.to_vector();
    std::vector<std::uint32_t> items;
    for (unsigned at = head; at != tail && items.size() <= slots.size(); ++at) {
      items.push_back(static_cast<std::uint32_t>(slots[at % slots.size()] >> 32U));
    }
    return items;
  }

 private:
  device_vector<baseline_counters> counters_;
  device_vector<word> slots_;
  int capacity_;
};

struct queue_run {
  std::uint32_t lanes;
  std::uint32_t steps;
  std::size_t capacity;
  bool never_refused;  ///< an exact queue with room for every lane's item refuses no pair
};

std::string find_fault(const queue_run& run, const queue_totals& totals,
                       const std::vector<std::uint32_t>& left) {
  word sum = totals.popped_sum;
  for (const std::uint32_t item : left) sum += detail::scramble(~item);
  if (totals.pushes != totals.pops + left.size() ||
      static_cast<std::uint32_t>(sum - totals.pushed_sum) != 0) {
    return "the items that came out are not those that went in";
  }
  if (left.size() > run.capacity) return "the queue held more than its capacity";
  if (run.never_refused && totals.fulls + totals.empties != 0)
    return "a false answer of full or empty";
  if (word{run.lanes} * run.steps > word{1} << 32U) return "";  // the items have wrapped
  std::vector<std::uint32_t> next_step(run.lanes);
  for (const std::uint32_t item : left) {
    if (item / run.lanes < std::exchange(next_step[item % run.lanes], (item / run.lanes) + 1)) {
      return "one thread's items are out of order";
    }
  }
  return "";
}

template <class Engine, pattern Pattern>
measurement measure_in_blocks(const plain_device& on, const bench_point& point,
                              std::uint32_t block) {
  using traffic = queue_traffic<decltype(std::declval<Engine>().ref()), Pattern>;
  const auto wanted = static_cast<std::uint32_t>(
      point.threads != 0 ? point.threads : detail::resident_lanes<traffic>(*on.backend()));
  block = std::min(wanted, block);
  const std::uint32_t lanes = wanted / block * block;
  const word steps = std::clamp<word>(point.ops / lanes / (traffic::pairs ? 2 : 1), 1, 1U << 26U);
  const queue_run run{.lanes = lanes,
                      .steps = static_cast<std::uint32_t>(steps),
                      .capacity = point.objects,
                      .never_refused = traffic::pairs && Engine::exact && lanes <= point.objects};

  measurement median = median_of_runs([&] {
    Engine engine(on, point.objects);
    const device_vector<queue_totals> sums(on, 1);
    const traffic work{.queue = engine.ref(),
                       .lanes = lanes,
                       .steps = run.steps,
                       .pop_share = static_cast<std::uint32_t>(point.read_percent * 655.36),
                       .seed = detail::scramble(static_cast<std::uint32_t>(point.seed)),
                       .totals = sums.data()};
    measurement result{.seconds = seconds_of([&] {
                         detail::launch(*on.backend(), on.queue(), lanes, work, block);
                         on.backend()->wait(on.queue());
                       })};
    const queue_totals totals = sums.to_vector().front();
    result.work.commits = totals.pushes + totals.pops;
    result.fault = find_fault(run, totals, engine.drain());
    result.details = {{"attempts", result.work.commits + totals.fulls + totals.empties},
                      {"full", totals.fulls},
                      {"empty", totals.empties}};
    return result;
  });
  median.details.emplace_back("lanes", lanes);
  median.details.emplace_back("block_lanes", block);
  median.device = on.kind();
  median.hardware = on.backend()->name();
  return median;
}

template <class Engine, pattern Pattern>
measurement measure_engine(const plain_device& on, const bench_point& point) {
  if (on.kind() == device::cpu) return measure_in_blocks<Engine, Pattern>(on, point, 1);
  const measurement small = measure_in_blocks<Engine, Pattern>(on, point, 256);
  const measurement large = measure_in_blocks<Engine, Pattern>(on, point, 512);
  const auto rate = [](const measurement& m) {
    return static_cast<double>(m.work.commits) / m.seconds;
  };
  measurement better = rate(small) > rate(large) ? small : large;
  better.fault = small.fault.empty() ? large.fault : small.fault;
  return better;
}

template <pattern Pattern>
measurement measure(const std::string& engine, const plain_device& on, const bench_point& point) {
  using enum queue_variant;
  if (engine == "agile-warp") return measure_engine<agile_engine<warp>, Pattern>(on, point);
  if (engine == "agile-block") return measure_engine<agile_engine<block>, Pattern>(on, point);
  if (engine == "agile-hybrid") return measure_engine<agile_engine<hybrid>, Pattern>(on, point);
  if (engine == "agile-dynamic") return measure_engine<agile_engine<dynamic>, Pattern>(on, point);
  if (engine == "bwd") return measure_engine<baseline_engine<baseline::bwd>, Pattern>(on, point);
  if (engine == "broker")
    return measure_engine<baseline_engine<baseline::broker>, Pattern>(on, point);
  return measure_engine<baseline_engine<baseline::gottlieb>, Pattern>(on, point);
}

template <pattern Pattern>
workload queue_workload(const char* name, const std::vector<double>& pop_percents) {
  return {.name = name,
          .engines = {"agile-warp", "agile-block", "agile-hybrid", "agile-dynamic", "bwd", "broker",
                      "gottlieb"},
          .default_objects = 1U << 20U,
          .fewest_objects = 1,
          .most_objects = detail::ticket_office::most_capacity,
          .default_gpu_ops = 1U << 26U,
          .default_cpu_ops = 1U << 22U,
          .default_read_percents = pop_percents,
          .fixed_read_percent = Pattern == pattern::pairs,
          .default_gpu_threads = {1U << 12U, 1U << 14U, 1U << 16U, 0},
          .run = [](const bench_point& point, const std::vector<std::string>& engines,
                    const report_measurement& report) {
            const plain_device on(point.runtime.device);
            for (const std::string& engine : engines) {
              measurement result = measure<Pattern>(engine, on, point);
              result.engine = engine;
              report(result);
            }
          }};
}

}  // namespace

std::vector<workload> queue_workloads() {
  return {queue_workload<pattern::pairs>("queue-pair", {50}),
          queue_workload<pattern::mix>("queue-mix", {50}),
          queue_workload<pattern::drifting>("queue-drift", {50}),
          queue_workload<pattern::mix>("queue-imbalanced", {10, 90})};
}

}  // namespace txlane::app
