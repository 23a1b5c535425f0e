// An attempt whose access set is in registers, and whose accesses are inlined.
//
// In a round it leaves the body at the first access that it cannot serve, so the compiler drops
// whatever follows a type that is too large. In a user's own thread it hands its objects to a
// general attempt there, and goes on as that. Calls to that take a user's kernel twice the
// registers, so on a GPU a short body needs none: it also waits, loses and fails here. It then
// gives its objects up at once, since the rest of its warp waits for it.
#pragma once

#include <txlane/engines/locking/attempt.hpp>
#include <txlane/engines/locking/short_set.hpp>

namespace txlane::detail {

class short_attempt {
 public:
  static constexpr attempt_kind kind = attempt_kind::short_locking;

  /// Room for the general attempt, apart so that the rest can stay in registers.
  struct memory {
    struct filled {
      domain home;
      access_set::near_room near;
      attempt general;
      TXLANE_DETAIL_INLINE filled(const domain& own, rules given, word reserved)
          : home(own), general(home, given, reserved, near) {}
    };
    alignas(filled) unsigned char bytes[sizeof(filled)];
  };

  TXLANE_DETAIL_INLINE short_attempt(const round& plan, u32 position, word input, bool /*updating*/)
      : home_(plan.home),
        patience_(plan.patience),
        round_(&plan),
        input_(input),
        position_(position),
        exclusive_(!plan.shared) {
    if (plan.shared) reserved_ = load(&home_.shared->reserved);
  }

  TXLANE_DETAIL_INLINE short_attempt(const domain& home, rules given, memory& room)
      : home_(home), rules_(given), patience_(short_patience), room_(&room), in_own_thread_(true) {
    if (!given.irrevocable && given.owning) reserved_ = load(&home.shared->reserved);
  }

  /// Whether it has served the access, to a narrow object.
  TXLANE_DETAIL_INLINE bool try_read(location where, verb doing, word& value) {
    if (doing == verb::scout || !serves()) return false;
    value = 0;
    if (doing == verb::peek) return fails_at(where) || try_peek(where, value);
    if (!hold(where)) return false;
    if (!rules_.lives_on || latest_cell_ != nullptr) value = set_.get(latest_cell_).after;
    return true;
  }

  TXLANE_DETAIL_INLINE bool try_write(location where, word value) {
    if (!serves() || !hold(where)) return false;
    set_.write(latest_cell_, value);
    return true;
  }

  /// For what it has not served. In a round a loss is common, so a narrow object's is inlined.
  template <bool Narrow>
  TXLANE_DETAIL_INLINE attempt* fall_back() {
    if (Narrow && !in_own_thread_) give_up();
    if (general_ == nullptr) {
      const short_attempt copy = *this;  // so that the original can stay in registers
      general_ = promote(&copy);
    }
    // Nothing reads these any more. Unless it is told, the compiler keeps them through every call.
    set_ = {};
    rules_ = {};
    latest_cell_ = nullptr;
    reserved_ = 0;
    obstacle_ = {};
    accesses_ = 0;
    over_ = false;
    return general_;
  }

  TXLANE_DETAIL_INLINE attempt* fall_back_apart() { return promote_in_place(this); }

  TXLANE_DETAIL_INLINE void prefetch(request to) const {
    prefetch_cell(in_own_thread_ ? to.where.at : round_->local.cell_for_hint(to.where, input_),
                  to.words);
  }

  TXLANE_DETAIL_INLINE void drop_writes() {
    if (general_ != nullptr) general_->drop_writes();
    else set_.drop_writes();
  }
  TXLANE_DETAIL_INLINE bool sound() {
    if (general_ != nullptr) return general_->sound();
    validate();
    return !over_;
  }

  TXLANE_DETAIL_INLINE void finish(verdict ended) const {
    round_->take_place(input_);
    release(ended.committed());
    round_->record(input_, ended);
  }

  TXLANE_DETAIL_INLINE verdict finish_in_own_thread(body_outcome done) {
    if (general_ != nullptr) return done.left ? general_->state() : general_->finish(done.ending);
    validate();
    if (rules_.owning && !over_) release(done.ending == status::committed);
    if (rules_.irrevocable) seniority::retire(home_.shared);
    return over_ ? obstacle_ : done.ending;
  }

 private:
  /// A round has one form of cells, so that its code has no branch for the other.
  TXLANE_DETAIL_INLINE cell_access cells() const {
    return in_own_thread_ ? home_.cells : cell_access{};
  }

  /// Values that never held together can lead a body in a circle, which the general attempt ends.
  TXLANE_DETAIL_INLINE bool serves() {
    constexpr u32 most_unwatched = 64;
    if (!in_own_thread_) return exclusive_ || home_.cells.allows_whole();
    return general_ == nullptr && (++accesses_ <= most_unwatched || (rules_.owning && !over_));
  }

  /// Only of an attempt that lives on.
  TXLANE_DETAIL_INLINE bool fails_at(location where) {
    if (!rules_.lives_on || home_.arrays.admits_afresh(where)) return false;
    validate();
    live_on(home_.arrays.objection(where));
    return true;
  }

  /// Only a reader that lives on has several objects here that it does not own.
  TXLANE_DETAIL_INLINE void validate() {
    if (!rules_.lives_on || rules_.owning || over_ || set_.size() < 2) return;
    fence_before_validating(rules_.lag);
    bool valid = true;
    set_.for_each([&](const short_set::entry& one) {
      if (shadow::lag(one.seen, cells().look(one.at, false).tag) > rules_.lag) valid = false;
    });
    if (!valid) live_on(rules_.loss(setback::validation));
  }

