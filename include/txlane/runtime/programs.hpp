// The code that a batch's lanes run, for each kind of batch.
//
// A batch that has its runtime to itself, and is all updates or all reads, first tries a lean
// kernel. Lean is a compile-time constant so that arena, elder and fences cost it no registers.
#pragma once

#include <txlane/runtime/run_attempt.hpp>

namespace txlane::detail {

/// A body with its input.
template <class Tx, class Body, class Input>
struct applied {
  const Body* body;
  const Input* input;

  TXLANE_DETAIL_INLINE result_of<const Body&, Tx&, const Input&> operator()(Tx& tx) const
      noexcept(stdx::is_nothrow_invocable_v<const Body&, Tx&, const Input&>) {
    return (*body)(tx, *input);
  }
};

/// A transaction's turn on a lane of a round, on one rank.
template <bool Lean>
struct round_turn {
  worker* lane;
  const seniority* claim;

  template <class Tx, class R, class Body, class Input>
  TXLANE_DETAIL_INLINE void run(const Body& body, const Input& input) const {
    const round& plan = lane->plan();
    const attempted<R> tried =
        run_attempt<Tx, R>(plan.home, rules_for<Tx>(), {.claim = claim, .lane = lane},
                           lane->place(), applied<Tx, Body, Input>{&body, &input});
    if (!tried.ended.lost()) {
      const word index = lane->current().input;
      if constexpr (!stdx::is_void_v<R>) {
        new (static_cast<R*>(plan.out.results) + index) R(from_bits(tried.value));
      }
      if (tried.ended.ending() == status::threw) report_from_body(plan.out.thrown, index);
    }
    lane->record(tried.ended, Lean);
  }

  template <class Tx>
  TXLANE_DETAIL_INLINE rules rules_for() const {
    if (stdx::is_same_v<Tx, transaction>)
      return {.mode = Lean ? access::lean_update : access::update, .elder = claim->seated()};
    if (Lean) return {.mode = access::lean_read};
    return rules_for_reader(lane->current().losses, claim->seated(), lane->plan().lag);
  }
};

/// A transaction's turn in a step, on many ranks.
struct step_turn {
  errand* current;

  template <class Tx, class R, class Body, class Input>
  TXLANE_DETAIL_INLINE void run(const Body& body, const Input& input) const {
    run_errand<Tx, R>(*current, applied<Tx, Body, Input>{&body, &input});
  }
};

/// A batch whose inputs all run one body.
template <class Tx, class Body>
struct uniform {
  static constexpr bool can_be_lean = true;
  Body body;

  template <class R, class Turn, class Input>
  TXLANE_DETAIL_INLINE void run(Turn turn, const Input& input) const {
    turn.template run<Tx, R>(body, input);
  }
};

template <class IsUpdate, class UpdateBody, class ReadBody>
struct updates_and_reads {
  static constexpr bool can_be_lean = false;
  IsUpdate is_update;
  UpdateBody update;
  ReadBody read;

  template <class R, class Turn, class Input>
  TXLANE_DETAIL_INLINE void run(Turn turn, const Input& input) const {
    bool updating = false;
    if (!call_body([&] { updating = is_update(input); })) {
      // What the predicate threw fails its input's transaction, as if the body had thrown it.
      const auto rethrow = [](read_transaction&, const Input&) { rethrow_from_body(); };
      turn.template run<read_transaction, R>(rethrow, input);
    } else if (updating) {
      turn.template run<transaction, R>(update, input);
    } else {
      turn.template run<read_transaction, R>(read, input);
    }
  }
};

/// The kernel of one round.
template <class Program, class Input, class R, bool Lean>
struct round_of {
  round plan;
  const Input* inputs;
  Program program;

  TXLANE_DETAIL_INLINE void operator()(u32 /*lane*/) const {
    const transaction_scope scope;
    worker lane(plan);
    while (lane.step()) {
      if (!lane.ready()) continue;
      seniority claim;
      if (!Lean && plan.as_elder) {
        while (!claim.bid(plan.home.shared)) pause(256);
      }
      const Input input = inputs[lane.current().input];
      program.template run<R>(round_turn<Lean>{&lane, &claim}, input);
      claim.retire(plan.home.shared);
    }
    lane.leave();
  }
};

/// The phase of a step that runs bodies.
template <class Program, class Input, class R>
struct run_bodies {
  Program program;

  TXLANE_DETAIL_INLINE void operator()(station here, const segment& some, u32 item) const {
    if (!errand::is_due(here, some, item)) return;
    const transaction_scope scope;
    errand current(here, some, item);
    while (current.begin()) program.template run<R>(step_turn{&current}, current.input<Input>());
  }
};

}  // namespace txlane::detail
