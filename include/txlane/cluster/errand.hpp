// One run of a body on a rank of a cluster: the KoDTM protocol as a transaction meets it.
//
// An input first runs as a probe on its submitter, with no log. The probe finishes a read that the
// rank can serve, and otherwise finds the rank to forward the input to. There it gets a slot, and
// runs again each time the objects that it missed have arrived.
//
// Invariant: an update is decided only in a run in which it owns all that it has touched, and it
// gives nothing up before then unless it drops all its writes.
#pragma once

#include <txlane/cluster/home.hpp>
#include <txlane/platform/unwind.hpp>

namespace txlane::detail {

class errand {
 public:
  TXLANE_DETAIL_INLINE errand(station here, const segment& some, u32 item)
      : here_(here), work_(&some), position_(item), probing_(some.what == job::admit) {
    if (!probing_) slot_ = here.slot_at(item);
  }

  /// A quick look, which spares most idle slots the making of an errand.
  static TXLANE_DETAIL_INLINE bool is_due(station here, const segment& some, u32 item) {
    return some.what != job::resume || here.slot_at(item).state().at == stage::waiting;
  }

  /// Readies the next run, if there is one. Only a chain has more than one.
  TXLANE_DETAIL_INLINE bool begin() {
    const bool first = !begun_;
    begun_ = true;
    if (probing_) {
      if (!first) return false;
      origin_ = {.input = here_.take_input(work_->inputs, position_), .rank = here_.rank()};
    } else {
      if (first && work_->what == job::begin_chain) begin_chain();
      else if (first) state_ = slot_.state();
      if (state_.at != stage::waiting || slot_.awaited() != 0) return false;
      origin_ = slot_.origin();
    }
    ended_ = fate::alive;
    accesses_ = dead_accesses_ = used_ = guesses_ = 0;
    return true;
  }

  template <class Input>
  TXLANE_DETAIL_INLINE Input input() const {
    if (probing_ || plan().solo) return *reinterpret_cast<const Input*>(own_input());
    return gather<Input>(slot_.input());
  }

  TXLANE_DETAIL_INLINE void set_updating(bool updating) { updating_ = updating; }

  template <class T>
  TXLANE_DETAIL_INLINE T read(const cell* at, const control* runtime, bool peeking) {
    const spaced value = open(key_of<T>(at, runtime), peeking ? verb::peek : verb::read);
    return value.first != nullptr ? gather<T>(value) : blank<T>();
  }

  template <class T>
  TXLANE_DETAIL_INLINE void write(const cell* at, const control* runtime, const T& object) {
    const spaced target = open(key_of<T>(at, runtime), verb::write);
    if (target.first == nullptr) return;
    const bits<T> value = to_bits(object);
    for (size_t i = 0; i < bits<T>::count; ++i) target[i] = value.words[i];
  }

  /// Checking other ranks' objects takes a round trip, so a reader that asks owns them instead.
  TXLANE_DETAIL_INLINE bool sound() {
    if (used_ > 1 && needs_checks()) stop(fate::escalated);
    return ended_ == fate::alive;
  }

  /// Only the first cause counts: what follows it rests on blank values.
  TXLANE_DETAIL_INLINE void stop(fate cause) {
    if (ended_ == fate::alive) ended_ = cause;
  }

  TXLANE_DETAIL_INLINE bool failed() const {
    return ended_ > fate_of(status::cancelled) && is_decided(ended_);
  }

  /// An exception outranks a cancel. It cannot be kept while checks travel, so its reader runs
  /// again.
  TXLANE_DETAIL_INLINE void note_exception() {
    if (ended_ > fate_of(status::cancelled)) return;
    ended_ = needs_checks() ? fate::escalated : fate_of(status::threw);
    if (ended_ != fate::escalated && (plan().one_process || origin_.rank == here_.rank()))
      report_from_body(plan().out.thrown, origin_.input);
  }

  /// Ends the run, with the words of what its body returned.
  TXLANE_DETAIL_OUTLINE void finish(spaced result) {
    if (probing_) finish_probe(result);
    else finish_in_slot(result);
  }

