// An attempt of any length and width under the KoSTM protocol. Its accesses are calls.
//
// Invariant: an owning attempt holds every object that it has touched until it finishes, and no
// other transaction sees its writes before then. A validating attempt changes no cell, and hands a
// strict body a value only if all that it has read is still current.
#pragma once

#include <txlane/core/verb.hpp>
#include <txlane/engines/locking/private_writes.hpp>
#include <txlane/engines/locking/round.hpp>

namespace txlane::detail {

struct rules {
  bool updating = true;
  bool owning = true;  ///< or else it reads without atomics, and checks versions
  bool irrevocable = false;
  bool strict = false;    ///< a scout is a read, and all reads hold together
  bool lives_on = false;  ///< its thread cannot leave the body, which runs on after a loss
  bool local = false;     ///< its refs go through its round's `local_view`
  u32 doubts = 0;
  word lag = 0;  ///< how many versions behind a validating read may be

  /// A reader validates until it has lost too often.
  static TXLANE_DETAIL_INLINE rules after(u32 doubts, bool updating, bool irrevocable, word lag) {
    return {.updating = updating,
            .owning = updating || irrevocable || doubts >= losses_before_owning,
            .irrevocable = irrevocable,
            .strict = irrevocable || doubts >= most_doubts,
            .doubts = doubts,
            .lag = lag};
  }

  TXLANE_DETAIL_INLINE verdict loss(setback cause) const {
    u32 next = doubts + (cause == setback::validation || !owning ? 1 : 0);
    if (cause == setback::escalation) next = larger(next, losses_before_owning);
    return {cause, smaller(next, most_doubts)};
  }
};

/// Pairs with the fence before a commit's stores: after one of its values, all its ownerships show.
/// It is sequentially consistent so that two strict readers see two commits in one order.
TXLANE_DETAIL_INLINE void fence_before_validating(word lag) {
  if (lag == 0) fence_seq_cst();
  else fence_acquire();
}

class attempt {
 public:
  static constexpr attempt_kind kind = attempt_kind::locking;

  /// In a user's own thread. `reserved` is what was reserved when the attempt began.
  TXLANE_DETAIL_INLINE attempt(const domain& home, rules given, word reserved,
                               access_set::near_room& near)
      : home_(&home), cells_(home.cells), rules_(given), reserved_(reserved), set_(near) {}

  TXLANE_DETAIL_INLINE attempt(const round& plan, u32 position, word input, bool updating,
                               standing so_far, access_set::near_room& near)
      : home_(&plan.home),
        round_(&plan),
        input_(input),
        position_(position),
        cells_(plan.home.cells),
        patience_(static_cast<unsigned char>(plan.patience)),
        rules_(rules::after(so_far.doubts, updating, so_far.irrevocable, plan.lag)),
        set_(near) {
    rules_.owning = rules_.owning || plan.serial;
    rules_.local = plan.local.in_use();
    if (so_far.irrevocable) take_seat(home_->shared);
    else if (plan.shared) reserved_ = detail::load(&home_->shared->reserved);
  }

  /// The words that hold the object's value, which may be `spare`.
  static TXLANE_DETAIL_APART const word* read(attempt* self, request to, word* spare) {
    const set_entry* entry = self->entry_for(to, spare);
    return entry != nullptr ? value_of(*entry, to) : spare;
  }

  /// The words that take its new value. If they are `spare`, keep() has to follow.
  static TXLANE_DETAIL_APART word* write(attempt* self, request to, word* spare) {
    to.doing = verb::write;
    set_entry* entry = self->entry_for(to, nullptr);
    if (entry == nullptr) return spare;
    const word seen = entry->seen;
    // Pairs with try_copy(), which may still be in the older slot.
    if (to.words > 1 && (seen & set_entry::written) == 0) fence_release();
    entry->seen = seen | set_entry::written;
    return to.words == 1 ? &entry->value : slot_of(entry->at, to.words, seen + shadow::one_version);
  }

  /// The write of an attempt that lives on after a loss.
  static TXLANE_DETAIL_COLD void keep(attempt* self, request to, const word* value) {
    if (!self->admit(to.where)) return;
    for (u32 i = 0; i < to.words; ++i)
      self->kept_.write(self->set_, *self->home_, to.where.at, i, value[i]);
  }

  /// The words that hold the member's value, which may be `spare`.
  static TXLANE_DETAIL_APART const word* read_member(attempt* self, member_request to,
                                                     word* spare) {
    const set_entry* entry = self->is_latest(to.where, to.doing)
                                 ? self->latest_
                                 : self->reach(to.where, to.words(), to.doing, to.bytes, spare);
    if (entry == nullptr) return spare;
    return member_in(value_of(*entry, to.whole(to.doing)), to.bytes, spare);
  }

  /// The first one copies the rest of a wide object to the slot of its next version.
  static TXLANE_DETAIL_APART void write_member(attempt* self, member_request to,
                                               const word* value) {
    const request whole = to.whole(verb::write);
    set_entry* entry = self->entry_for(whole, nullptr);
    if (entry == nullptr) return keep_member(self, to, value);
    const word* before = value_of(*entry, whole);
    word* after = write(self, whole, nullptr);
    if (before != after) copy_slot(after, before, whole.words);
    move_bytes({0, to.bytes.count}, resting_words{value}, to.bytes.first,
               [&](u32 i, word mask, word bits) {
                 if (whole.words == 1) after[i] = merged(after[i], mask, bits);
                 else
                   store(after + i,
                         mask == ~word{0} ? bits : merged(load_cached(after + i), mask, bits));
               });
  }

