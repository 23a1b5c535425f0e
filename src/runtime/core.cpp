#include "runtime/core.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <utility>

namespace txlane::detail {
namespace {

void check(const options& chosen) {
  if (chosen.ranks != 1) {
    throw error("ranks is " + std::to_string(chosen.ranks) + ", but txlane runs on one rank");
  }
  if (chosen.max_versions < 0) throw error("max_versions may not be negative");
  if (chosen.max_replicas < 0) throw error("max_replicas may not be negative");
}

std::shared_ptr<backend> open_device(const options& chosen) {
  check(chosen);
  return open_backend(chosen.device);
}

/// Room for the longest log twice over, and on a GPU for a page in each of many lanes.
u32 arena_pages(const backend& on) {
  constexpr u32 fewest = 4 * max_objects_per_transaction / arena::page_entries;
  constexpr u32 most = (shadow::owner_mask + 1) / arena::page_entries;
  return std::clamp(std::bit_floor(on.processors() * 1024), fewest, most);
}

buffer zeroed(const std::shared_ptr<backend>& on, size_t count, size_t size_of_each, stream queue) {
  buffer made(on, count, size_of_each, queue);
  on->zero(made.data(), made.bytes(), queue);
  on->wait(queue);
  return made;
}

std::unique_lock<std::mutex> lock_outside_bodies(std::mutex& mutex) {
  const transaction_scope not_in_a_body;
  return std::unique_lock(mutex);
}

}  // namespace

core::core(const options& chosen)
    : backend_(open_device(chosen)),
      stale_lag_(static_cast<word>(std::max(chosen.max_versions, 1) - 1)),
      control_(zeroed(backend_, 1, sizeof(control), backend_->side_stream())) {
  rounds_.counts = zeroed(backend_, 1, sizeof(tally), backend_->side_stream());
}

core::turn::turn(core& owner, std::optional<stream> callers)
    : core_(&owner),
      lock_(lock_outside_bodies(owner.mutex_)),
      queue_(owner.backend_->enter(callers)) {}

domain core::turn::home(bool with_arena) const {
  const u32 pages = arena_pages(*device());
  if (with_arena && core_->holders_.bytes() == 0) {
    core_->entries_ = buffer(device(), pages, arena::page_entries * sizeof(log_entry), queue_);
    core_->holders_ = zeroed(device(), pages, sizeof(word), queue_);
  }
  return {.shared = core_->control_.data<control>(),
          .logs = {.entries = core_->entries_.data<log_entry>(),
                   .holders = core_->holders_.data<word>(),
                   .pages = pages},
          .stale_lag = core_->stale_lag_};
}

void core::turn::report_abandoned() const {
  if (!shared() || device()->kind() != txlane::device::gpu) return;
  word abandoned = 0;
  device()->copy(&abandoned, &core_->identity()->abandoned, sizeof abandoned, queue_);
  const word fresh = abandoned - std::exchange(core_->abandoned_reported_, abandoned);
  if (fresh == 0) return;
  throw error(std::to_string(fresh) +
              " GPU thread(s) were ended inside atomically() or read_only(), with their "
              "transactions rolled back: a dead attempt kept accessing objects. Test tx.alive() in "
              "loops that depend on what they read");
}

}  // namespace txlane::detail
