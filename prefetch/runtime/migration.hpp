// Checks where the parts of a launch are, decides which of them move to the GPU, and moves them.
#pragma once

#include <optional>
#include <span>

#include "runtime/absence.hpp"
#include "runtime/advice.hpp"
#include "runtime/own_streams.hpp"
#include "runtime/parts.hpp"

namespace txlane::prefetch {

/// The device's context is current.
class migration {
 public:
  migration(const launch& next, int device, shared_state& shared, open_trials& trials)
      : launch_(next),
        state_(next.state),
        cuda_(state_.cuda),
        device_(device),
        samples_(shared.samples),
        trials_(trials),
        advice_(cuda_, shared.advice, device),
        streams_(cuda_, device) {}

  /// False if the check was in vain.
  bool run(std::span<part> all) {
    int capturing = 0;
    if (!launch_.is_openmp &&
        (cuda_.is_capturing(launch_.stream, &capturing) != 0 || capturing != 0)) {
      for (const part& each : all)
        launch_.trace(each.bytes, "left alone: the stream is being captured");
      return false;
    }
    for (const part& each : all) {
      examined_ += each.bytes.size();
      if (each.is_small()) small_bytes_ += each.bytes.size();
    }
    if (!cuda_.device_has(driver::device_concurrent_managed_access, device_)) {
      for (const part& each : all) leave(each, "left alone: the device does not migrate on demand");
      return false;
    }
    // A GPU that shares the host's page tables keeps its pages mapped in them.
    sees_host_ =
        state_.sees_host && !cuda_.device_has(driver::device_uses_host_page_tables, device_);
    // Guesses come first, since they may hold the other parts.
    for (const bool guesses : {true, false}) {
      for (const part& each : all) {
        if (each.is_guess == guesses && !read_ahead(each)) consider(each);
      }
    }
    return moved_ != 0 || is_timing_;
  }

 private:
  void remember(const part& each, const void* kernel = nullptr) {
    state_.recent.add(each.bytes, kernel, launch_.now, examined_, moved_);
  }

  void leave(const part& each, const char* reason, const void* kernel = nullptr) {
    launch_.trace(each.bytes, reason);
    remember(each, kernel);
  }

  bool is_busy() const { return !launch_.is_openmp && cuda_.query_stream(launch_.stream) != 0; }

  /// True if that has dealt with the part.
  bool read_ahead(const part& each) {
    walk* const walking = each.walking;
    if (walking == nullptr || !walking->is_due()) return false;
    // The walk is about to read memory, so the cached allocation must be the present one.
    if (!sees_host_ || allocations::ask(cuda_, each.pointer).id != each.in.id) {
      walking->back_off();
      return false;
    }
    const walk::finding found = walking->inspect(each.in.bytes, device_);
    if (found == walk::finding::host_writes_ahead)
      launch_.trace(each.bytes, "starts no migration ahead of the walk: the host writes there");
    if (found == walk::finding::several_devices)
      launch_.trace(each.bytes, "starts no migration ahead of the walk: it has changed GPUs");
    if (found != walk::finding::clear) return false;
    const range fresh = walking->open(walking->next_window(each.in.bytes));
    const absence absent(cuda_, fresh, device_, sees_host_);
    if (absent.bytes() == 0) {
      launch_.trace(each.bytes, "left alone: already on the device");
    } else if (has_room(fresh, absent.bytes())) {
      for (const range run : absent.runs()) send(run, true, "migrated ahead of the walk");
    } else {
      walking->back_off();
      return false;
    }
    return true;
  }

  void consider(const part& each) {
    if (each.bytes.size() < least_bytes) return leave(each, "left alone: under 256 KiB");
    if (each.is_slice()) {
      each.walking->note_stream(is_busy());
      if (!each.walking->host_waits()) return leave(each, unawaited_slice);
    }
    const absence absent(cuda_, each.bytes, device_, sees_host_);
    if (absent.bytes() == 0) return leave(each, "left alone: already on the device");
    const range hull = absent.runs().front().joined(absent.runs().back());
    if (std::any_of(sent_.begin(), sent_.begin() + sent_count_,
                    [&](range sent) { return sent.holds(hull); }))
      return leave(each, "left alone: it has just gone with a larger range");
    switch (absent.may_be_on_host() ? judge(each, hull, absent.bytes()) : verdict::migrate) {
      case verdict::migrate:
        return move(each, absent, hull);
      case verdict::under_way:
        return leave(each, "left alone: an earlier launch may still be fetching it", launch_.name);
      case verdict::trial:
        is_timing_ = true;
        return launch_.trace(each.bytes,
                             "left alone: as a trial, to measure if its migration pays");
      case verdict::did_not_pay:
        return leave(each, "left alone: its migration was measured not to pay", launch_.name);
    }
  }

