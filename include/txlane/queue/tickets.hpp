// Hands out the queue's tickets, and decides "full" and "empty".
//
// Invariant: head H and tail T are in one word, and the queue holds exactly T - H items, clamped to
// between 0 and its capacity. Every operation takes effect at one access to that word:
//   - A pop's ticket at or past T is void. The pop answers "empty", and no push uses the ticket.
//   - A push's ticket at or past H + capacity is pending. The push takes effect when a pop makes
//     room for it, or answers "full" when it takes the ticket back, which only the topmost can.
// tests/queue/tickets.pml is a model of this file.
#pragma once

#include <txlane/platform/atomic.hpp>
#include <txlane/platform/thread.hpp>

namespace txlane::detail {

enum class side : unsigned char { push, pop };

/// `T << 32 | (T - H + bias)`, so that one addition claims tickets and nothing carries.
struct ends {
  static constexpr u32 bias = 1U << 31U;
  static constexpr word one_push = (word{1} << 32U) + 1;

  word both = 0;

  static TXLANE_DETAIL_INLINE ends empty_at(u32 ticket) { return {(word{ticket} << 32U) + bias}; }

  TXLANE_DETAIL_INLINE u32 tail() const { return static_cast<u32>(both >> 32U); }
  TXLANE_DETAIL_INLINE u32 head() const { return tail() - static_cast<u32>(size()); }
  TXLANE_DETAIL_INLINE int size() const { return static_cast<int>(static_cast<u32>(both) - bias); }
};

/// In device memory.
struct queue_state {
  alignas(128) word head_and_tail;
  /// By side: 0, or wary_since() a ticket that met the end. A wary side looks before it claims,
  /// which bounds the overshoot. Away from its end a side is spared the look, which costs twice a
  /// claim.
  alignas(128) word wary[2];
  word closed;
};

/// The answer to a claim: `count` tickets from `first`, then `voids` void ones.
struct grant {
  /// The most tickets that one claim may ask for.
  static constexpr u32 most = (1U << 15U) - 1;

  u32 first = 0;
  u32 count = 0;
  u32 voids = 0;
  bool refused = false;  ///< the others find the queue full or empty; if not, they claim again

  TXLANE_DETAIL_INLINE word pack() const {
    return (word{first} << 32U) | (refused ? 1U << 30U : 0) | (voids << 15U) | count;
  }
  static TXLANE_DETAIL_INLINE grant unpack(word packed) {
    const auto low = static_cast<u32>(packed);
    return {.first = static_cast<u32>(packed >> 32U),
            .count = low & most,
            .voids = (low >> 15U) & most,
            .refused = (low >> 30U) != 0};
  }
};

/// What a claimer reads before it claims, early enough to hide the wait.
struct outlook {
  word wary = 0;   ///< as in queue_state
  u32 rivals = 1;  ///< about how many others may be claiming from the same supply
};

struct ticket_office {
  /// The rest of the size's range is for claims that overshoot.
  static constexpr u32 most_capacity = 1U << 30U;

  queue_state* state = nullptr;
  u32 capacity = 0;

  static TXLANE_DETAIL_INLINE word wary_since(u32 ticket) { return (word{1} << 32U) | ticket; }

  TXLANE_DETAIL_INLINE bool closed() const { return load(&state->closed) != 0; }

  template <side Side>
  TXLANE_DETAIL_INLINE word* wary_flag() const {
    return &state->wary[static_cast<u32>(Side)];
  }

  template <side Side>
  TXLANE_DETAIL_INLINE outlook look_out(u32 rivals = 1) const {
    return {.wary = load(wary_flag<Side>()), .rivals = rivals};
  }

  template <side Side>
  TXLANE_DETAIL_INLINE grant claim(u32 wanted, outlook seen) const {
    // Not in the outlook, which may be older than a member's call.
    if (Side == side::push && closed()) return {.refused = true};
    if (seen.wary != 0) wanted = fit_to_supply<Side>(wanted, seen);
    if (wanted == 0) return {.refused = true};
    return Side == side::push ? claim_at_tail(wanted, seen) : claim_at_head(wanted, seen);
  }

  TXLANE_DETAIL_INLINE u32 size_in(ends seen) const {
    return static_cast<u32>(larger(0, smaller(seen.size(), room())));
  }