 private:
  enum class verb : unsigned char { peek, read, write };

  /// A probe's values cannot change, so a walk that they lead in a circle would never end.
  static constexpr u32 most_probe_accesses = 4096;
  /// How many inputs a chain may run in one step, with room for their places in the serial order.
  static constexpr word places_in_a_step = word{1} << 20U;

  TXLANE_DETAIL_INLINE const step& plan() const { return *here_.plan; }

  TXLANE_DETAIL_INLINE const char* own_input() const {
    return plan().inputs + ((origin_.input - plan().first_input) * plan().input_size);
  }

  template <class T>
  static TXLANE_DETAIL_INLINE T gather(spaced from) {
    bits<T> value{};
    for (size_t i = 0; i < bits<T>::count; ++i) value.words[i] = from[i];
    return from_bits(value);
  }

  /// 0 for an object that may not be used.
  template <class T>
  TXLANE_DETAIL_INLINE word key_of(const cell* at, const control* runtime) {
    if (at != nullptr && runtime == plan().identity) return object_key::at_address<T>(at);
    stop(fate_of(at == nullptr ? status::out_of_range : status::wrong_runtime));
    return 0;
  }

  TXLANE_DETAIL_INLINE mode mode_for(verb doing) const {
    const mode owning = updating_ || plan().solo ? mode::own_to_write : mode::own_to_read;
    if (state_.owns_all != 0) return owning;
    if (doing == verb::peek) return mode::glance;
    if (updating_) return owning;
    return plan().stale ? mode::glance : mode::look;
  }

  /// What a strict reader has read on one rank in one run held together. Anything more may not
  /// have.
  TXLANE_DETAIL_INLINE bool needs_checks() const {
    return state_.remote != 0 && mode_for(verb::read) == mode::look;
  }

  /// The words that hold the object's value for this access. Null once the run is dead.
  TXLANE_DETAIL_OUTLINE spaced open(word key, verb doing) {
    ++accesses_;
    const part* of = here_.part_of(key);
    if (of == nullptr) stop(fate_of(status::wrong_runtime));
    if (ended_ == fate::alive)
      return probing_ ? probe(*of, key, mode_for(doing)) : reach(*of, key, doing);
    if (ended_ == fate::parked && !probing_ && of != nullptr) guess(*of, key, mode_for(doing));
    if (++dead_accesses_ > most_dead_accesses()) {
      abandon_body([this] {
        word blank = 0;
        finish({.first = &blank, .step = 0});
      });
    }
    return {};
  }

  /// A GPU thread that ends loses nothing here, unless the body's result is still wanted.
  TXLANE_DETAIL_INLINE u32 most_dead_accesses() const {
    if (!TXLANE_DETAIL_ON_GPU || is_decided(ended_)) return 8 * max_objects_per_transaction;
    return probing_ ? 64 : most_probe_accesses + (16 * state_.count);
  }

  // As a probe.

  TXLANE_DETAIL_INLINE spaced probe(const part& of, word key, mode wanted) {
    const word index = object_key::index(key);
    const bool patient = accesses_ <= most_probe_accesses;
    target_ = here_.rank();
    if (of.own.has(index)) {
      if (wanted <= mode::look && patient) {
        const home_object::sight seen = home_object(here_, of, key).serve(wanted);
        if (seen.is == reply::granted) return seen.value;
      }
    } else if (word* copy = wanted == mode::glance ? of.replica_of(index) : nullptr) {
      way_ = lane::replica;
      if (patient) return {.first = copy};
    } else if (wanted != mode::look || accesses_ == 1) {
      target_ = of.whole.home(index);
    }
    stop(fate::parked);
    return {};
  }

