// Either way of running a body on a rank, so that a step's kernel holds the body once.
#pragma once

#include <txlane/engines/distributed/attempt.hpp>
#include <txlane/engines/distributed/routing_run.hpp>

namespace txlane::detail {

class rank_attempt {
 public:
  static constexpr attempt_kind kind = attempt_kind::distributed;

  TXLANE_DETAIL_INLINE rank_attempt() {
  }  // NOLINT(modernize-use-equals-default): it would be deleted

  TXLANE_DETAIL_INLINE void begin(const routing_run& run) {
    new (&routing_) routing_run(run);
    in_slot_ = false;
  }
  TXLANE_DETAIL_INLINE void begin(const distributed_attempt& run) {
    new (&parked_) distributed_attempt(run);
    in_slot_ = true;
  }

  static TXLANE_DETAIL_INLINE const word* read(rank_attempt* self, request to, word* spare) {
    to.doing = smaller(to.doing, verb::read);
    copy(self, to, spare);
    return spare;
  }

  static TXLANE_DETAIL_INLINE void write(rank_attempt* self, request to, word* value) {
    to.doing = verb::write;
    copy(self, to, value);
  }

  static TXLANE_DETAIL_APART void read_member(rank_attempt* self, member_request to, word* value) {
    spaced object = self->shared(to, false);
    if (object.first == nullptr) object = open(self, to.whole(smaller(to.doing, verb::read)));
    extract_bytes(to.bytes, [&](u32 i) { return object[i]; }, value);
  }

  static TXLANE_DETAIL_APART void write_member(rank_attempt* self, member_request to,
                                               const word* value) {
    spaced after = self->shared(to, true);
    if (after.first == nullptr) {
      const spaced before = open(self, to.whole(verb::read));
      after = open(self, to.whole(verb::write));
      if (before.first != after.first) copy_words(after, before, to.words());
    }
    copy_bytes({0, to.bytes.count}, resting_words{value}, after, to.bytes.first);
  }

  /// This rank's object of an array that has one for each, and that no transaction writes.
  static TXLANE_DETAIL_APART const word* constant(rank_attempt* self, keyed_request to) {
    return self->in_slot_ ? self->parked_.constant(to) : self->routing_.constant(to);
  }

  TXLANE_DETAIL_INLINE void ask_for_room(location anchor) {
    if (!in_slot_) restart();
    parked_.ask_for_room(anchor);
  }
  TXLANE_DETAIL_INLINE word place_among(word count) {
    if (!in_slot_) restart();
    return parked_.place_among(count);
  }

  TXLANE_DETAIL_INLINE spaced open_by_key(word key, u32 words, verb doing) {
    return in_slot_ ? parked_.open_by_key(key, words, doing)
                    : routing_.open_by_key(key, words, doing);
  }

  /// A routing run ends at its first miss, so only a run in a slot can use the next two.
  TXLANE_DETAIL_INLINE bool makes_trips() const { return in_slot_; }
  static TXLANE_DETAIL_APART bool glimpse(rank_attempt* self, request to, word* value) {
    const spaced object = self->parked_.glimpse(to);
    if (object.first != nullptr) copy_words({.first = value}, object, to.words);
    return object.first != nullptr;
  }
  static TXLANE_DETAIL_COLD void expect_walk(rank_attempt* self, request to) {
    self->parked_.expect_walk(to);
  }

  TXLANE_DETAIL_INLINE void prefetch(request to) { prefetch_apart(this, to); }
  TXLANE_DETAIL_INLINE void drop_writes() { drop_apart(this); }
  [[noreturn]] TXLANE_DETAIL_INLINE void restart() { restart_apart(this); }

  TXLANE_DETAIL_INLINE void finish(status ending, spaced result) {
    if (in_slot_) parked_.finish(ending, result);
    else routing_.finish(ending, result);
  }

 private:
  TXLANE_DETAIL_INLINE spaced shared(member_request to, bool stores) {
    return in_slot_ && to.words() > 1 ? open_shared(this, to, stores) : spaced{};
  }

  static TXLANE_DETAIL_APART spaced open_shared(rank_attempt* self, member_request to,
                                                bool stores) {
    return self->parked_.open_shared(to, stores);
  }

  static TXLANE_DETAIL_APART spaced open(rank_attempt* self, request to) {
    return self->in_slot_ ? self->parked_.open_checked(to) : self->routing_.open_checked(to);
  }

  static TXLANE_DETAIL_APART void copy(rank_attempt* self, keyed_request to, word* value) {
    const spaced object =
        self->in_slot_ ? self->parked_.open_checked(to) : self->routing_.open_checked(to);
    if (to.doing == verb::write) copy_words(object, {.first = value}, to.words);
    else copy_words({.first = value}, object, to.words);
  }

  static TXLANE_DETAIL_APART void prefetch_apart(rank_attempt* self, request to) {
    if (self->in_slot_) self->parked_.prefetch(to);
  }

  static TXLANE_DETAIL_COLD void drop_apart(rank_attempt* self) {
    if (self->in_slot_) self->parked_.drop_writes();
  }

  [[noreturn]] static TXLANE_DETAIL_COLD void restart_apart(rank_attempt* self) {
    if (self->in_slot_) self->parked_.restart();
    self->routing_.restart();
  }

  bool in_slot_;
  union {
    routing_run routing_;
    distributed_attempt parked_;
  };
};

}  // namespace txlane::detail
