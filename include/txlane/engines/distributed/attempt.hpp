// One run of a body in a slot: the KoDTM protocol as a transaction meets it.
//
// A run that misses an object is parked at that access. When the objects that it asked for have
// arrived, the body is replayed from the top.
//
// Invariant: an update is handed only values that it owns or holds, and it gives nothing up unless
// its run has ended and its writes commit or are dropped. A strict reader runs only while no update
// does.
#pragma once

#include <txlane/engines/distributed/chain.hpp>
#include <txlane/engines/distributed/run.hpp>
#include <txlane/engines/distributed/shared_object.hpp>

namespace txlane::detail {

class distributed_attempt : public rank_run<distributed_attempt> {
 public:
  /// `inputs` are those of a chain.
  TXLANE_DETAIL_INLINE distributed_attempt(rank_view here, slot set, slot_state state,
                                           const offer* inputs, bool updating)
      : rank_run(here, updating), slot_(set), state_(state), chain_(inputs) {
    if (state_.has_guessed == 0) return;
    for (u32 entry = 0; entry < state_.count; ++entry)
      guesses_ += slot_.head(entry).has(entry_head::guessed) ? 1 : 0;
  }

  TXLANE_DETAIL_GPU_INLINE spaced open(word key, u32 words, verb doing) {
    if (!strict() && counts_as_scout(doing)) {
      const spaced near = scout_without_entry(key, words);
      if (near.first != nullptr) return near;
    } else if (mode_for(doing) == mode::glance &&
               ++accesses_ > accesses_before_suspicion + (16 * static_cast<u32>(state_.count))) {
      stop(fate::escalated);
    }
    const mode wanted = mode_for(doing);
    if (key != latest_key_ || wanted > latest_mode_) {
      const fate obstacle = reach(key, words, wanted);
      if (obstacle == fate::parked && object_key::array(key) == walked_ && wanted == walked_mode_)
        ask_for_all(this, key, words);
      if (obstacle != fate::alive) stop(obstacle);
    }
    latest_key_ = key;
    latest_mode_ = wanted;
    if (doing == verb::write) {
      latest_.bits |= entry_head::written;
      slot_.set(entry_, latest_);
    }
    return doing != verb::peek && latest_.has(entry_head::written) ? slot_.after(entry_)
                                                                   : slot_.before(entry_);
  }

  /// The same for a member of a wide object that the run can share, and otherwise null.
  TXLANE_DETAIL_GPU_INLINE spaced open_shared(member_request to, bool stores) {
    if (!updating_ || strict() || state_.owns_all != 0 || state_.lapses == most_lapses) return {};
    const word key = key_of(to.whole(to.doing));
    if (key == 0 || key == latest_key_) return {};
    const part& of = *here_.part_of(key);
    if (!of.own.has(object_key::index(key))) return {};
    const u32 entry = slot_.find(key, state_.count);
    entry_head head =
        entry == state_.count ? entry_head::of(key).with(reply::released) : slot_.head(entry);
    const bool joins = head.is() == reply::released && to.doing >= verb::read &&
                       state_.count - guesses_ < max_objects_per_transaction &&
                       shared_object::suits(here_, of);
    if (!joins && head.is() != reply::shared) return {};
    if (entry == state_.count) {
      const fate obstacle = make_room(to.words());
      if (obstacle != fate::alive) stop(obstacle);
    }
    const shared_object object(here_, slot_, entry, key);
    if (to.doing == verb::peek) return object.committed();
    if (joins && !object.join()) lose_at(head);
    if (joins || stores) {
      head.bits |= stores ? entry_head::written : 0;
      slot_.set(entry, head.with(reply::shared));
      if (entry == state_.count) ++state_.count;
      state_.sharing = 1;
    }
    const spaced words = object.open(to.bytes, to.doing, head.has(entry_head::written));
    if (words.first == nullptr) lose_at(head);
    return words;
  }

