// Transactions inside a user's own kernel or CPU thread.
//
// Nothing here is a warp collective, so any subset of a warp may call it. A thread waits only for
// objects, and only a running thread can own one, so the launch may have any shape.
#pragma once

#include <txlane/runtime/context.hpp>
#include <txlane/runtime/tags.hpp>
#include <txlane/runtime/transaction.hpp>

namespace txlane {

/// How one transaction ended, and what its body returned.
template <class R>
struct [[nodiscard]] result {
  txlane::status status;
  R value;
};

template <>
struct [[nodiscard]] result<void> {
  txlane::status status;
};

namespace detail {

struct context_reader {
  static TXLANE_DETAIL_INLINE bool usable_here(const context& ctx) {
    return ctx.home_.shared != nullptr && ctx.on_gpu_ == TXLANE_DETAIL_ON_GPU;
  }
  static TXLANE_DETAIL_INLINE const domain& home_of(const context& ctx) { return ctx.home_; }
};

/// Keeps what a body returns. The body may be written for one side only.
template <class Tx, class Body>
struct own_invocation {
  using R = result_of<Body&, Tx&>;
  Body* body;
  Tx* tx;
  bits<storable<R>>* value;

  TXLANE_DETAIL_INLINE void operator()() const {
    if constexpr (!TXLANE_DETAIL_ON_GPU && stdx::is_nothrow_invocable_v<Body&, Tx&>)
      call_noexcept_body([this] { keep_result(); });
    else keep_result();
  }

  TXLANE_DETAIL_EITHER_SIDE
  TXLANE_DETAIL_INLINE void keep_result() const {
    if constexpr (stdx::is_void_v<R>) (*body)(*tx);
    else *value = to_bits<R>((*body)(*tx));
  }
};

template <class R>
TXLANE_DETAIL_INLINE result<R> make_result(verdict ended, const bits<storable<R>>& value) {
  if constexpr (stdx::is_void_v<R>) return {.status = ended.mark()};
  else return {.status = ended.mark(), .value = ended.failed() ? blank<R>() : from_bits(value)};
}

/// 0 when a loser should run again.
TXLANE_DETAIL_INLINE word nap_before_retry(const domain& home, seniority& claim, bool bidding,
                                           word retry_at) {
  const word now = nanoseconds();
  if (!claim.next() && now >= retry_at) return 0;
  const word left = claim.next() ? longest_nap : smaller(retry_at - now, longest_nap);
  return bidding ? larger(smaller(left, claim.time_to_turn(home.shared)), word{1}) : left;
}

/// A GPU thread must live on, so there a lost attempt runs to the end of its body.
template <class Tx, bool LivesOn = TXLANE_DETAIL_ON_GPU, class Body>
TXLANE_DETAIL_INLINE result<result_of<Body&, Tx&>> run_to_end(const context& ctx, bool stale_reads,
                                                              Body& body) {
  using R = result_of<Body&, Tx&>;
  const domain& home = context_reader::home_of(ctx);
  bits<storable<R>> value{};
  if (!context_reader::usable_here(ctx)) return make_result<R>(status::wrong_runtime, value);

  const transaction_scope scope;
  short_attempt::memory room;
  seniority claim;
  u32 losses = 0;
  u32 doubts = 0;
  word retry_at = 0;
  home.shared->users.enter();
  // Lanes that leave a loop wait at its end for the rest of their warp. So there is one loop, for
  // pauses and attempts alike, and the seat is given up inside it. Otherwise a warp's lanes would
  // all retry at one instant, and keep making each other lose.
  while (true) {
    const bool bidding = losses >= losses_before_bidding;
    const bool seated = bidding && claim.bid(home.shared);
    const word nap = losses != 0 && !seated ? nap_before_retry(home, claim, bidding, retry_at) : 0;
    if (nap != 0) {
      pause(nap);
      continue;
    }
    rules given = rules::after(doubts, stdx::is_same_v<Tx, transaction>, seated,
                               stale_reads ? home.stale_lag : 0);
    given.lives_on = LivesOn;
    short_attempt current(home, given, room);
    Tx tx{any_attempt(&current, false)};
    const body_end called = call_body(own_invocation<Tx, Body>{&body, &tx, &value});
    const verdict ended = current.finish_in_own_thread(transaction_reader::outcome(tx, called));
    if (!ended.lost()) {
      // As a lock would, it shows the caller what earlier transactions' threads wrote before them.
      fence_acquire();
      home.shared->users.leave();
      if (ended.mark() == status::threw) rethrow_from_body();
      return make_result<R>(ended, value);
    }
    doubts = ended.doubts();
    const word now = nanoseconds();
    retry_at = now + back_off(losses++, now);
  }
}

/// A wrong use gets one short message, and nothing more is compiled for it.
template <class Tx, class Body>
TXLANE_DETAIL_INLINE auto run_checked(const context& ctx, bool stale_reads, Body& body) {
  constexpr bool callable = stdx::is_invocable_v<Body&, Tx&>;
  static_assert(callable,
                "txlane: atomically() calls its body with a transaction&; a read-only body cannot "
                "write, so it takes a read_transaction&");
  if constexpr (!callable) return result<void>{};
  else if constexpr (!checked_result<result_of<Body&, Tx&>>::sound) return result<void>{};
  else return run_to_end<Tx>(ctx, stale_reads, body);
}

}  // namespace detail

/// Runs `body(transaction&)` as one update, retrying until it commits, cancels or fails.
template <class Body>
TXLANE_DETAIL_INLINE auto atomically(const context& ctx, Body body) {
  return detail::run_checked<transaction>(ctx, false, body);
}

/// Runs `body(read_transaction&)` as one read-only transaction.
template <class Body>
TXLANE_DETAIL_INLINE auto read_only(const context& ctx, Body body) {
  return detail::run_checked<read_transaction>(ctx, false, body);
}

template <class Body>
TXLANE_DETAIL_INLINE auto read_only(const context& ctx, Body body, stale_t /*unused*/) {
  return detail::run_checked<read_transaction>(ctx, true, body);
}

/// One rank has no replicas, so there a snapshot is a strict read.
template <class Body>
TXLANE_DETAIL_INLINE auto read_only(const context& ctx, Body body, snapshot_t /*unused*/) {
  return read_only(ctx, body);
}

}  // namespace txlane
