// An attempt of any length and width under the KoSTM protocol. Its accesses are calls.
//
// Invariant: an owning attempt holds every object that it has touched until it finishes, and no
// other transaction sees its writes before then. A validating attempt changes no cell, and hands a
// strict body a value only if all that it has read is still current.
//
// A GPU lane takes several cycles for an instruction and dozens for a branch. So each verb begins
// with a short way for the usual case, and leaves all else to reach().
#pragma once

#include <txlane/core/verb.hpp>
#include <txlane/engines/locking/patience.hpp>
#include <txlane/engines/locking/private_writes.hpp>
#include <txlane/engines/locking/recent.hpp>
#include <txlane/engines/locking/round.hpp>
#include <txlane/engines/locking/rules.hpp>

namespace txlane::detail {

class attempt {
 public:
  static constexpr attempt_kind kind = attempt_kind::locking;

  /// In a user's own thread. `reserved` is what was reserved when the attempt began.
  TXLANE_DETAIL_INLINE attempt(const domain& home, rules given, word reserved,
                               access_set::near_room& near)
      : home_(&home),
        reserved_(reserved),
        cells_(home.cells),
        rules_(given),
        arrays_(home.arrays),
        set_(near) {}

  TXLANE_DETAIL_INLINE attempt(const round& plan, u32 position, word input, bool updating,
                               standing so_far, access_set::near_room& near)
      : home_(&plan.home),
        round_(&plan),
        input_(input),
        position_(position),
        cells_(plan.home.cells),
        ticket_(static_cast<u32>(plan.data.first_ticket + input)),
        rules_(rules::after(so_far.doubts, updating, so_far.irrevocable, plan.lag)),
        arrays_(plan.home.arrays),
        set_(near) {
    rules_.owning = rules_.owning || plan.serial;
    rules_.local = plan.local.in_use();
    usual_ = updating && !rules_.local;
    if (so_far.irrevocable) take_seat(home_->shared);
    else if (plan.shared) reserved_ = detail::load(&home_->shared->reserved);
  }

  /// The words that hold the object's value, which may be `spare`.
  template <bool Wide>
  static TXLANE_DETAIL_APART const word* read(attempt* self, request to, word* spare) {
    const held_object* held = self->hold<Wide>(to, {}, spare);
    return held != nullptr ? self->value_of(*held, Wide ? to.words : 1, verb::read) : spare;
  }

  /// The same for a peek or a scout.
  static TXLANE_DETAIL_APART const word* look_at(attempt* self, request to, word* spare) {
    if (self->glance(to, spare)) return spare;
    const held_object* held = reach(self, to, {}, spare);
    return held != nullptr ? self->value_of(*held, to.words, to.doing) : spare;
  }

  /// The words that take its new value. If they are `spare`, keep() has to follow.
  template <bool Wide>
  static TXLANE_DETAIL_APART word* write(attempt* self, request to, word* spare) {
    to.doing = verb::write;
    held_object* held = self->hold<Wide>(to, {}, nullptr);
    if (held == nullptr) return spare;
    self->change(*held, Wide);
    return self->value_of(*held, Wide ? to.words : 1, verb::read);
  }

  /// The write of an attempt that lives on after a loss.
  static TXLANE_DETAIL_COLD void keep(attempt* self, request to, const word* value) {
    if (!self->admit(to.where)) return;
    for (u32 i = 0; i < to.words; ++i)
      self->kept_.write(self->set_, *self->home_, to.where.at, i, value[i]);
  }

  /// The words that hold the member's value, which may be `spare`.
  template <bool Wide>
  static TXLANE_DETAIL_APART const word* read_member(attempt* self, member_request to,
                                                     word* spare) {
    const request object = to.whole(to.doing);
    const held_object* held = to.doing >= verb::read ? self->hold<Wide>(object, to.bytes, spare)
                                                     : reach(self, object, to.bytes, spare);
    if (held == nullptr) return spare;
    return member_in(self->value_of(*held, Wide ? object.words : 1, to.doing), to.bytes, spare);
  }

