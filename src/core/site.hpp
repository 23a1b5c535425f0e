// A batch on its device, as the engines' host code shares it.
#pragma once

#include <txlane/core/batch.hpp>
#include <txlane/core/domain.hpp>
#include <txlane/core/local_view.hpp>
#include <txlane/core/statistics.hpp>

#include "core/array_directory.hpp"
#include "core/conflict_record.hpp"
#include "core/worklist.hpp"

namespace txlane::detail {

/// A set of setbacks.
class causes {
 public:
  constexpr causes(std::initializer_list<setback> some) {
    for (const setback one : some) bits_ |= 1U << static_cast<u32>(one);
  }
  constexpr causes operator~() const {
    causes others{};
    others.bits_ = ~bits_;
    return others;
  }
  TXLANE_DETAIL_INLINE bool has(setback one) const {
    return ((bits_ >> static_cast<u32>(one)) & 1U) != 0;
  }

  /// How many a census has found.
  word in(const tally& counts) const {
    word sum = 0;
    for (u32 i = 0; i < setbacks; ++i) sum += has(static_cast<setback>(i)) ? counts.lost[i] : 0;
    return sum;
  }

 private:
  u32 bits_ = 0;
};

inline constexpr causes any_cause = ~causes({});

/// The earliest position that a census has found lost, which must exist.
struct first_loss {
  explicit first_loss(const tally& counts)
      : position(static_cast<u32>(~counts.first_lost >> 3U)),
        cause(static_cast<setback>(~counts.first_lost & 7U)) {}
  u32 position;
  setback cause;
};

struct site {
  std::shared_ptr<backend> device;
  stream queue = nullptr;
  const batch* work = nullptr;
  columns data;
  domain home;
  local_view local;
  const array_directory* arrays = nullptr;
  bool shared = false;  ///< users' own threads may be running transactions
  /// An unordered batch on one rank may end with this many inputs that have lost.
  word most_to_leave = 0;

  statistics stats;
  conflict_record conflicts;
  word next_place = 0;

  bool on_gpu() const { return device->kind() == txlane::device::gpu; }

  /// Counts the verdicts of these inputs, and appends those that are `wanted` to a ring. Unless
  /// `size` is null, it looks only at as many positions as the device finds there.
  void start_census(const selection& inputs, tally* counts, causes wanted = causes({}),
                    ring_tail to = {}, const word* size = nullptr) const;
  /// After a census that has found `found`: appends the wanted ones to a list, with no wait.
  void move(const selection& inputs, tally* counts, const tally& found, causes wanted,
            worklist& to) const;
  /// Marks those of the inputs as lost that are not yet, from this position on.
  void start_losing(const selection& inputs, u32 first = 0) const;

  /// Kernels that follow may use objects without owning them, for as long as the gate is
  /// undisturbed.
  void watch_users(word patience = 0) const;
};

}  // namespace txlane::detail
