// Hands typed tasks, and a body that pushes more, to the compiled code that runs them all.
#pragma once

#include <functional>

#include <txlane/runtime/batch.hpp>

namespace txlane {

template <class Task>
class spawner;

/// What until_empty() returns. The statistics are of all its tasks.
struct work_outcome {
  statistics stats;
  std::uint64_t generations = 0;  ///< times that it ran the tasks that were due
  txlane::status first_failure = txlane::status::committed;  ///< which stands for none
};

namespace detail {

// runtime/spawner.hpp has these.
struct spill_area;
template <class Task>
struct task_entry;
template <class Task>
class pushes;
template <class Task, class Body>
struct spawning_body;

/// A call with its types erased.
struct task_job {
  /// Its inputs are the bare seeds. Its program takes a `task_entry`, and its result is `pushes`.
  batch seeds;
  size_t entry_size = 0;
  size_t entry_alignment = 0;   ///< where an entry has its task, and a result its entries
  spill_area* spill = nullptr;  ///< the one in the program
};

work_outcome run_until_empty(core& owner, const task_job& job);

inline namespace TXLANE_DETAIL_COMPILER {

template <class Seeds, class Body, class... Options>
work_outcome submit_tasks(compiler_tag /*unused*/, core& owner, const Seeds& seeds,
                          const Body& body, Options... how) {
  using Task = input_of<Seeds>;
  constexpr bool callable =
      std::is_class_v<Body> &&
      std::is_invocable_v<const Body&, transaction&, const Task&, spawner<Task>&>;
  static_assert(callable,
                "txlane: a body of until_empty() must be a lambda or a functor that is callable, "
                "as const, with (transaction&, task, spawner<task>&)");
  static_assert(is_plain<Task>, "txlane: tasks must be trivially copyable");
  static_assert(!is_among<stale_t, Options...> && !is_among<snapshot_t, Options...> &&
                    !is_among<with_order_t, Options...>,
                "txlane: until_empty() does not take stale, snapshot or with_order");
  if constexpr (callable && is_plain<Task>) {
    using Program =
        program<task_entry<Task>, pushes<Task>, no_body, spawning_body<Task, Body>, no_body>;
    Program bodies{{}, {body, {}}, {}};
    task_job job{.seeds = {.result_size = sizeof(pushes<Task>),
                           .program = &bodies,
                           .kernels = &compiled<Program>::table,
                           .has_updates = true,
                           .options = collect(how...)},
                 .entry_size = sizeof(task_entry<Task>),
                 .entry_alignment = alignof(task_entry<Task>),
                 .spill = &bodies.update.spill};
    [[maybe_unused]] const auto kept = describe_inputs(job.seeds, seeds);
    return run_until_empty(owner, job);
  } else {
    return {};
  }
}

}  // namespace TXLANE_DETAIL_COMPILER
}  // namespace detail
}  // namespace txlane