  /// Whether the ref may be used. If not, only an attempt that lives on is told.
  static TXLANE_DETAIL_APART bool admits(attempt* self, location where) {
    return self->admit(where);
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
    if (state_.committed()) set_.push(home_->sets, entry);
    else if (entry.has(set_entry::written)) adopt_write(this, entry.at, entry.value);
  }
  TXLANE_DETAIL_INLINE void adopt_loss(verdict cause) { state_ = cause; }

 private:
  static constexpr word no_token = ~word{0};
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

  static TXLANE_DETAIL_INLINE const word* value_of(const set_entry& entry, request to) {
    if (to.words == 1) return &entry.value;
    const bool own = to.doing != verb::peek && entry.has(set_entry::written);
    return slot_of(entry.at, to.words, entry.seen + (own ? shadow::one_version : 0));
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
    move_bytes(
        {0, to.bytes.count}, resting_words{value}, to.bytes.first,
        [&](u32 i, word mask, word bits) {
          word spare = 0;
          const word old = *read_member(
              self, {to.where, to.object_size, {i * word_bytes, word_bytes}, verb::read}, &spare);
          self->kept_.write(self->set_, *self->home_, to.where.at, i, merged(old, mask, bits));
        });
  }

  TXLANE_DETAIL_INLINE bool is_latest(location where, verb doing) const {
    return where.at == latest_ref_.at && where.token == latest_ref_.token && doing != verb::peek;
  }

  TXLANE_DETAIL_INLINE set_entry* entry_for(request to, word* spare) {
    return is_latest(to.where, to.doing) ? latest_ : reach(this, to, spare);
  }

  static TXLANE_DETAIL_APART set_entry* reach(attempt* self, request to, word* spare) {
    return self->reach(to.where, to.words, to.doing, {}, spare);
  }

  /// The entry of an object that the attempt owns, or else null with the value in `spare`: that of
  /// `member`, unless it is empty.
  TXLANE_DETAIL_INLINE set_entry* reach(location where, u32 words, verb doing, byte_range member,
                                        word* spare) {
    cell* at = where.at;
    if (!state_.committed()) watch_lost_attempt();
    if (!admit(where)) {
      const size_t count = member.count != 0 ? words_in(member.count) : words;
      for (u32 i = 0; i < count && spare != nullptr; ++i) spare[i] = 0;
      return nullptr;
    }
    if (rules_.local) {
      at = round_->local.cell_of(where, input_, rules_.updating);
      if (at == nullptr) stop(this, verdict::elsewhere());
    }
    if (doing == verb::scout && rules_.strict) doing = verb::read;
    if (doing == verb::scout && ++scouts_ > max_objects_per_transaction) restart(this);
    set_entry* entry = own_or_copy(at, words, doing, member, spare);
    if (entry != nullptr && doing != verb::peek && state_.committed()) {
      latest_ = entry;
      latest_ref_ = where;
    }
    return entry;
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

  TXLANE_DETAIL_INLINE bool admit(location where) {
    const bool known =
        where.token == tokens_[0] || where.token == tokens_[1] || where.token == latest_ref_.token;
    if (known && where.at != nullptr) return true;
    const directory& arrays = home_->arrays;
    if (arrays.admits_afresh(where)) {
      tokens_[1] = tokens_[0];
      tokens_[0] = where.token;
      return true;
    }
    stop(this, arrays.objection(where));
    return false;
  }

  /// Null only if the attempt lives on after a loss.
  TXLANE_DETAIL_INLINE set_entry* own(cell* at, bool wide) {
    const cell_access cells = cells_;
    cell seen = cells.look(at, wide);
    if (set_entry* entry = set_.find(home_->sets, at, shadow::owner(seen.tag))) return entry;
    if (!state_.committed() || !make_room() || !acquire(cells, at, wide, seen)) return nullptr;
    return set_.push(home_->sets, {.at = at,
                                   .seen = shadow::version(seen.tag) | (wide ? set_entry::wide : 0),
                                   .value = seen.value});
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
    // An owner like this one will be long, and the warp's other lanes would wait too.
    const bool patient = !TXLANE_DETAIL_ON_GPU || set_.size() < short_length;
    for (u32 looks = patient ? patience_ : 0; !won(); --looks) {
      if (looks != 0) continue;
      if (round_ != nullptr) round_->counts->conflicts.note(position_, at);
      if (!rules_.irrevocable) return lose(setback::conflict);
      wait_irrevocably(home_->shared, at, won);
      break;
    }
    return true;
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
    set_.push(
        home_->sets,
        {.at = at, .seen = shadow::version(entry) | (wide ? set_entry::wide : 0), .value = 0});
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
    self->latest_ref_ = {.token = no_token};  // so that watch_lost_attempt() sees each access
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
    self->set_.clear(home.sets);
    if (self->rules_.irrevocable) seniority::retire(home.shared);
    if (plan != nullptr) plan->record(self->input_, ended);
    return self->state_ = ended;
  }

  const domain* home_;
  const round* round_ = nullptr;  ///< null in a user's own thread
  word input_ = 0;
  u32 position_ = 0;
  verdict state_;
  // Copies, since each fence that acquires empties a GPU's L1 cache.
  cell_access cells_;
  unsigned char patience_ = 0;
  rules rules_;
  word reserved_ = 0;
  word tokens_[2] = {no_token, no_token};   ///< the last that were admitted
  location latest_ref_{.token = no_token};  ///< of the last object that was found in the set
  set_entry* latest_ = nullptr;
  u32 scouts_ = 0;
  u32 checked_ = 0;  ///< the set's size when sound() last validated it
  u32 rechecks_ = 0;
  u32 lost_accesses_ = 0;
  u32 lost_since_ = 0;
  private_writes kept_;
  access_set set_;
};

}  // namespace txlane::detail