  verdict judge(const part& each, range absent, std::uint64_t bytes) {
    history& past = state_.learnt.of(launch_.name, each.footprint);
    const bool again = past.allocation == each.in.id && past.address == each.bytes.begin;
    // A prefetch that the driver has put off leaves its pages on the host for now.
    if (again && launch_.now - past.time < std::max<std::uint64_t>(bytes / 32, 1'000'000) &&
        is_busy())
      return verdict::under_way;
    past.allocation = each.in.id;
    past.address = each.bytes.begin;
    past.time = launch_.now;
    if (each.is_guess && sees_host_ && trials_.count != trials_.tickets.size()) {
      return past.guessed.decide(again, samples_, [&] {
        trials_.is_openmp = launch_.is_openmp;
        trials_.stream = launch_.stream;
        return trials_.tickets[trials_.count++] = samples_.start(absent);
      });
    }
    // A large range that the kernel is sure to touch would cost five times as much in faults.
    if (!each.is_small() || each.is_guess) return verdict::migrate;
    // The kernel's small parts are timed together.
    history& all = state_.learnt.of(launch_.name, most_footprints);
    all.time = launch_.now;
    if (!small_verdict_) small_verdict_ = all.timed.decide(launch_.now, small_bytes_);
    return *small_verdict_;
  }

  void move(const part& each, const absence& absent, range hull) {
    if (has_room(each.bytes, absent.bytes())) {
      // The order of the stream matters only to pages that there is something to copy for.
      const bool aside = !absent.may_be_on_host() && absent.bytes() < 2 * block_bytes && is_busy();
      for (const range run : absent.runs())
        send(run, aside, each.is_guess ? "migrated as a guess" : "migrated");
      sent_[sent_count_++] = hull;
    }
    remember(each);
  }

  bool has_room(range asked, std::uint64_t bytes) {
    const char* obstacle = nullptr;
    if (moved_ + bytes > state_.chosen.limit) obstacle = "left alone: over TXLANE_MIGRATE_LIMIT";
    else if (moved_ + bytes > free_memory()) obstacle = "left alone: larger than free GPU memory";
    if (obstacle != nullptr) launch_.trace(asked, obstacle);
    return obstacle == nullptr;
  }

  /// Asked once, since earlier ranges of this launch may or may not have arrived.
  std::size_t free_memory() {
    std::size_t free = 0;
    std::size_t total = 0;
    if (!free_) free_ = cuda_.free_memory(&free, &total) == 0 ? free : 0;
    return *free_;
  }

  void send(range run, bool aside, const char* done) {
    advice_.split(run, [&](range piece, bool advised) {
      if (advised) return launch_.trace(piece, "left alone: the program has given its own advice");
      // An advised part stays on the host, and makes the whole run look absent at every check.
      if (piece != run && absence(cuda_, piece, device_, sees_host_).bytes() == 0)
        return launch_.trace(piece, "left alone: already on the device");
      const bool sent = prefetch(piece, aside);
      launch_.trace(piece, sent ? done : "refused by the driver");
      if (sent) moved_ += piece.size();
    });
  }

  bool prefetch(range piece, bool aside) {
    // OpenMP does not tell which stream a region will use.
    if (launch_.is_openmp) return streams_.send(piece);
    if (aside) return send_aside(cuda_, piece, device_);
    return cuda_.prefetch(piece.begin, piece.size(), device_, launch_.stream) == 0;
  }

  const launch& launch_;
  thread_state& state_;
  const driver& cuda_;
  int device_;
  page_samples& samples_;
  open_trials& trials_;
  advice_search advice_;
  own_streams streams_;
  std::array<range, most_footprints> sent_;
  std::size_t sent_count_ = 0;
  std::optional<verdict> small_verdict_;
  bool sees_host_ = false;
  bool is_timing_ = false;
  std::optional<std::size_t> free_;
  std::uint64_t examined_ = 0;
  std::uint64_t small_bytes_ = 0;
  std::uint64_t moved_ = 0;
};

}  // namespace txlane::prefetch
