// Votes and exchanges among the lanes of a warp. A CPU thread is a warp of one lane.
#pragma once

#include <txlane/platform/atomic.hpp>

namespace txlane::detail::warp {

using mask = u32;
inline constexpr u32 most_lanes = 32;
/// The lanes of a whole warp where this code runs.
TXLANE_DETAIL_INLINE constexpr u32 width() { return TXLANE_DETAIL_ON_GPU ? most_lanes : 1; }

/// The calling thread's place in its warp, in a block of any shape.
TXLANE_DETAIL_INLINE u32 lane() {
#ifdef __CUDA_ARCH__
  u32 id = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
#else
  return 0;
#endif
}

TXLANE_DETAIL_INLINE u32 count(mask lanes) {
#ifdef __CUDA_ARCH__
  return static_cast<u32>(__popc(lanes));
#else
  return static_cast<u32>(__builtin_popcount(lanes));
#endif
}

/// How many of `lanes` come before the caller.
TXLANE_DETAIL_INLINE u32 rank_in(mask lanes) { return count(lanes & ((1U << lane()) - 1)); }

/// The lanes that vote yes. Every one of `lanes` that has not exited must call it.
TXLANE_DETAIL_INLINE mask vote(bool yes, [[maybe_unused]] mask lanes = ~0U) {
#ifdef __CUDA_ARCH__
  return __ballot_sync(lanes, yes ? 1 : 0);
#else
  return yes ? 1 : 0;
#endif
}

/// The lowest lane's `value`. Every one of `lanes` must call it.
TXLANE_DETAIL_INLINE word from_first([[maybe_unused]] mask lanes, word value) {
#ifdef __CUDA_ARCH__
  return __shfl_sync(lanes, value, __ffs(static_cast<int>(lanes)) - 1);
#else
  return value;
#endif
}

/// That lane's `value`. The whole warp must call it.
TXLANE_DETAIL_INLINE word from_lane([[maybe_unused]] u32 other, word value) {
#ifdef __CUDA_ARCH__
  return __shfl_sync(~0U, value, static_cast<int>(other));
#else
  return value;
#endif
}

/// The bits that are set in some lane's `value`. The whole warp must call it.
TXLANE_DETAIL_INLINE word any_bits(word value) {
#ifdef __CUDA_ARCH__
  for (int apart = 1; apart < 32; apart *= 2) value |= __shfl_xor_sync(~0U, value, apart);
#endif
  return value;
}

/// The largest `value` of any lane. The whole warp must call it.
TXLANE_DETAIL_INLINE word largest(word value) {
#ifdef __CUDA_ARCH__
  for (int apart = 1; apart < 32; apart *= 2)
    value = larger(value, __shfl_xor_sync(~0U, value, apart));
#endif
  return value;
}

/// The sum of the values of the lanes up to the caller. The whole warp must call it.
TXLANE_DETAIL_INLINE word sum_so_far(word value) {
#ifdef __CUDA_ARCH__
  for (u32 apart = 1; apart < 32; apart *= 2) {
    const word earlier = __shfl_up_sync(~0U, value, apart);
    if (lane() >= apart) value += earlier;
  }
#endif
  return value;
}

/// Orders memory among `lanes`, which must all call it.
TXLANE_DETAIL_INLINE void sync([[maybe_unused]] mask lanes) {
#ifdef __CUDA_ARCH__
  __syncwarp(lanes);
#endif
}

/// The lanes that happen to be at this call together, with the same address. It waits for no other.
TXLANE_DETAIL_INLINE mask here_with([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
  return __match_any_sync(__activemask(), reinterpret_cast<word>(address));
#else
  return 1;
#endif
}

/// Lanes that once waited apart stay apart, but those asleep at one instruction wake together. So a
/// small group takes the shortest nap there is. It waits for no other lane.
TXLANE_DETAIL_INLINE void invite_stragglers() {
#ifdef __CUDA_ARCH__
  constexpr u32 enough = 12;
  if (count(__activemask()) < enough) __nanosleep(0);
#endif
}

/// fetch_add(), with one atomic for the lanes that arrive together.
TXLANE_DETAIL_INLINE word fetch_add_together(word* counter, word amount) {
#ifdef __CUDA_ARCH__
  const mask here = here_with(counter);
  word before = 0;
  word total = 0;
  for (mask left = here; left != 0; left &= left - 1) {
    const int from = __ffs(static_cast<int>(left)) - 1;
    if (static_cast<u32>(from) == lane()) before = total;
    total += __shfl_sync(here, amount, from);
  }
  return from_first(here, rank_in(here) == 0 ? fetch_add(counter, total) : 0) + before;
#else
  return fetch_add(counter, amount);
#endif
}

/// Adds one, with one atomic for the lanes that arrive together with the same counter.
TXLANE_DETAIL_INLINE void count_together(word* counter) {
  const mask here = here_with(counter);
  if (rank_in(here) == 0) fetch_add(counter, count(here));
}

/// The same, and tells each lane what the counter held before its own one.
TXLANE_DETAIL_INLINE word number_together(word* counter) {
#ifdef __CUDA_ARCH__
  // One shuffle serves all the counters' groups, so their atomics travel side by side. No branch
  // may come before it: ptxas takes `active` to be the same in all lanes that run together, but in
  // a kernel with calls other lanes can join at a branch's end, and then get wrong numbers.
  const mask active = __activemask();
  const mask here = __match_any_sync(active, reinterpret_cast<word>(counter));
  word first = 0;
  asm volatile(
      "{.reg .pred p; setp.eq.u32 p, %3, 0; @p atom.relaxed.gpu.global.add.u64 %0, [%1], %2;}"
      : "+l"(first)
      : "l"(__cvta_generic_to_global(counter)), "l"(word{count(here)}), "r"(rank_in(here))
      : "memory");
  return __shfl_sync(active, first, __ffs(static_cast<int>(here)) - 1) + rank_in(here);
#else
  return fetch_add(counter, 1);
#endif
}

/// Adds to a counter that many threads share, with one atomic for the lanes that arrive together.
TXLANE_DETAIL_INLINE void add_together(word* counter, u32 amount) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const mask here = __activemask();
  amount = __reduce_add_sync(here, amount);
  if (rank_in(here) != 0) return;
#endif
  if (amount != 0) fetch_add(counter, amount);
}

}  // namespace txlane::detail::warp
