#include "runtime/core.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>

#include <txlane/platform/error.hpp>
#include <txlane/platform/gpu.hpp>

#include "engines/distributed/cluster.hpp"
#include "runtime/async/backlog.hpp"
#include "transport/agreement.hpp"

namespace txlane::detail {
namespace {

void check(const options& chosen, const transport* joined) {
  const auto ranks = static_cast<u32>(chosen.ranks);
  if (chosen.ranks < 1 || (joined == nullptr && ranks > most_ranks_in_a_process))
    throw error("ranks must be from 1 to " + std::to_string(most_ranks_in_a_process) + ", not " +
                std::to_string(chosen.ranks));
  if (chosen.max_versions < 0) throw error("max_versions may not be negative");
  if (chosen.max_replicas < 0) throw error("max_replicas may not be negative");
  if (std::isnan(chosen.link_gbps) || (chosen.link_gbps != 0 && chosen.link_gbps < 1e-6))
    throw error("link_gbps must be 0, or at least 0.000001");
  if (std::isnan(chosen.link_microseconds) || chosen.link_microseconds < 0 ||
      chosen.link_microseconds > 1e9)
    throw error("link_microseconds must be from 0 to 10^9");
  if (joined == nullptr) return;
  if (joined->ranks() > most_ranks)
    throw error("a communicator may have " + std::to_string(most_ranks) + " processes at most");
  if (ranks != 1 && ranks != joined->ranks())
    throw error("ranks is " + std::to_string(ranks) + ", but the communicator has " +
                std::to_string(joined->ranks()) + " processes");
  if (chosen.link_gbps != 0 || chosen.link_microseconds != 0)
    throw error("only the link between in-process ranks can be modelled, not MPI's");
}

}  // namespace

core::core(const processes& among, const options& chosen)
    : stale_lag_(static_cast<word>(std::max(chosen.max_versions, 1) - 1)) {
  engines_.forced_epoch = among.epoch;
  if (!among.join) check(chosen, nullptr);
  std::unique_ptr<transport> link =
      among.join ? among.join()
                 : make_local_transport(static_cast<u32>(chosen.ranks),
                                        {.gbps = chosen.link_gbps,
                                         .microseconds = chosen.link_microseconds,
                                         .scramble_seed = among.scramble_seed});
  agree(*link, collective::runtime,
        {{"max_versions", static_cast<word>(chosen.max_versions)},
         {"max_replicas", static_cast<word>(chosen.max_replicas)}});
  together(*link, [&] {
    if (among.join) check(chosen, link.get());
    const allocator users = chosen.allocator != nullptr ? *chosen.allocator : allocator{};
    backend_ = among.open ? among.open(users) : open_backend(chosen.device, users);
    control_ = zeroed(backend_, 1, sizeof(control), backend_->side_stream());
    engines_.locking.prepare(*backend_);
    arrays_ = std::make_shared<array_directory>(backend_);
    backlog_ = std::make_unique<backlog>(backend_, backend_->kind() == txlane::device::gpu
                                                       ? gpu::make_stream_order()
                                                       : among.streams);
  });
  if (link->ranks() > 1)
    ranks_ = std::make_unique<cluster>(std::move(link), among, chosen, backend_, *arrays_);
}

core::~core() { await_backlog(); }

void core::await_backlog() noexcept {
  try {
    if (!has_turn()) backlog_->wait();
  } catch (const error&) {  // NOLINT(bugprone-empty-catch)
    // The device is lost, so nothing runs on it.
  }
}

void core::run_handlers(const std::function<void()>& handlers) {
  in_handlers_ = true;
  try {
    handlers();
  } catch (...) {
    in_handlers_ = false;
    throw;
  }
  in_handlers_ = false;
}

/// The worker needs the lock for its batches, so the wait for those comes first.
std::unique_lock<std::recursive_mutex> core::lock() {
  const transaction_scope not_in_a_body;
  if (!has_turn()) backlog_->on_cpu().wait();
  else if (in_handlers_)
    throw error(
        "a signal handler may not use a runtime whose batch is under way: raise an exception, and "
        "use the runtime where that is caught");
  return std::unique_lock(mutex_);
}

core::turn::turn(core& owner, std::optional<stream> callers, bool waits)
    : core_(&owner),
      lock_(owner.lock()),
      outer_(owner.queue_),
      queue_(owner.backend_->enter(outer_ ? outer_ : callers)) {
  if (owner.ranks_ && !outer_) owner.ranks_->require_sound();
  owner.backlog_->retire(waits);
  owner.arrays_->settle();
  owner.queue_ = queue_;
  owner.holder_ = std::this_thread::get_id();
}

core::turn::~turn() {
  core_->queue_ = outer_;
  if (!outer_) core_->holder_ = std::thread::id();
}

void core::turn::on_every_rank(const std::function<void()>& step, collective call) const {
  if (ranks() != nullptr) together(ranks()->link(), step, call);
  else step();
}

site core::turn::site_for(const batch& work) const {
  return {.device = device(),
          .queue = queue_,
          .work = &work,
          .home = home(),
          .arrays = &arrays(),
          .shared = shared()};
}

domain core::turn::home() const {
  return {.shared = core_->control_.data<control>(),
          .arrays = arrays().on_device(),
          .stale_lag = core_->stale_lag_,
          .cells = {{gpu::program_needs_halves()}}};
}

void core::turn::report_abandoned() const {
  if (outer_) return;
  backlog& ahead = core_->ahead();
  ahead.unasked()->raise();
  if (!shared() || ahead.streams() == nullptr) return;
  control* shared = home().shared;
  static_assert(offsetof(control, replay_failed) == offsetof(control, abandoned) + sizeof(word));
  std::array<word, 2> both{};
  device()->copy(both.data(), &shared->abandoned, sizeof both, queue_);
  const auto [abandoned, replay_failed] = both;
  if (replay_failed != 0) {
    device()->zero(&shared->replay_failed, sizeof(word), queue_);
    device()->wait(queue_);
    ahead.collect_from_graphs();
    ahead.unasked()->raise();
  }
  const word fresh = abandoned - std::exchange(core_->abandoned_reported_, abandoned);
  if (fresh == 0) return;
  throw error(std::to_string(fresh) +
              " GPU thread(s) were ended inside atomically() or read_only(), with their "
              "transactions rolled back: a lost attempt kept accessing objects. Test tx.alive() in "
              "loops that depend on what they read");
}

}  // namespace txlane::detail
