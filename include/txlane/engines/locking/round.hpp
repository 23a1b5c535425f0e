// One round of the locking engine: a launch that gives each of some inputs one attempt.
//
// An attempt leaves its verdict in its input's status. A census then gathers those that lost.
#pragma once

#include <txlane/core/columns.hpp>
#include <txlane/core/domain.hpp>
#include <txlane/core/local_view.hpp>
#include <txlane/engines/locking/closing.hpp>

namespace txlane::detail {

/// Further looks of a short attempt at an owned object. An owner like it soon has done.
inline constexpr u32 short_patience = 16;
/// On a CPU a loss costs an exception, which is worth many looks.
constexpr u32 round_patience(bool on_gpu) { return on_gpu ? short_patience : 200; }

/// How many inputs a round has. One that is queued ahead reads that on the device, and runs none if
/// they are more than its launch allows for.
struct round_size {
  const word* on_device;
  u32 most;

  TXLANE_DETAIL_INLINE u32 get() const {
    if (on_device == nullptr) return most;
    const word size = *on_device;
    return size <= most ? static_cast<u32>(size) : 0;
  }
};

/// For the round that ends a queued batch, and so tries each transaction until it has ended.
struct last_round_orders {
  u32 lanes = 0;  ///< of its launch on a GPU; 0 in any other round
  u32 first = 0;  ///< the position where that launch begins
  bool in_order = false;
  bool closes = false;  ///< no other round has run, and no kernel follows
  closing close;
};

/// What an attempt takes over from the earlier ones of its transaction.
struct standing {
  u32 doubts = 0;
  bool irrevocable = false;
};

struct round {
  domain home;
  columns data;
  local_view local;
  selection inputs;
  tally* counts = nullptr;
  const word* size_on_device = nullptr;  ///< unless null, `inputs.count` is only a bound
  word* alarm = nullptr;  ///< unless null, a flag for the host that some attempt has not committed

  word first_place = 0;
  word lag = 0;              ///< for read-only transactions
  u32 chunk = 1;             ///< positions that a CPU thread claims at once
  u32 patience = 0;          ///< further looks at an owned object before an attempt loses
  bool shared = false;       ///< users' own threads may be running transactions
  bool serial = false;       ///< one lane runs the positions in order, and stops at a loss
  bool irrevocable = false;  ///< each transaction waits for the seat before it runs
  bool may_grow = true;      ///< the host stands by to give a container more room
  last_round_orders last;

  /// How the input's last attempt ended. A fresh one counts as a loser without doubts.
  TXLANE_DETAIL_INLINE verdict verdict_before(u32 position, word input) const {
    const bool tried = inputs.listed != 0 && inputs.place_of(position) < inputs.listed;
    return tried ? verdict(data.statuses[input]) : verdict(setback::conflict);
  }

  /// For an attempt that owns or has yet to validate all its objects.
  TXLANE_DETAIL_INLINE void take_place(word input) const {
    if (data.places == nullptr) return;
    // The two fences pair with those of the other places: whoever comes later in the order sees
    // this attempt's ownership, and whoever sees its writes comes later.
    fence_acq_rel();
    data.places[input] = first_place + fetch_add(&counts->places, 1);
    fence_acq_rel();
  }

  /// Where the device has the size, a step goes round all of its `count` inputs.
  TXLANE_DETAIL_INLINE word input_at(u32 position, u32 count) const {
    selection some = inputs;
    if (size_on_device != nullptr) some.circle = count;
    return some.input_at(position);
  }

  TXLANE_DETAIL_INLINE round_size size() const { return {size_on_device, inputs.count}; }

  TXLANE_DETAIL_INLINE void mark(word input, verdict ended) const {
    data.statuses[input] = ended.mark();
    if (!ended.committed() && alarm != nullptr) set_flag(alarm, word{1});
  }

  TXLANE_DETAIL_INLINE void record(word input, verdict ended) const {
    mark(input, ended);
    if (ended.mark() == status::threw) report_from_body(data.thrown, input);
  }
};

}  // namespace txlane::detail
