// The state behind a runtime. Its arrays share it, so they may outlive the runtime.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <thread>

#include <txlane/core/options.hpp>
#include <txlane/core/processes.hpp>

#include "core/array_directory.hpp"
#include "runtime/engines.hpp"
#include "transport/agreement.hpp"

namespace txlane::detail {

class backlog;
class cluster;

class core {
 public:
  core(const processes& among, const options& chosen);
  core(const core&) = delete;
  core(core&&) = delete;
  core& operator=(const core&) = delete;
  core& operator=(core&&) = delete;
  ~core();

  const std::shared_ptr<backend>& device() const { return backend_; }
  /// Null on one rank.
  cluster* ranks() const { return ranks_.get(); }
  bool any_container_grows() const { return arrays_->any_grows(); }
  backlog& ahead() const { return *backlog_; }
  /// Waits for the asynchronous batches so far, unless this thread has the turn.
  void await_backlog() noexcept;
  /// For `batch::between_launches`. Transactions may be half done, so `handlers` get no turn.
  void run_handlers(const std::function<void()>& handlers);

  /// The sole use of a core, on one stream: batches and copies take turns. A turn that its thread
  /// takes within another is part of that, and has its stream.
  class turn {
   public:
    /// It comes after the asynchronous batches so far: with `waits` when they have ended, and
    /// otherwise when a GPU's have been queued.
    turn(core& owner, std::optional<stream> callers, bool waits = true);
    turn(const turn&) = delete;
    turn(turn&&) = delete;
    turn& operator=(const turn&) = delete;
    turn& operator=(turn&&) = delete;
    ~turn();

    const std::shared_ptr<backend>& device() const { return core_->backend_; }
    stream queue() const { return queue_; }
    array_directory& arrays() const { return *core_->arrays_; }
    engine_state& engines() const { return core_->engines_; }
    cluster* ranks() const { return core_->ranks(); }
    /// If `step` throws in one process, this throws in all.
    void on_every_rank(const std::function<void()>& step, collective call = collective::step) const;

    /// It lacks the arena.
    domain home() const;
    /// It lacks the columns.
    site site_for(const batch& work) const;

    /// Whether users' own threads may be running transactions.
    bool shared() const { return core_->shared_; }
    void share() const { core_->shared_ = true; }

    /// Throws what has gone wrong with nobody to tell: a user's GPU thread has been cut off, or an
    /// asynchronous batch has failed. Within another turn it does nothing, since that is half done.
    void report_abandoned() const;

   private:
    core* core_;
    std::unique_lock<std::recursive_mutex> lock_;
    std::optional<stream> outer_;
    stream queue_;
  };

 private:
  bool has_turn() const { return holder_ == std::this_thread::get_id(); }
  std::unique_lock<std::recursive_mutex> lock();

  std::shared_ptr<backend> backend_;
  word stale_lag_;
  std::recursive_mutex mutex_;
  std::optional<stream> queue_;          ///< of the turn under way
  std::atomic<std::thread::id> holder_;  ///< of that turn
  buffer control_;
  std::shared_ptr<array_directory> arrays_;
  engine_state engines_;
  std::unique_ptr<cluster> ranks_;
  word abandoned_reported_ = 0;
  bool shared_ = false;
  bool in_handlers_ = false;
  std::unique_ptr<backlog> backlog_;  ///< last, since its batches use all the rest
};

}  // namespace txlane::detail
