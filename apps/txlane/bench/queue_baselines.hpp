// Three published GPU queues, written from their descriptions on txlane's own ring of slots.
//
// Each admits a thread by a count and then takes a ticket. They use 32-bit atomics by thread, as
// their authors do; the compiler merges those of one warp.
#pragma once

#include <cstdint>

#include <txlane/queue/ring.hpp>

namespace txlane::app {

struct baseline_counters {
  alignas(128) unsigned head_and_tail[2];
  alignas(128) unsigned upper;  ///< the Broker queues' one count, and Gottlieb's for pushes
  alignas(128) unsigned lower;
};

enum class baseline : unsigned char {
  bwd,       ///< Kerbl et al.'s Broker Work Distributor; not linearizable
  broker,    ///< their Broker Queue, which confirms full and empty by head and tail
  gottlieb,  ///< Gottlieb, Lubachevsky and Rudolph's two counts; not linearizable
};

template <baseline Kind>
struct baseline_queue {
  baseline_counters* counters;
  detail::ring items;
  int capacity;

  TXLANE_FN bool try_push(std::uint32_t item) const {
    while (!admit(&counters->upper, 1, capacity)) {
      if (Kind != baseline::broker || size() >= capacity) return false;
      look_again();
    }
    items.put(add(&counters->head_and_tail[1], 1), sizeof item, [&](std::size_t) { return item; });
    if (Kind == baseline::gottlieb) add(&counters->lower, 1);
    return true;
  }

  TXLANE_FN bool try_pop(std::uint32_t& item) const {
    while (!admit(Kind == baseline::gottlieb ? &counters->lower : &counters->upper, -1, 0)) {
      if (Kind != baseline::broker || size() <= 0) return false;
      look_again();
    }
    items.take(add(&counters->head_and_tail[0], 1), sizeof item,
               [&](std::size_t, detail::word part) { item = static_cast<std::uint32_t>(part); });
    if (Kind == baseline::gottlieb) add(&counters->upper, -1);
    return true;
  }

 private:
  /// Moves the count by `step`, unless it has reached `limit`.
  static TXLANE_FN bool admit(unsigned* count, int step, int limit) {
    const auto short_of_limit = [&](unsigned seen) {
      return step * (limit - static_cast<int>(seen)) > 0;
    };
    for (unsigned seen = read(count); short_of_limit(seen);) {
      if (short_of_limit(add(count, step))) return true;
      seen = add(count, -step) - static_cast<unsigned>(step);
      if (Kind == baseline::gottlieb) break;
    }
    return false;
  }

  static TXLANE_FN void look_again() {
    detail::pause(32);
    detail::fence_acquire();  // Drops the count from L1.
  }

  TXLANE_FN int size() const {
    const detail::word both =
        detail::load(reinterpret_cast<const detail::word*>(&counters->head_and_tail));
    return static_cast<int>(static_cast<unsigned>(both >> 32U) - static_cast<unsigned>(both));
  }

  // NOLINTNEXTLINE(readability-non-const-parameter): the check does not see the builtin's write.
  static TXLANE_FN unsigned add(unsigned* at, int step) {
#ifdef __CUDA_ARCH__
    return atomicAdd(at, static_cast<unsigned>(step));
#else
    return __atomic_fetch_add(at, static_cast<unsigned>(step), __ATOMIC_SEQ_CST);
#endif
  }

  static TXLANE_FN unsigned read(const unsigned* at) {
#ifdef __CUDA_ARCH__
    // Through L1, as in the Broker authors' code: it may be stale, and it is much the faster.
    unsigned value = 0;
    asm volatile("ld.global.ca.u32 %0, [%1];"
                 : "=r"(value)
                 : "l"(__cvta_generic_to_global(at))
                 : "memory");
    return value;
#else
    return __atomic_load_n(at, __ATOMIC_SEQ_CST);
#endif
  }
};

}  // namespace txlane::app