 private:
  /// A side stops being wary after this many tickets without meeting its end.
  static constexpr int calm = 1 << 16;

  TXLANE_DETAIL_INLINE int room() const { return static_cast<int>(capacity); }
  TXLANE_DETAIL_INLINE ends view() const { return {load(&state->head_and_tail)}; }

  /// Many threads read the flag, so it is rewritten only now and then.
  template <side Side>
  TXLANE_DETAIL_INLINE void note_end_met(u32 ticket, outlook seen) const {
    if (seen.wary == 0 || age(ticket, seen) > calm / 4)
      store(wary_flag<Side>(), wary_since(ticket));
  }

  static TXLANE_DETAIL_INLINE int age(u32 ticket, outlook seen) {
    return static_cast<int>(ticket - static_cast<u32>(seen.wary));
  }

  /// How many tickets to ask for, after a look; 0 if the queue is full or empty.
  template <side Side>
  TXLANE_DETAIL_INLINE u32 fit_to_supply(u32 wanted, outlook seen) const {
    const ends now = view();
    const u32 supply = Side == side::push ? capacity - size_in(now) : size_in(now);
    const u32 next = Side == side::push ? now.tail() : now.head();
    if (supply < wanted) note_end_met<Side>(next, seen);
    else if (age(next, seen) > calm) store(wary_flag<Side>(), 0);
    if (Side == side::push) return smaller(wanted, supply);
    // Every void ticket costs a push its claim, so pops that see the same few items each ask for a
    // share.
    constexpr u32 least_share = 32;
    return smaller(smaller(wanted, supply), larger(supply / seen.rivals, least_share));
  }

  TXLANE_DETAIL_INLINE grant claim_at_head(u32 wanted, outlook seen) const {
    const ends before{fetch_add(&state->head_and_tail, word{0} - wanted)};
    const u32 count = smaller(wanted, static_cast<u32>(larger(before.size(), 0)));
    if (count < wanted) note_end_met<side::pop>(before.head(), seen);
    return {.first = before.head(),
            .count = count,
            .voids = wanted - count,
            .refused = before.size() <= static_cast<int>(wanted)};
  }

  TXLANE_DETAIL_INLINE grant claim_at_tail(u32 wanted, outlook seen) const {
    // Claims pass void tickets in parallel, which suits a crowd; a swap passes them all at once.
    constexpr u32 claims_before_swapping = 64;
    ends before{fetch_add(&state->head_and_tail, wanted * ends::one_push)};
    for (u32 claims = 1; before.size() + static_cast<int>(wanted) <= 0; ++claims) {
      if (claims >= claims_before_swapping) pass_voids();
      before = {fetch_add(&state->head_and_tail, wanted * ends::one_push)};
    }
    const int size_after = before.size() + static_cast<int>(wanted);
    const auto voided = static_cast<u32>(larger(-before.size(), 0));
    u32 count = wanted - voided;
    if (size_after > room()) {
      note_end_met<side::push>(before.tail(), seen);
      count -= settle(before.tail() + wanted, wanted);
    }
    return {.first = before.tail() + voided, .count = count, .refused = size_after >= room()};
  }

  TXLANE_DETAIL_INLINE void pass_voids() const {
    for (ends now = view(); now.size() < 0; now = view()) {
      compare_exchange(&state->head_and_tail, now.both, ends::empty_at(now.head()).both);
    }
  }

  /// Waits until none of the `claimed` tickets before `end` is pending. Returns how many it took
  /// back.
  TXLANE_DETAIL_INLINE u32 settle(u32 end, u32 claimed) const {
    while (true) {
      const ends now = view();
      const auto excess = static_cast<int>(end - now.head() - capacity);
      if (excess <= 0) return 0;
      const u32 pending = smaller(static_cast<u32>(excess), claimed);
      const u32 above = now.tail() - end;
      if (above == 0 && compare_exchange(&state->head_and_tail, now.both,
                                         now.both - (pending * ends::one_push))) {
        return pending;
      }
      // Claims are served from below and taken back from above: sleep by the nearer distance.
      constexpr u32 nanoseconds_a_claim = 64;
      const u32 claims_away = smaller(above, static_cast<u32>(excess)) / claimed;
      pause(smaller(word{claims_away} * nanoseconds_a_claim, longest_nap));
    }
  }
};

}  // namespace txlane::detail
