// Hands a typed batch to the compiled code that runs its rounds.
#pragma once

#include <memory>

#include <txlane/platform/launch.hpp>
#include <txlane/platform/range.hpp>
#include <txlane/runtime/batch_options.hpp>
#include <txlane/runtime/flows.hpp>
#include <txlane/runtime/outcome.hpp>
#include <txlane/runtime/sorting.hpp>

namespace txlane::detail {

class core;

/// Runs the batch to its end, fills `done`, and returns the results' memory.
buffer run_batch(core& owner, const batch& work, outcome<void>& done);

inline namespace TXLANE_DETAIL_COMPILER {

template <class Program, class Input, class R, bool Lean, class Whole = Program>
struct compiled {
  using work = round_of<Program, Input, R, Lean>;

  static void launch_round(backend& on, stream queue, u32 lanes, const round& plan,
                           const void* inputs, const void* program) {
    launch(
        on, queue, lanes,
        work{plan, static_cast<const Input*>(inputs), Program{*static_cast<const Whole*>(program)}},
        plan.warp_lanes);
  }

  static constexpr kernel form{.resident_lanes = &resident_lanes<work>, .launch = &launch_round};
};

template <class Program, class Input, class R>
struct compiled_for_ranks {
  static void launch_bodies(backend& on, stream queue, const step& plan, const worklist& list,
                            const void* program) {
    launch(on, queue, list.lanes,
           phase_of<run_bodies<Program, Input, R>>{
               plan, list, {*static_cast<const Program*>(program)}});
  }

  static constexpr step_kernel form{.launch = &launch_bodies};
};

template <class Program, class Input, class R, bool Lean, class Whole = Program>
struct compiled_for_windows {
  using work = flow_of<Program, Input, R, Lean>;

  static void launch_flow(backend& on, stream queue, u32 lanes, const window& plan,
                          const void* inputs, const void* program) {
    launch(on, queue, lanes,
           work{plan, static_cast<const Input*>(inputs),
                Program{*static_cast<const Whole*>(program)}});
  }

  static void launch_relay(backend& on, stream queue, const window& plan, const void* inputs,
                           const void* program) {
    using relay = relay_of<Program, Input, R>;
    const u32 lanes = on.kind() == device::gpu ? relay::most_block_lanes : 1;
    launch(on, queue, lanes,
           relay{plan, static_cast<const Input*>(inputs),
                 Program{*static_cast<const Whole*>(program)}},
           lanes);
  }

  static constexpr flow_kernel form = [] {
    flow_kernel made{.resident_lanes = &resident_lanes<work>, .launch = &launch_flow};
    if constexpr (Lean) made.relay = &launch_relay;
    return made;
  }();
};

template <class Program, class Input>
void launch_sort(backend& on, stream queue, const sorting& plan, const void* inputs,
                 const void* program) {
  launch(on, queue, plan.lanes,
         sort_inputs<decltype(Program::is_update), Input>{
             plan, static_cast<const Input*>(inputs),
             static_cast<const Program*>(program)->is_update});
}

template <class R, bool Sound, class... Arguments>
  requires(!Sound)
outcome<R> submit(const Arguments&... /*wrong*/) {
  return {};
}

template <class R, bool Sound, class Inputs, class Program, class... Options>
  requires Sound
outcome<R> submit(compiler_tag /*unused*/, core& owner, const Inputs& inputs,
                  const Program& program, Options... how) {
  using Input = element_of<const Inputs>;
  batch work{.inputs = start_of(inputs),
             .count = std::size(inputs),
             .input_size = sizeof(Input),
             .result_size = std::is_void_v<R> ? 0 : sizeof(storable<R>),
             .program = &program,
             .general = &compiled<Program, Input, R, false>::form,
             .across_ranks = &compiled_for_ranks<Program, Input, R>::form,
             .has_reads = Program::has_reads,
             .has_updates = Program::has_updates,
             .options = collect(how...)};
  if constexpr (Program::has_updates && is_among<in_order_t, Options...>) {
    work.lean_flow = &compiled_for_windows<Program, Input, R, true>::form;
    work.flow = &compiled_for_windows<Program, Input, R, false>::form;
    if constexpr (!Program::is_mixed) work.lean = &compiled<Program, Input, R, true>::form;
  } else if constexpr (Program::is_mixed) {
    work.lean_flow =
        &compiled_for_windows<one_kind_of<transaction, Program>, Input, R, true, Program>::form;
    work.lean = &compiled<one_kind_of<transaction, Program>, Input, R, true, Program>::form;
    work.lean_reads =
        &compiled<one_kind_of<read_transaction, Program>, Input, R, true, Program>::form;
    work.sort = &launch_sort<Program, Input>;
  } else {
    work.lean = &compiled<Program, Input, R, true>::form;
    if constexpr (Program::has_updates)
      work.lean_flow = &compiled_for_windows<Program, Input, R, true>::form;
  }

  outcome<R> done;
  [[maybe_unused]] buffer results = run_batch(owner, work, done);
  if constexpr (!std::is_void_v<R>) done.results = column<R>(std::move(results), work.count);
  return done;
}

}  // namespace TXLANE_DETAIL_COMPILER

/// What a body returns. A wrong use gets one short message, and is not `sound`, so that nothing
/// more is compiled for it.
template <class Body, class Tx, class Inputs>
struct checked_body {
  using Input = element_of<const Inputs>;
  static constexpr bool callable = std::is_invocable_v<const Body&, Tx&, const Input&>;
  static constexpr bool updates =
      std::is_invocable_v<const Body&, std::conditional_t<callable, Tx, transaction>&,
                          const Input&>;
  using type = std::remove_cvref_t<
      typename std::conditional_t<callable, std::invoke_result<const Body&, Tx&, const Input&>,
                                  std::type_identity<void>>::type>;

  static_assert(std::is_class_v<Body>,
                "txlane: a body must be a lambda or a functor, not a function");
  static_assert(callable || !updates,
                "txlane: a read-only body cannot write, so it takes a read_transaction&");
  static_assert(callable || updates,
                "txlane: a body must be callable, as const, with (transaction&, input); a "
                "read-only body with (read_transaction&, input)");
  static_assert(is_plain<Input>, "txlane: a batch's inputs must be trivially copyable");
  static constexpr bool sound =
      checked_result<type>::sound && std::is_class_v<Body> && callable && is_plain<Input>;
};

/// The result type of a mixed batch. A body that returns nothing leaves its results blank.
template <class A, class B>
using either = std::common_type_t<std::conditional_t<std::is_void_v<A>, B, A>,
                                  std::conditional_t<std::is_void_v<B>, A, B>>;

}  // namespace txlane::detail