  /// From here on the set owns nothing. It has committed values, and the attempt's own writes. The
  /// first cause counts.
  TXLANE_DETAIL_INLINE void live_on(verdict cause) {
    if (over_) return;
    if (rules_.owning) set_.abandon(cells());
    obstacle_ = cause;
    over_ = true;
  }

  /// Whether the ref may be used, and then `at` is its cell. The general attempt says what is wrong
  /// with a ref, or on several ranks the steps do.
  TXLANE_DETAIL_INLINE bool admit(location where, cell*& at) {
    at = where.at;
    if (rules_.lives_on) return true;  // fails_at() has looked.
    if (in_own_thread_ || !round_->local.in_use()) return home_.arrays.admits(where);
    at = round_->local.cell_of(where, input_, true);
    if (at == nullptr) obstacle_ = verdict::elsewhere();
    return at != nullptr;
  }

  /// Whether the object is in the registers now, as the latest. A ref that fails has a null cell.
  TXLANE_DETAIL_INLINE bool hold(location where) {
    if (set_.is_latest(where)) return true;
    cell* at = nullptr;
    if (!fails_at(where) && !(admit(where, at) && (set_.has(at) || take(at)))) return false;
    set_.make_latest(where);
    latest_cell_ = at;
    return true;
  }

  /// A reader that would have to be left at a torn value keeps one object, which needs no check.
  TXLANE_DETAIL_INLINE bool take(cell* at) {
    if (rules_.owning || rules_.lives_on ? set_.full() : !set_.empty()) return false;
    const bool reserved = reserved_ == reinterpret_cast<word>(at);
    cell seen{};
    bool won = false;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 looks = 0; !won && !reserved && !over_ && looks <= patience_; ++looks)
      won = try_take(at, seen);
    if (!won && rules_.irrevocable && !over_) {
      wait_irrevocably(home_.shared, at, [&] { return try_take(at, seen); });
    } else if (!won) {
      const setback cause = reserved ? setback::reserved : setback::conflict;
      if (!in_own_thread_) {
        obstacle_ = cause;
        round_->counts->conflicts.note(position_, at);
      }
      if (!rules_.lives_on) return false;
      live_on(rules_.loss(cause));
      seen = cells().look(at, false);
    }
    set_.push(at, seen);
    return true;
  }

  /// Where nobody reads without owning, one exchange takes both ownership and value. Otherwise the
  /// value stays readable, and the owner is the number that an access_set would give the entry.
  TXLANE_DETAIL_INLINE bool try_take(cell* at, cell& seen) const {
    seen = exclusive_ ? whole::take(at, shadow::taken) : cells().look(at, false);
    if (exclusive_) return seen.tag != shadow::taken;
    if (!rules_.owning) return shadow::lag(seen.tag, seen.tag) <= rules_.lag;
    const word me =
        (rules_.updating ? shadow::writer : 0) | (access_set::first_number + set_.size());
    return shadow::owner(seen.tag) == shadow::nobody && cells().try_own(at, false, seen, me);
  }

  TXLANE_DETAIL_INLINE bool try_peek(location where, word& value) {
    cell* at = nullptr;
    if (!admit(where, at)) return false;
    const cell seen = cells().look(at, false);
    const bool own = exclusive_ && seen.tag == shadow::taken && set_.has(at);
    value = own ? set_.get(at).before : seen.value;
    return own || !exclusive_ || seen.tag != shadow::taken;
  }

  TXLANE_DETAIL_INLINE void release(bool commit) const {
    // As in `attempt`. Alone, a batch needs none: ownership and value travel together, and each
    // store depends on every exchange.
    if (!exclusive_) fence_acq_rel();
    set_.release(cells(), commit);
  }

  [[noreturn]] TXLANE_DETAIL_INLINE void give_up() const {
    set_.release(cells(), false);
    round_->mark(input_, obstacle_);
    leave_body();
  }

  static TXLANE_DETAIL_COLD attempt* promote_in_place(short_attempt* self) {
    if (self->general_ == nullptr) self->general_ = promote(self);
    return self->general_;
  }

  static TXLANE_DETAIL_COLD attempt* promote(const short_attempt* from) {
    if (!from->in_own_thread_) from->give_up();
    attempt* made =
        &(new (from->room_) memory::filled(from->home_, from->rules_, from->reserved_))->general;
    if (from->over_) made->adopt_loss(from->obstacle_);
    from->set_.for_each([made](const short_set::entry& one) {
      made->adopt({.at = one.at, .seen = one.seen, .value = one.after});
    });
    return made;
  }

  domain home_;
  rules rules_;
  short_set set_;
  cell* latest_cell_ = nullptr;
  word reserved_ = 0;
  u32 patience_;
  verdict obstacle_ = setback::escalation;

  // In a round.
  const round* round_ = nullptr;
  word input_ = 0;
  u32 position_ = 0;
  bool exclusive_ = false;

  // In a user's own thread.
  memory* room_ = nullptr;
  attempt* general_ = nullptr;
  bool in_own_thread_ = false;
  bool over_ = false;  ///< it has lost or failed, and its body runs on
  u32 accesses_ = 0;
};

}  // namespace txlane::detail