  /// The object is asked for with the next one that the run misses.
  TXLANE_DETAIL_INLINE void prefetch(request to) {
    const word key = key_of(to);
    if (key != 0) ask_ahead(key, to.words, mode_for(to.doing));
  }

  /// Some committed value of the object if that takes no trip, and otherwise a prefetch.
  TXLANE_DETAIL_INLINE spaced glimpse(request to) {
    const word key = key_of(to);
    if (key == 0) return {};
    const part& of = *here_.part_of(key);
    const word index = object_key::index(key);
    if (of.own.has(index)) return home_object(here_, of, key, to.words).serve(mode::glance).value;
    const mode wanted = mode_for(to.doing);
    if (!is_far(here_, of, index, wanted)) return {.first = of.replica_of(index)};
    const u32 entry = slot_.find(key, state_.count);
    if (entry == state_.count) ask_ahead(key, to.words, wanted);
    else if (slot_.head(entry).is() == reply::granted) return slot_.before(entry);
    return {};
  }

  /// The next access of this kind that misses in the object's array asks for all of the array.
  TXLANE_DETAIL_INLINE void expect_walk(request to) {
    walked_ = static_cast<u32>(object_key::array(key_of(to)));
    walked_mode_ = mode_for(to.doing);
  }

  TXLANE_DETAIL_INLINE void drop_writes() {
    latest_.bits &= ~entry_head::written;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 entry = 0; entry < state_.count; ++entry)
      slot_.set(entry, {slot_.head(entry).bits & ~entry_head::written});
  }

  [[noreturn]] TXLANE_DETAIL_INLINE void restart() {
    stop(strict() ? fate_of(status::inconsistent) : fate::misled);
  }

  [[noreturn]] TXLANE_DETAIL_INLINE void ask_for_room(location anchor) {
    raise_to(here_.tally(counter::cramped), reinterpret_cast<word>(anchor.at) >> ref_offset_bits);
    stop(fate::no_room);
  }

  /// An index whose object is on this rank, if the rank has any.
  TXLANE_DETAIL_INLINE word place_among(word count) const {
    const word ticket = plan().data.first_ticket + origin().input + scramble(origin().rank);
    return split{.size = count, .ranks = plan().cluster.ranks}.draw(here_.rank(), ticket);
  }

  TXLANE_DETAIL_INLINE slot_origin origin() const { return slot_.origin(); }

  TXLANE_DETAIL_GPU_INLINE void end(fate ended, spaced result) {
    const slot_shape& shape = plan().shape;
    state_.ended = ended;
    state_.at = ended == fate::parked ? slot_stage::asking : slot_stage::ending;
    if (ended == fate::parked && latest_key_ != 0)
      state_ = read_ahead(here_, slot_, state_, latest_key_, latest_, guesses_);
    if (ended == fate::conflict)
      raise_to(here_.tally(counter::blamed), object_key::array(latest_.key()));
    if (is_decided(ended)) {
      if (shape.entries > slot_shape::fewest_entries && state_.chained == 0 &&
          state_.count > shape.entries / slot_shape::growth)
        here_.count(counter::long_sets);
      copy_words(slot_.result(), result, shape.result_words);
      if (plan().solo) return slot_.set(chain::extend(chain_, here_, slot_, state_));
      if (plan().ordered) slot_.place() = plan().place(updating_ ? 1 : 0);
    }
    slot_.set(state_);
  }

 private:
  /// What a replay reads afresh may lead it to other objects each time, so in the end it owns all.
  static constexpr u32 most_lapses = 7;

  TXLANE_DETAIL_INLINE bool strict() const { return state_.doubts == most_doubts; }

  [[noreturn]] TXLANE_DETAIL_INLINE void lose_at(entry_head blamed) {
    latest_ = blamed;
    stop(fate::conflict);
  }

  /// A replay that went another way has left entries that do not count.
  TXLANE_DETAIL_INLINE fate past_the_limit() const {
    if (state_.chained != 0) return fate::no_room;
    return state_.lapses != 0 ? fate::escalated : fate_of(status::access_limit);
  }

