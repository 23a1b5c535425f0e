// What the two ways of running a body on a rank share: how they name objects, and serve the verbs.
#pragma once

#include <txlane/core/verb.hpp>
#include <txlane/engines/distributed/home.hpp>

namespace txlane::detail {

/// A request with its object's key. That takes a division, which is by a constant where the body
/// makes the access.
struct keyed_request : request {
  word key;

  TXLANE_DETAIL_INLINE keyed_request(request plain)
      : request(plain), key(object_key::at_address(where.at, words * sizeof(word))) {}
};

/// `Run` has open(key, words, verb), which gives the words that hold the object's value for an
/// access, and end(fate, result).
template <class Run>
class rank_run {
 public:
  TXLANE_DETAIL_INLINE spaced open_checked(keyed_request to) {
    const word key = key_of(to);
    if (key == 0) stop(fate_of(directory::objection(to.where, plan().runtimes_token)));
    return self().open(key, to.words, to.doing);
  }

  TXLANE_DETAIL_INLINE const word* constant(keyed_request to) {
    const word key = key_of(to);
    if (key == 0) stop(fate_of(directory::objection(to.where, plan().runtimes_token)));
    return slot_of(here_.part_of(key)->cells, to.words, 0);
  }

  /// For the library's own bodies, which have no refs.
  TXLANE_DETAIL_INLINE spaced open_by_key(word key, u32 words, verb doing) {
    if (here_.part_of(key) == nullptr) stop(fate_of(status::expired));
    return self().open(key, words, doing);
  }

  /// Only a submitter in this process can be handed an exception.
  TXLANE_DETAIL_INLINE void finish(status ending, spaced result) {
    const slot_origin origin = self().origin();
    if (ending == status::threw && (plan().one_process || origin.rank == here_.rank()))
      report_from_body(plan().data.thrown, origin.input);
    end(&self(), fate_of(ending), result);
  }

 protected:
  /// Values that were not owned may lead a walk in a circle, and they do not change during a run.
  static constexpr u32 accesses_before_suspicion = 4096;

  TXLANE_DETAIL_INLINE const step& plan() const { return *here_.plan; }

  TXLANE_DETAIL_INLINE mode usual_mode(verb doing) const {
    if (doing <= verb::scout) return mode::glance;
    if (updating_) return mode::own_to_write;
    return plan().stale ? mode::glance : mode::look;
  }

  /// Whether this access is a scout. Those have a limit of their own, since they need no entry.
  TXLANE_DETAIL_INLINE bool counts_as_scout(verb doing) {
    if (doing != verb::scout) return false;
    if (++scouts_ > max_objects_per_transaction) stop(fate::misled);
    return true;
  }

  /// 0 for an object that may not be used.
  TXLANE_DETAIL_INLINE word key_of(keyed_request to) const {
    const part* of = here_.part_of(to.key);
    return of != nullptr && of->token == to.where.token ? to.key : 0;
  }

  [[noreturn]] TXLANE_DETAIL_INLINE void stop(fate cause) { leave(&self(), cause); }

  rank_view here_;
  bool updating_;
  u32 accesses_ = 0;

 private:
  friend Run;
  TXLANE_DETAIL_INLINE rank_run(rank_view here, bool updating) : here_(here), updating_(updating) {}

  TXLANE_DETAIL_INLINE Run& self() { return static_cast<Run&>(*this); }

  [[noreturn]] static TXLANE_DETAIL_COLD void leave(Run* run, fate cause) {
    word none = 0;
    end(run, cause, {.first = &none, .step = 0});
    leave_body();
  }

  static TXLANE_DETAIL_APART void end(Run* run, fate ended, spaced result) {
    run->end(ended, result);
  }

  u32 scouts_ = 0;
};

}  // namespace txlane::detail