  /// The first one copies the rest of a wide object to the slot of its next version.
  template <bool Wide>
  static TXLANE_DETAIL_APART void write_member(attempt* self, member_request to,
                                               const word* value) {
    const request whole = to.whole(verb::write);
    held_object* held = self->hold<Wide>(whole, {}, nullptr);
    if (held == nullptr) return keep_member(self, to, value);
    const word* before = self->value_of(*held, whole.words, verb::read);
    self->change(*held, Wide);
    word* after = self->value_of(*held, whole.words, verb::read);
    if (Wide && before != after) copy_slot(after, before, whole.words);
    move_bytes({0, to.bytes.count}, resting_words{value}, to.bytes.first,
               [&](u32 i, word mask, word bits) {
                 if (!Wide) after[i] = merged(after[i], mask, bits);
                 else
                   store(after + i,
                         mask == ~word{0} ? bits : merged(load_cached(after + i), mask, bits));
               });
  }

  /// Whether the ref may be used. If not, only an attempt that lives on is told.
  TXLANE_DETAIL_INLINE bool admit(location where) {
    return arrays_.admits(where) || admit_afresh(this, where);
  }

  /// It returns where no host stands by.
  TXLANE_DETAIL_INLINE void ask_for_room(location anchor) {
    if (round_ == nullptr || !round_->may_grow) return;
    if (rules_.local) return stop(this, verdict::elsewhere());  // All ranks must grow it together.
    store(&round_->counts->cramped, reinterpret_cast<word>(anchor.at));
    lose(setback::starved);
  }

  TXLANE_DETAIL_INLINE word place_among(u32 count) const {
    if (round_ == nullptr) return scramble(thread_number()) % count;
    if (!rules_.local) return ticket_ % count;
    return round_->local.place_among(count, input_, round_->data.first_ticket);
  }

  TXLANE_DETAIL_INLINE void prefetch(request to) const {
    prefetch_cell(rules_.local ? cell_for_hint(this, to.where) : to.where.at, to.words);
  }

  TXLANE_DETAIL_INLINE void drop_writes() { drop(this); }
  static TXLANE_DETAIL_COLD void restart(attempt* self) {
    stop(self, self->rules_.strict ? status::inconsistent : self->rules_.loss(setback::validation));
  }
  TXLANE_DETAIL_INLINE verdict finish(status ending) { return conclude(this, ending); }
  TXLANE_DETAIL_INLINE verdict state() const { return state_; }

  /// Whether it has neither lost nor failed, and what it has read held at one instant. Checking a
  /// long set at every step would take quadratic time, so a reader that needs that owns instead.
  TXLANE_DETAIL_INLINE bool sound() {
    const u32 size = set_.size();
    if (!rules_.owning && rules_.lag == 0 && state_.committed() && size > larger(checked_, 1U)) {
      checked_ = size;
      rechecks_ += size;
      if (rechecks_ > free_rechecks + (8 * size)) lose(setback::escalation);
      else if (!still_valid(this)) lose(setback::validation);
    }
    return state_.committed();
  }

  /// Takes over a narrow object that was owned or read outside the set, which has room. After
  /// adopt_loss() it is not owned, and only a write to it matters.
  TXLANE_DETAIL_INLINE void adopt(const set_entry& entry) {
    if (state_.committed()) set_.push(entry);
    else if (entry.has(set_entry::written)) adopt_write(this, entry.at, entry.value);
  }
  TXLANE_DETAIL_INLINE void adopt_loss(verdict cause) {
    state_ = cause;
    usual_ = false;
  }

 private:
  static constexpr u32 free_rechecks = 8192;
  static constexpr u32 accesses_per_look_at_clock = 1U << 16U;
  /// Leaving costs a user's GPU thread its life, so a lost attempt gets this long to end.
  static constexpr u32 milliseconds_of_grace = 2000;

  static TXLANE_DETAIL_COLD void take_seat(control* shared) {
    seniority claim;
    while (!claim.bid(shared)) pause(256);
  }

  static TXLANE_DETAIL_APART const cell* cell_for_hint(const attempt* self, location where) {
    return self->round_->local.cell_for_hint(where, self->input_);
  }