  TXLANE_DETAIL_INLINE void finish_probe(spaced result) const {
    if (!is_decided(ended_)) {
      if (word* message =
              here_.post(target_ == here_.rank() ? mail::kept : mail::forward, target_)) {
        message[0] = origin_.input;
        TXLANE_DETAIL_NO_UNROLL
        for (size_t done = 0; done < plan().input_size; done += sizeof(word)) {
          word value = 0;
          copy_up_to_word(&value, own_input() + done,
                          smaller(sizeof(word), plan().input_size - done));
          message[1 + (done / sizeof(word))] = value;
        }
        return;
      }
      here_.count(counter::stalls);
    }
    here_.conclude({.input = origin_.input, .way = way_, .ended = ended_}, result, place());
  }

  // In a slot.

  TXLANE_DETAIL_INLINE spaced reach(const part& of, word key, verb doing) {
    // Logged values that were never owned may lead a walk in a circle, and no replay would change
    // them.
    if (state_.owns_all == 0 && mode_for(doing) <= mode::look &&
        accesses_ > most_probe_accesses + (16 * state_.count)) {
      stop(fate::escalated);
      return {};
    }
    const u32 entry = slot_.find(key, state_.count);
    if (entry == state_.count && !make_room(of)) return {};
    entry_head head = entry == state_.count ? entry_head::of(key) : slot_.head(entry);
    if (entry == state_.count) ++state_.count;
    if (!head.has(entry_head::used) && ++used_ > max_objects_per_transaction)
      stop(fate_of(status::access_limit));
    else if (head.is() != reply::granted || head.wants() < mode_for(doing))
      head = obtain(of, entry, head, mode_for(doing));
    const bool alive = ended_ == fate::alive;
    head.bits |= entry_head::used | (alive && doing == verb::write ? entry_head::written : 0);
    slot_.set(entry, head);
    if (!alive) return {};
    return doing != verb::peek && head.has(entry_head::written) ? slot_.after(entry)
                                                                : slot_.before(entry);
  }

  TXLANE_DETAIL_INLINE bool make_room(const part& of) {
    const slot_shape& shape = plan().shape;
    if (of.words > shape.width) {
      raise_to(here_.tally(counter::widest), of.words);
      stop(fate::no_room);
    } else if (state_.count == shape.entries) {
      const bool own_fault = state_.chained == 0;
      if (own_fault && shape.entries == slot_shape::longest_log)
        stop(fate_of(status::access_limit));
      else stop(fate::no_room);
      if (own_fault && ended_ == fate::no_room) here_.count(counter::outgrown);
    }
    return ended_ == fate::alive;
  }

  /// Fills the entry if this rank can, and otherwise stops the run.
  TXLANE_DETAIL_INLINE entry_head obtain(const part& of, u32 entry, entry_head head, mode wanted) {
    const word index = object_key::index(head.key());
    home_object::sight seen{.is = reply::unasked, .version = 0, .value = {}};
    if (of.own.has(index)) {
      seen = home_object(here_, of, head.key()).serve(wanted);
    } else if (word* copy = wanted == mode::glance ? of.replica_of(index) : nullptr) {
      seen = {.is = reply::granted, .version = 0, .value = {.first = copy}};
    } else if (head.wants() == wanted &&
               (head.is() == reply::refused || head.is() == reply::missing)) {
      seen.is = head.is();
    }

    if (seen.is == reply::granted) {
      copy_words(slot_.before(entry), seen.value, of.words);
      if (wanted == mode::look) slot_.set_version(entry, seen.version);
    } else if (seen.is == reply::refused || seen.is == reply::missing) {
      stop(seen.is == reply::refused ? fate::conflict : fate_of(status::wrong_runtime));
    } else {
      if (seen.is == reply::lagging || (seen.is == reply::unasked && head.is() == reply::lagging))
        here_.count(counter::refresh_waits);
      if (seen.is == reply::unasked) state_.remote = 1;
      guesses_ = state_.wasteful != 0 ? 0 : 3 * state_.count;
      stop(fate::parked);
    }
    return head.with(wanted).with(seen.is);
  }

