// The code that a batch's lanes run, for each kind of batch.
//
// A batch that has its runtime to itself, and is all updates or all reads, first tries a lean
// kernel. Lean is a compile-time constant so that arena, elder and fences cost it no registers.
#pragma once

#include <txlane/runtime/run_attempt.hpp>

namespace txlane::detail {

template <class Tx, class R, class Body, class Input>
TXLANE_DETAIL_INLINE void attempt_task(worker& lane, rules given, const seniority& claim,
                                       const Body& body, const Input& input) {
  const round& plan = lane.plan();
  const attempted<R> tried = run_attempt<Tx, R>(
      plan.home, given, {.claim = &claim, .lane = &lane}, lane.place(),
      [&](Tx& tx) noexcept(stdx::is_nothrow_invocable_v<const Body&, Tx&, const Input&>) {
        return body(tx, input);
      });
  if (!tried.ended.lost()) {
    const word index = lane.current().input;
    if constexpr (!stdx::is_void_v<R>) {
      new (static_cast<R*>(plan.out.results) + index) R(from_bits(tried.value));
    }
    if (tried.ended.ending() == status::threw) report_from_body(plan.out.thrown, index);
  }
  lane.record(tried.ended, given.mode == access::lean_read || given.mode == access::lean_update);
}

template <class Body>
struct updates {
  static constexpr bool can_be_lean = true;
  Body body;

  template <class R, bool Lean, class Input>
  TXLANE_DETAIL_INLINE void run(worker& lane, const seniority& claim, const Input& input) const {
    const rules given{.mode = Lean ? access::lean_update : access::update, .elder = claim.seated()};
    attempt_task<transaction, R>(lane, given, claim, body, input);
  }
};

template <class Body>
struct reads {
  static constexpr bool can_be_lean = true;
  Body body;

  template <class R, bool Lean, class Input>
  TXLANE_DETAIL_INLINE void run(worker& lane, const seniority& claim, const Input& input) const {
    const rules given =
        Lean ? rules{.mode = access::lean_read}
             : rules_for_reader(lane.current().losses, claim.seated(), lane.plan().lag);
    attempt_task<read_transaction, R>(lane, given, claim, body, input);
  }
};

template <class IsUpdate, class UpdateBody, class ReadBody>
struct updates_and_reads {
  static constexpr bool can_be_lean = false;
  IsUpdate is_update;
  updates<UpdateBody> update;
  reads<ReadBody> read;

  template <class R, bool Lean, class Input>
  TXLANE_DETAIL_INLINE void run(worker& lane, const seniority& claim, const Input& input) const {
    bool updating = false;
    if (!call_body([&] { updating = is_update(input); })) {
      // What the predicate threw fails its input's transaction, as if the body had thrown it.
      const auto rethrow = [](read_transaction&, const Input&) { rethrow_from_body(); };
      attempt_task<read_transaction, R>(lane, {.mode = access::validating}, claim, rethrow, input);
    } else if (updating) {
      update.template run<R, Lean>(lane, claim, input);
    } else {
      read.template run<R, Lean>(lane, claim, input);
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
      program.template run<R, Lean>(lane, claim, input);
      claim.retire(plan.home.shared);
    }
    lane.leave();
  }
};

}  // namespace txlane::detail