  /// A replay scouts afresh what this rank holds, which keeps a long search out of the access set.
  TXLANE_DETAIL_INLINE spaced scout_without_entry(word key, u32 words) const {
    const part& of = *here_.part_of(key);
    const word index = object_key::index(key);
    if (!of.group.has(index) || slot_.find(key, state_.count) != state_.count) return {};
    if (of.own.has(index)) return home_object(here_, of, key, words).serve(mode::glance).value;
    return {.first = here_.reads_replicas(of) ? here_.replica_of(of, key) : nullptr};
  }

  TXLANE_DETAIL_INLINE mode mode_for(verb doing) const {
    if (!strict() && (state_.owns_all == 0 || doing == verb::scout)) return usual_mode(doing);
    return updating_ || plan().solo ? mode::own_to_write : mode::own_to_read;
  }

  /// Makes the object the latest one, with its value in the slot, or tells why not.
  TXLANE_DETAIL_INLINE fate reach(word key, u32 words, mode wanted) {
    entry_ = slot_.find(key, state_.count);
    const bool fresh = entry_ == state_.count;
    latest_ = fresh ? entry_head::of(key) : slot_.head(entry_);
    const bool ready = latest_.is() == reply::granted && latest_.wants() >= wanted;
    if (ready && !latest_.has(entry_head::guessed)) return fate::alive;
    if (latest_.is() == reply::shared) {
      shared_object::prefer_owning(here_, *here_.part_of(key));
      return fate::parked;
    }

    fate obstacle = fresh ? make_room(words) : fate::alive;
    if (obstacle != fate::alive) return obstacle;
    if (fresh) ++state_.count;
    else if (latest_.has(entry_head::guessed)) --guesses_;
    latest_.bits &= ~entry_head::guessed;
    if (state_.count - guesses_ > max_objects_per_transaction) obstacle = past_the_limit();
    else if (!ready) obstacle = obtain(*here_.part_of(key), words, wanted);
    slot_.set(entry_, latest_);
    return obstacle;
  }

  TXLANE_DETAIL_INLINE fate make_room(u32 words) const {
    const slot_shape& shape = plan().shape;
    if (words > shape.width) {
      raise_to(here_.tally(counter::widest), words);
      return fate::no_room;
    }
    if (state_.count != shape.entries) return fate::alive;
    if (state_.chained != 0 || shape.entries == slot_shape::most_entries) return past_the_limit();
    fetch_add(here_.tally(counter::outgrown), 1);
    return fate::no_room;
  }

  /// Fills the latest entry if this rank can.
  TXLANE_DETAIL_INLINE fate obtain(const part& of, u32 words, mode wanted) {
    const word index = object_key::index(latest_.key());
    const reply last = latest_.is();
    home_object::sight seen{.is = reply::unasked, .value = {}};
    if (of.own.has(index)) {
      const home_object object(here_, of, latest_.key(), words);
      seen = object.serve(wanted);
      if (seen.is == reply::refused && words > 1 && object.is_shared())
        shared_object::prefer_owning(here_, of);
    } else if (latest_.wants() >= wanted && (last == reply::refused || last == reply::missing)) {
      seen.is = last;  // a peek too, or it would wipe the refusal of a later read
    } else if (word* copy =
                   wanted == mode::glance ? here_.replica_of(of, latest_.key()) : nullptr) {
      seen = {.is = reply::granted, .value = {.first = copy}};
    }
    latest_ = latest_.with(wanted).with(seen.is);

    if (seen.is == reply::granted) {
      copy_words(slot_.before(entry_), seen.value, words);
      return fate::alive;
    }
    if (seen.is == reply::refused) return fate::conflict;
    if (seen.is == reply::missing) return fate_of(status::expired);
    if (seen.is == reply::lagging || last == reply::lagging)
      fetch_add(here_.tally(counter::refresh_waits), 1);
    if (seen.is == reply::unasked) state_.remote = 1;
    return fate::parked;
  }