  /// A parked run goes on with blank values. The objects that it then names are most often those
  /// that it will need, so some are asked for in the same round trip.
  TXLANE_DETAIL_INLINE void guess(const part& of, word key, mode wanted) {
    if (guesses_ == 0 && state_.wasteful == 0) return;
    const u32 entry = slot_.find(key, state_.count);
    entry_head head = entry_head::of(key).with(wanted);
    if (entry != state_.count) {
      head = slot_.head(entry);
      if (head.has(entry_head::used)) return;
    } else {
      const word index = object_key::index(key);
      const bool near = of.own.has(index) || (wanted == mode::glance && of.group.has(index));
      const bool fits = of.words <= plan().shape.width &&
                        entry < smaller(plan().shape.entries, max_objects_per_transaction);
      if (near || !fits || guesses_ == 0) return;
      --guesses_;
      ++state_.count;
      state_.remote = 1;
    }
    ++used_;
    slot_.set(entry, {head.bits | entry_head::used});
  }

  /// Transactions that conflict are decided in different steps, except that a reader may come just
  /// before a writer.
  TXLANE_DETAIL_INLINE word place() const {
    const word within = plan().solo ? position_ : word{updating_};
    return (plan().number * places_in_a_step) + within;
  }

  TXLANE_DETAIL_INLINE void finish_in_slot(spaced result) {
    state_.ended = ended_;
    if (ended_ == fate::parked) {
      state_.wasteful = used_ < state_.count && !plan().solo ? 1 : 0;
      end_run(false);
      state_.at = stage::asking;
    } else if (!is_decided(ended_)) {
      state_.at = stage::ending;
    } else if (plan().solo) {
      extend_chain(result);
    } else {
      copy_words(slot_.result(), result, plan().shape.result_words);
      if (plan().out.places != nullptr) slot_.place() = place();
      state_.at = needs_checks() ? stage::checking : stage::ending;
    }
    if (is_decided(ended_) && used_ > plan().shape.entries / 8 && used_ > 4)
      here_.count(counter::long_logs);
    slot_.set(state_);
  }

  /// Readies the log for another run, which sees this one's writes only if they are kept.
  TXLANE_DETAIL_INLINE void end_run(bool keep_writes) const {
    for (u32 entry = 0; entry < state_.count; ++entry) {
      entry_head head = slot_.head(entry);
      if (keep_writes && head.has(entry_head::written)) {
        copy_words(slot_.before(entry), slot_.after(entry), here_.part_of(head.key())->words);
        head.bits |= entry_head::changed;
      }
      slot_.set(entry, {head.bits & ~(entry_head::used | entry_head::written)});
    }
  }

  // As a chain: inputs run one after another on one log, which keeps its objects between them.

  TXLANE_DETAIL_INLINE void begin_chain() {
    state_.owns_all = 1;
    slot_.awaited() = 0;
    take_next_input();
    slot_.set(state_);
  }

  TXLANE_DETAIL_INLINE void extend_chain(spaced result) {
    const lane way = state_.remote != 0 ? lane::slow : lane::local;
    here_.conclude({.input = origin_.input, .way = way, .ended = ended_}, result, place());
    here_.count(counter::decided_in_slots);
    end_run(ended_ == fate::alive);
    state_.chained = 1;
    take_next_input();
  }

  TXLANE_DETAIL_INLINE void take_next_input() {
    const offer& inputs = work_->inputs;
    if (position_ == inputs.retries + inputs.fresh || state_.count > plan().shape.entries / 2) {
      state_.answered = 1;
      state_.at = stage::ending;
      return;
    }
    slot_.set(slot_origin{.input = here_.take_input(inputs, position_++), .rank = here_.rank()});
    here_.count(counter::chained);
    state_.at = stage::waiting;
  }

  station here_;
  const segment* work_;
  slot slot_;
  slot_state state_;
  slot_origin origin_;
  u32 position_;  ///< in the segment's offer
  u32 accesses_ = 0;
  u32 dead_accesses_ = 0;
  u32 used_ = 0;     ///< distinct objects in this run
  u32 guesses_ = 0;  ///< how many more a parked run may ask for
  u32 target_ = 0;   ///< where a probe's input goes
  fate ended_ = fate::alive;
  lane way_ = lane::local;
  bool probing_;
  bool begun_ = false;
  bool updating_ = false;
};

}  // namespace txlane::detail