  /// It starts several loads before it uses the first.
  static TXLANE_DETAIL_INLINE void copy_slot(word* to, const word* from, u32 words) {
    constexpr u32 together = TXLANE_DETAIL_ON_GPU ? 4 : 1;
    const auto last = static_cast<u32>(padded(words)) - 2;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 first = 0; first <= last; first += 2 * together) {
      tagged got[together];
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0; i < together; ++i) got[i] = load_pair(from + smaller(first + (2 * i), last));
      TXLANE_DETAIL_UNROLL
      for (u32 i = 0, at = first; i < together; ++i, at += 2) {
        if (at <= last) store_pair(to + at, got[i].tag, got[i].value);
      }
    }
  }

  static TXLANE_DETAIL_COLD void adopt_write(attempt* self, cell* at, word value) {
    self->kept_.write(self->set_, *self->home_, at, 0, value);
  }

  static TXLANE_DETAIL_COLD void keep_member(attempt* self, member_request to, const word* value) {
    if (!self->admit(to.where)) return;
    move_bytes({0, to.bytes.count}, resting_words{value}, to.bytes.first,
               [&](u32 i, word mask, word bits) {
                 word spare = 0;
                 const held_object* held =
                     reach(self, to.whole(verb::read), {i * word_bytes, word_bytes}, &spare);
                 const word old =
                     held != nullptr ? self->value_of(*held, to.words(), verb::read)[i] : spare;
                 self->kept_.write(self->set_, *self->home_, to.where.at, i,
                                   merged(old, mask, bits));
               });
  }

  /// As reach(), for a read or a write. It has no atomic: nvcc lets a warp come apart at a function
  /// that has one, and a write often stands in a branch.
  template <bool Wide>
  TXLANE_DETAIL_INLINE held_object* hold(request to, byte_range member, word* spare) {
    if (!arrays_.admits(to.where) || !usual_) return reach(this, to, member, spare);
    held_object* held = recent_.find(to.where.at, Wide);
    if (held == nullptr) held = take<Wide>(this, to.where.at);
    return held != nullptr ? held : reach(this, to, member, spare);
  }

  /// The short way to an object that is free, or its own.
  template <bool Wide>
  static TXLANE_DETAIL_APART held_object* take(attempt* self, cell* at) {
    access_set& set = self->set_;
    if (!set.has_room() || self->reserved_ == reinterpret_cast<word>(at)) return nullptr;
    const cell_access cells = self->cells_;
    const cell seen = cells.look(at, Wide);
    const word owner = shadow::owner(seen.tag);
    if (owner == shadow::nobody &&
        cells.try_own(at, Wide, seen, set.next_number() | shadow::writer)) {
      const set_entry made = entry_for(at, Wide, seen);
      return self->recent_.add({at, self->record(made), made.seen}, Wide);
    }
    if (set_entry* entry = set.find(self->home_->sets, at, owner))
      return self->recent_.add({at, entry, entry->seen}, Wide);
    if (TXLANE_DETAIL_ON_GPU && !self->has_own_warp() && !self->rules_.irrevocable) {
      self->note_conflict(at);
      self->lose(setback::conflict);
    }
    return nullptr;
  }

  /// The short way for a peek, or for a scout of an object that the attempt does not own.
  TXLANE_DETAIL_INLINE bool glance(request to, word* value) {
    const bool scouting = to.doing == verb::scout;
    if (!arrays_.admits(to.where) || !usual_) return false;
    if (scouting && (rules_.strict || scouts_ >= max_objects_per_transaction)) return false;
    word entry = 0;
    if (!cells_.try_copy(to.where.at, to.words, entry,
                         [&](size_t i, word part) { value[i] = part; }))
      return false;
    if (!scouting) return true;
    const word owner = shadow::owner(entry);
    if (owner != shadow::nobody && set_.find(home_->sets, to.where.at, owner) != nullptr)
      return false;
    ++scouts_;
    return true;
  }

  /// Before a write.
  TXLANE_DETAIL_INLINE void change(held_object& held, bool wide) {
    const word seen = held.seen;
    if ((seen & set_entry::written) != 0) return;
    if (wide && unfenced_) {
      fence_release();  // Pairs with try_copy(), which may still be in the older slot.
      unfenced_ = false;
    }
    held.entry->seen = held.seen = seen | set_entry::written;
  }

  TXLANE_DETAIL_INLINE word* value_of(const held_object& held, u32 words, verb doing) const {
    if (words == 1) return &held.entry->value;
    const bool own = doing != verb::peek && (held.seen & set_entry::written) != 0;
    // The entry may be a trip away.
    return slot_of(usual_ ? held.name : held.entry->at, words,
                   held.seen + (own ? shadow::one_version : 0));
  }

  /// An object that the attempt owns, or else null with the value in `spare`: that of `member`,
  /// unless it is empty.
  static TXLANE_DETAIL_APART held_object* reach(attempt* self, request to, byte_range member,
                                                word* spare) {
    return self->reach(to.where, to.words, to.doing, member, spare);
  }

  TXLANE_DETAIL_INLINE held_object* reach(location where, u32 words, verb doing, byte_range member,
                                          word* spare) {
    cell* at = where.at;
    if (!state_.committed()) watch_lost_attempt();
    if (!admit(where)) {
      const size_t count = member.count != 0 ? words_in(member.count) : words;
      for (u32 i = 0; i < count && spare != nullptr; ++i) spare[i] = 0;
      return nullptr;
    }
    if (doing == verb::scout && rules_.strict) doing = verb::read;
    if (doing == verb::scout && ++scouts_ > max_objects_per_transaction) restart(this);
    held_object* held = recent_.find(where.at, words > 1);
    if (held != nullptr && doing != verb::peek) return held;
    if (rules_.local) {
      at = round_->local.cell_of(where, input_, rules_.updating);
      if (at == nullptr) stop(this, verdict::elsewhere());
    }
    set_entry* entry = own_or_copy(at, words, doing, member, spare);
    if (entry == nullptr) return nullptr;
    if (held != nullptr) return held;
    // A lost attempt finds none again, so that watch_lost_attempt() sees each access.
    return recent_.add({state_.committed() ? where.at : nullptr, entry, entry->seen}, words > 1);
  }

  TXLANE_DETAIL_INLINE set_entry* own_or_copy(cell* at, u32 words, verb doing, byte_range member,
                                              word* spare) {
    bool owns = rules_.owning && doing >= verb::read;
    while (true) {
      if (set_entry* entry = owns ? own(at, words > 1) : nullptr) return entry;
      const bool lost = !state_.committed();
      if (doing == verb::write) return nullptr;
      word entry = 0;
      if (copy_committed(at, words, member, entry, spare)) {
        if (lost && doing != verb::peek) overlay(this, at, words, member, spare);
        if (doing >= verb::read && !lost) observe(at, words > 1, entry);
        if (doing != verb::scout || !rules_.updating) return nullptr;
        return set_.find(home_->sets, at, shadow::owner(entry));
      }
      // Commits keep getting in the way. The irrevocable transaction holds the writers off.
      owns = rules_.irrevocable;
      if (!owns) lose(setback::conflict);
    }
  }

  static TXLANE_DETAIL_COLD void overlay(attempt* self, cell* at, u32 words, byte_range member,
                                         word* value) {
    const byte_range some = member.count != 0 ? member : byte_range{0, words * word_bytes};
    self->kept_.overlay(self->set_, self->home_->sets, at, some, value);
  }

  static TXLANE_DETAIL_COLD bool admit_afresh(attempt* self, location where) {
    const directory& arrays = self->home_->arrays;
    if (arrays.admits_afresh(where)) return true;
    stop(self, arrays.objection(where));
    return false;
  }

  /// Null only if the attempt lives on after a loss.
  TXLANE_DETAIL_INLINE set_entry* own(cell* at, bool wide) {
    const cell_access cells = cells_;
    cell seen = cells.look(at, wide);
    if (set_entry* entry = set_.find(home_->sets, at, shadow::owner(seen.tag))) return entry;
    if (!state_.committed() || !make_room() || !acquire(cells, at, wide, seen)) return nullptr;
    return record(entry_for(at, wide, seen));
  }

  static TXLANE_DETAIL_INLINE set_entry entry_for(cell* at, bool wide, cell seen) {
    return {.at = at,
            .seen = shadow::version(seen.tag) | (wide ? set_entry::wide : 0),
            .value = seen.value};
  }

  /// For an object that it has just come to own.
  TXLANE_DETAIL_INLINE set_entry* record(const set_entry& owned) {
    if (owned.has(set_entry::wide)) unfenced_ = true;
    return set_.push(owned);
  }

  /// Becomes the object's owner, with `seen` as it was then, or loses.
  TXLANE_DETAIL_INLINE bool acquire(cell_access cells, cell* at, bool wide, cell& seen) {
    const word me = set_.next_number() | (rules_.updating ? shadow::writer : 0);
    const auto won = [&] {
      if (shadow::owner(seen.tag) == shadow::nobody && cells.try_own(at, wide, seen, me))
        return true;
      seen = cells.look(at, wide);
      return false;
    };
    if (reserved_ == reinterpret_cast<word>(at)) return lose(setback::reserved);
    for (patience left = patience_at(seen.tag); !won();) {
      if (left.lasts(seen.tag)) continue;
      note_conflict(at);
      if (!rules_.irrevocable) return lose(setback::conflict);
      wait_irrevocably(home_->shared, at, won);
      break;
    }
    return true;
  }

  TXLANE_DETAIL_INLINE void note_conflict(cell* at) const {
    if (round_ != nullptr) round_->counts->conflicts.note(position_, at);
  }

  TXLANE_DETAIL_INLINE bool has_own_warp() const { return round_ != nullptr && block::size() == 1; }

  /// In a shared warp it has none, since the other lanes would wait too.
  TXLANE_DETAIL_INLINE patience patience_at(word entry) const {
    if (!TXLANE_DETAIL_ON_GPU) return patience(round_ != nullptr ? round_->patience : 0);
    if (!has_own_warp() || rules_.irrevocable) return patience(0);
    return patience::in_own_warp(set_.size(), entry);
  }

  TXLANE_DETAIL_INLINE bool make_room() {
    // A validating set repeats objects that are read twice; only an owning one counts them.
    if (set_.size() == max_objects_per_transaction)
      stop(this, rules_.owning ? status::access_limit : rules_.loss(setback::escalation));
    else if (set_.has_room()) return state_.committed();
    else if (reserved_ == reinterpret_cast<word>(home_->sets.entries)) lose(setback::reserved);
    else if (!grow(this)) lose(setback::log_full);
    return state_.committed();
  }

  static TXLANE_DETAIL_COLD bool grow(attempt* self) {
    return self->set_.grow(*self->home_, self->rules_.irrevocable);
  }

  TXLANE_DETAIL_INLINE bool copy_committed(cell* at, u32 words, byte_range member, word& entry,
                                           word* value) const {
    constexpr u32 tries = 8;
    const cell_access cells = cells_;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 i = 0; i < tries; ++i) {
      const auto keep_word = [&](size_t index, word part) { value[index] = part; };
      if (member.count != 0 ? cells.try_copy(at, words, entry, member, value)
                            : cells.try_copy(at, words, entry, keep_word))
        return true;
    }
    return false;
  }

  TXLANE_DETAIL_INLINE void observe(cell* at, bool wide, word entry) {
    if (shadow::lag(entry, entry) > rules_.lag) lose(setback::conflict);
    if (!state_.committed() || !make_room()) return;
    set_.push(entry_for(at, wide, {.tag = entry, .value = 0}));
    if (!rules_.lives_on) sound();
    // Where values are not checked as they are read, checking at doubling counts ends a walk that
    // they have led in a circle, at a cost that stays linear.
    constexpr u32 first_check = 32;
    const u32 size = set_.size();
    if (size >= first_check && (size & (size - 1)) == 0 && !still_valid(this))
      lose(setback::validation);
  }

  static TXLANE_DETAIL_COLD bool still_valid(attempt* self) {
    fence_before_validating(self->rules_.lag);
    bool valid = true;
    self->set_.for_each(self->home_->sets, [&](const set_entry& entry) {
      const word now = self->cells_.look(entry.at, entry.has(set_entry::wide)).tag;
      if (shadow::lag(entry.seen, now) > self->rules_.lag) valid = false;
    });
    return valid;
  }

  TXLANE_DETAIL_INLINE bool lose(setback cause) {
    stop(this, rules_.loss(cause));
    return false;
  }

  /// It returns only if the attempt lives on. Then the first cause counts.
  static TXLANE_DETAIL_INLINE void stop(attempt* self, verdict cause) {
    if (self->state_.committed()) self->state_ = cause;
    if (!self->rules_.lives_on) leave(self);
    self->usual_ = false;
    self->recent_.clear();
  }

  /// A call that may return would have its registers added to those of every access.
  [[noreturn]] static TXLANE_DETAIL_COLD void leave(attempt* self) {
    conclude(self, status::committed);
    if (self->rules_.lives_on) {
      fetch_add(&self->home_->shared->abandoned, 1);
      self->home_->shared->users.leave();
    }
    leave_body();
  }

  /// A lost attempt may loop on values that never held together.
  TXLANE_DETAIL_INLINE void watch_lost_attempt() {
    if (++lost_accesses_ % accesses_per_look_at_clock != 0) return;
    const auto now = static_cast<u32>(nanoseconds() / 1'000'000) | 1U;
    if (lost_since_ == 0) lost_since_ = now;
    if (TXLANE_DETAIL_ON_GPU && now - lost_since_ > milliseconds_of_grace) leave(this);
  }

  static TXLANE_DETAIL_COLD void drop(attempt* self) {
    self->kept_.drop();
    self->recent_.clear();
    const cell_access cells = self->cells_;
    self->set_.for_each(self->home_->sets, [cells](set_entry& entry) { undo(cells, entry); });
  }

  static TXLANE_DETAIL_INLINE void undo(cell_access cells, set_entry& entry) {
    if (!entry.has(set_entry::written)) return;
    entry.seen &= ~set_entry::written;
    if (!entry.has(set_entry::wide)) entry.value = cells.look(entry.at, false).value;
  }

  /// Commits if the attempt is sound and the body ended well, and rolls back if not.
  static TXLANE_DETAIL_APART verdict conclude(attempt* self, status ending) {
    const domain& home = *self->home_;
    const round* plan = self->round_;
    verdict ended = self->state_.committed() ? ending : self->state_;
    const bool placed = plan != nullptr && plan->data.places != nullptr && !ended.lost();
    if (placed) plan->take_place(self->input_);
    if (self->rules_.owning) {
      // Acquires what the last owners did, and releases every ownership and wide slot before the
      // first new value shows: pairs with still_valid(), try_copy() and try_own().
      fence_acq_rel();
      const cell_access cells = self->cells_;
      const bool commits = ended.committed();
      self->set_.for_each_copy(home.sets, [cells, commits](set_entry entry) {
        if (entry.has(set_entry::unshared)) return;
        if (!commits) undo(cells, entry);
        const word ahead = entry.has(set_entry::written) ? shadow::one_version : 0;
        cells.release(entry.at, entry.has(set_entry::wide),
                      {.tag = shadow::version(entry.seen) + ahead, .value = entry.value});
      });
    } else if (!ended.lost() && (self->set_.size() > larger(self->checked_, 1U) || placed) &&
               !still_valid(self)) {
      // A cancel or an error may rest on values that never held together, so they are checked too.
      ended = self->rules_.loss(setback::validation);
    }
    self->set_.give_back(home.sets);
    if (self->rules_.irrevocable) seniority::retire(home.shared);
    if (plan != nullptr) plan->record(self->input_, ended);
    return self->state_ = ended;
  }

  const domain* home_;
  const round* round_ = nullptr;  ///< null in a user's own thread
  word input_ = 0;
  word reserved_ = 0;
  u32 position_ = 0;
  verdict state_;
  // Copies, since each fence that acquires empties a GPU's L1 cache.
  cell_access cells_;
  u32 ticket_ = 0;
  rules rules_;
  known_arrays arrays_;
  recent_objects recent_;
  bool usual_ = rules_.updating;  ///< it is an update on one rank, and has not lost
  bool unfenced_ = false;  ///< it has come to own a wide object since its last fence that releases
  u32 scouts_ = 0;
  u32 checked_ = 0;  ///< the set's size when sound() last validated it
  u32 rechecks_ = 0;
  u32 lost_accesses_ = 0;
  u32 lost_since_ = 0;
  private_writes kept_;
  access_set set_;
};

}  // namespace txlane::detail
