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

  /// False if the item has no body to run.
  TXLANE_DETAIL_INLINE bool begin(rank_view here, const segment& some, u32 item) {
    in_slot_ = some.what != job::admit;
    if (!in_slot_) {
      new (&routing_) routing_run(here, here.take_input(some.inputs, item));
      return true;
    }
    const slot set = here.slot_at(item);
    if (some.what == job::begin_chain) set.set(chain::begin(here, set));
    return resume(here, set);
  }

  static TXLANE_DETAIL_COLD bool next_in_chain(rank_attempt* self) {
    const distributed_attempt& last = self->parked_;
    return self->resume(last.here(), last.set());
  }

  template <class Input>
  TXLANE_DETAIL_INLINE Input input(const step& plan) const {
    if (was_routed(plan)) return object_in<Input>(parked_.set().input(plan.shape));
    return *reinterpret_cast<const Input*>(own_input(plan));
  }

  /// For a large input, which nvcc would take minutes to return by value.
  template <class Input>
  TXLANE_DETAIL_INLINE const Input& input(const step& plan, void* room) const {
    if (!was_routed(plan)) return *reinterpret_cast<const Input*>(own_input(plan));
    copy_object<Input>(room, parked_.set().input(plan.shape));
    return *static_cast<const Input*>(room);
  }

  /// Comes before the body. False if the input is of a kind that is not running now.
  TXLANE_DETAIL_INLINE bool accepts(const step& plan, bool updating) {
    if (in_slot_) parked_.set_kind(updating, plan.stale);
    else routing_.set_kind(updating, plan.stale);
    if (!plan.skips(updating) || was_routed(plan)) return true;
    if (in_slot_) skip_in_chain(this);
    else routing_.here().count(counter::skipped);
    return false;
  }

  static TXLANE_DETAIL_INLINE const word* read(rank_attempt* self, request to) {
    to.doing = smaller(to.doing, verb::read);
    return open(self, to);
  }

  /// The words for the object's new value.
  static TXLANE_DETAIL_INLINE word* write(rank_attempt* self, request to) {
    to.doing = verb::write;
    return open(self, to);
  }

  /// The words that hold the member's value, which may be `spare`.
  static TXLANE_DETAIL_INLINE const word* read_member(rank_attempt* self, member_request to,
                                                      word* spare) {
    return find_member(self, to.whole(to.doing), to.bytes, spare);
  }

  static TXLANE_DETAIL_INLINE void write_member(rank_attempt* self, member_request to,
                                                const word* value) {
    change_member(self, to.whole(to.doing), to.bytes, value);
  }

  /// This rank's object of an array that has one for each, and that no transaction writes.
  static TXLANE_DETAIL_APART const word* constant(rank_attempt* self, keyed_request to) {
    self = block::in_own_room(self);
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

  TXLANE_DETAIL_INLINE word* open_by_key(word key, u32 words, verb doing) {
    return in_slot_ ? parked_.open_by_key(key, words, doing)
                    : routing_.open_by_key(key, words, doing);
  }

  /// A routing run ends at its first miss, so only a run in a slot can use the next two.
  TXLANE_DETAIL_INLINE bool makes_trips() const { return in_slot_; }
  static TXLANE_DETAIL_APART const word* glimpse(rank_attempt* self, keyed_request to,
                                                 bool or_replica) {
    return block::in_own_room(self)->parked_.glimpse(to, or_replica);
  }
  static TXLANE_DETAIL_COLD void expect_walk(rank_attempt* self, request to) {
    self->parked_.expect_walk(to);
  }

  TXLANE_DETAIL_INLINE void prefetch(request to) { prefetch_apart(this, to); }
  TXLANE_DETAIL_INLINE void drop_writes() { drop_apart(this); }
  [[noreturn]] TXLANE_DETAIL_INLINE void restart() { restart_apart(this); }

  TXLANE_DETAIL_INLINE void finish(status ending, const word* result) {
    if (in_slot_) parked_.finish(ending, result);
    else routing_.finish(ending, result);
  }

 private:
  /// Whether a routing run has accepted the input and put it in the slot. A chain takes its own.
  TXLANE_DETAIL_INLINE bool was_routed(const step& plan) const { return in_slot_ && !plan.solo; }

  TXLANE_DETAIL_INLINE const char* own_input(const step& plan) const {
    return plan.own_input((in_slot_ ? parked_.origin() : routing_.origin()).input);
  }

  TXLANE_DETAIL_INLINE bool resume(rank_view here, slot set) {
    const slot_state state = set.state();
    if (state.runnable()) new (&parked_) distributed_attempt(here, set, state);
    return state.runnable();
  }

  static TXLANE_DETAIL_COLD void skip_in_chain(rank_attempt* self) {
    const distributed_attempt& run = self->parked_;
    run.set().set(chain::skip(run.here(), run.set(), run.set().state()));
  }

  static TXLANE_DETAIL_APART word* open(rank_attempt* self, keyed_request to) {
    self = block::in_own_room(self);
    return self->in_slot_ ? self->parked_.open_checked(to) : self->routing_.open_checked(to);
  }

  TXLANE_DETAIL_INLINE word* shared(keyed_request whole, byte_range bytes, bool stores) {
    return in_slot_ && whole.words > 1 ? open_shared(this, whole, bytes, stores) : nullptr;
  }

  static TXLANE_DETAIL_APART word* open_shared(rank_attempt* self, keyed_request whole,
                                               byte_range bytes, bool stores) {
    return block::in_own_room(self)->parked_.open_shared(whole, bytes, stores);
  }

  static TXLANE_DETAIL_APART const word* find_member(rank_attempt* self, keyed_request whole,
                                                     byte_range bytes, word* spare) {
    const word* object = self->shared(whole, bytes, false);
    whole.doing = smaller(whole.doing, verb::read);
    if (object == nullptr) object = open(self, whole);
    return member_in(object, bytes, spare);
  }

  static TXLANE_DETAIL_APART void change_member(rank_attempt* self, keyed_request whole,
                                                byte_range bytes, const word* value) {
    word* after = self->shared(whole, bytes, true);
    if (after == nullptr) {
      whole.doing = verb::read;
      const word* before = open(self, whole);
      whole.doing = verb::write;
      after = open(self, whole);
      if (before != after) copy_words(after, before, whole.words);
    }
    copy_bytes({0, bytes.count}, resting_words{value}, after, bytes.first);
  }

  static TXLANE_DETAIL_APART void prefetch_apart(rank_attempt* self, keyed_request to) {
    self = block::in_own_room(self);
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