  static TXLANE_DETAIL_INLINE bool is_far(rank_view here, const part& of, word index, mode wanted) {
    const bool from_replica = wanted == mode::glance && here.reads_replicas(of);
    return !(from_replica ? of.group : of.own).has(index);
  }

  /// Whether the object takes a trip, and the set does not have it.
  static TXLANE_DETAIL_COLD bool is_worth_asking(rank_view here, slot set, u32 count, word key,
                                                 mode wanted) {
    const part* of = here.part_of(key);
    return of != nullptr && is_far(here, *of, object_key::index(key), wanted) &&
           set.find(key, count) == count;
  }

  TXLANE_DETAIL_INLINE void ask_ahead(word key, u32 words, mode wanted) {
    if (guesses_ >= max_objects_per_transaction || state_.chained != 0 ||
        !is_worth_asking(here_, slot_, state_.count, key, wanted))
      return;
    const fate obstacle = make_room(words);
    if (obstacle != fate::alive) stop(obstacle);
    guess(here_, slot_, state_, key, wanted);
    ++guesses_;
  }

  /// For a run that is being parked. It asks again for what it has only glanced at.
  static TXLANE_DETAIL_COLD void ask_for_all(distributed_attempt* self, word missed, u32 words) {
    const part& of = *self->here_.part_of(missed);
    const mode wanted = self->walked_mode_;
    const slot set = self->slot_;
    if (of.own.has(object_key::index(missed))) return;
    for (word index = 0; index < of.size; ++index) {
      if (!is_far(self->here_, of, index, wanted)) continue;
      const word key = object_key::of(self->walked_, index);
      const u32 entry = set.find(key, self->state_.count);
      if (entry == self->state_.count) self->ask_ahead(key, words, wanted);
      else if (set.head(entry).wants() == mode::glance && wanted != mode::glance)
        set.set(entry, set.head(entry).with(wanted).with(reply::unasked));
    }
  }

  static TXLANE_DETAIL_INLINE void guess(rank_view here, slot set, slot_state& state, word key,
                                         mode wanted) {
    // It counts the read that a suspended replica would have served.
    if (wanted == mode::glance) here.replica_of(*here.part_of(key), key);
    set.set(state.count++, {entry_head::of(key).with(wanted).bits | entry_head::guessed});
    state.has_guessed = 1;
  }

  /// A run that has gone through an array in even steps asks for the next objects too: three for
  /// each of those steps, so that n take about log n round trips.
  static TXLANE_DETAIL_COLD slot_state read_ahead(rank_view here, slot set, slot_state state,
                                                  word previous, entry_head missed, u32 guesses) {
    const word key = missed.key();
    const auto continues = [&](word stride) {
      return set.find(key - stride, state.count) != state.count &&
             set.find(key - (2 * stride), state.count) != state.count;
    };
    word stride = key - previous;
    if (state.count < 3 || missed.is() != reply::unasked) return state;
    if (stride == 0 || !continues(stride)) stride = continues(1) ? 1 : ~word{0};
    if (!continues(stride)) return state;
    const u32 room = smaller(here.plan->shape.entries, max_objects_per_transaction);
    const u32 used = state.count - guesses;
    u32 steps = 3;
    while (steps < used && set.find(key - (steps * stride), state.count) != state.count) ++steps;
    word next = key + stride;
    for (u32 left = smaller(3 * steps, 3 * used > guesses ? (3 * used) - guesses : 0);
         left != 0 && state.count < room && object_key::array(next) == object_key::array(key);
         --left, next += stride) {
      if (is_worth_asking(here, set, state.count, next, missed.wants()))
        guess(here, set, state, next, missed.wants());
    }
    return state;
  }

  slot slot_;
  slot_state state_;
  const offer* chain_;
  u32 guesses_ = 0;  ///< entries that no run has used
  u32 walked_ = 0;   ///< an array's number
  word latest_key_ = 0;
  mode walked_mode_ = mode::glance;
  mode latest_mode_ = mode::glance;
  entry_head latest_;
  u32 entry_ = 0;
};

}  // namespace txlane::detail
