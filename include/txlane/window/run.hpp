// One run of a body in a discovery or a wide flow, which may add to its log as it goes.
//
// Invariant: a live run uses only entries whose links allow for what it does to them, and objects
// that no other log has.
#pragma once

#include <txlane/window/ending.hpp>
#include <txlane/window/lean_log.hpp>
#include <txlane/window/stored_log.hpp>

namespace txlane::detail {

class window_run : public window_ending {
 public:
  /// A position past the window's end is never due.
  TXLANE_DETAIL_INLINE window_run(const window& plan, word position)
      : plan_(&plan),
        position_(static_cast<u32>(position)),
        due_(position < plan.count &&
             (plan.discovering || plan.standings[position] != standing::settled)),
        length_(due_ && !plan.discovering ? plan.lengths[position] : 0) {}

  TXLANE_DETAIL_INLINE bool due() const { return due_; }
  TXLANE_DETAIL_INLINE word input() const { return plan_->input_at(position_); }
  TXLANE_DETAIL_INLINE void begin() { revive(); }

 protected:
  /// False if the run may not even log the object.
  TXLANE_DETAIL_INLINE bool admit(const cell* at, const control* runtime) {
    screen(at, runtime == plan_->identity, false);
    // A run that waits for a value goes on with blank ones. The objects that it then names are most
    // often those that it will need, so some are fetched in the same round trip.
    return alive() || (plan_->remote && stands() == standing::due && at != nullptr &&
                       runtime == plan_->identity);
  }

  /// For an object that the log does not have. Guesses get only half of it.
  TXLANE_DETAIL_INLINE bool make_room() {
    if (length_ == plan_->entries) stop(standing::outgrown);
    return alive() || (stands() == standing::due && length_ < plan_->entries / 2);
  }

  /// The first note of an entry for an object that the log does not have.
  TXLANE_DETAIL_INLINE u32 enter(const cell* at, u32 words) {
    ++length_;
    if (plan_->mark(at) && !plan_->discovering) stop(standing::due);
    return plan_->first_note(words);
  }

  /// The note after this access, which ends the run if the links have not allowed for it.
  TXLANE_DETAIL_INLINE u32 permit(u32 notes, verb doing) {
    const u32 needs = needs_of(doing);
    const u32 excuses = doing == verb::peek ? 0 : note::commutes | note::written;
    const bool blind = doing != verb::write && (notes & (note::unknown | excuses)) == note::unknown;
    if (blind || (needs & forbidden_by(notes)) != 0) stop(standing::due);
    return notes | needs | (doing >= verb::write ? note::written : 0);
  }

  const window* plan_;
  u32 position_;
  bool due_;
  u32 length_;
};

// In both forms gather() tells whether all that the run depends on have run, access() returns the
// value that a read sees, and end() hands values on. Others wait for that, so all else is left to
// save().

class lean_run : public window_run {
 public:
  TXLANE_DETAIL_INLINE lean_run(const window& plan, word position)
      : window_run(plan, position), known_(length_) {
    log_.fetch(plan, position_, length_);
  }

  TXLANE_DETAIL_INLINE bool gather() { return log_.gather(*plan_); }

  template <class T>
  TXLANE_DETAIL_INLINE T access(cell* at, const control* runtime, verb doing,
                                const bits<T>& operand) {
    if (has_looped()) abandon_body([this] { end_cut_off(*this); });
    bits<T> value{};
    if (admit(at, runtime)) {
      if constexpr (is_wide<T> || accessed_apart<T>) stop(standing::outgrown);
      else value.words[0] = access_word(at, doing, operand.words[0]);
    }
    return alive() ? from_bits(value) : blank<T>();
  }

  TXLANE_DETAIL_INLINE void end() const { log_.post(*plan_, position_, alive()); }

  TXLANE_DETAIL_INLINE void save() const {
    log_.save(*plan_, position_, known_, alive());
    record(*plan_, position_, length_);
  }

 private:
  TXLANE_DETAIL_GPU_INLINE word access_word(cell* at, verb doing, word operand) {
    lean_log::entry mine = log_.find(at);
    if (mine.notes == 0) {
      if (!make_room()) return 0;
      const word value = plan_->remote ? 0 : streaming::load(&at->value);
      mine = {.at = at, .notes = enter(at, 1), .before = value, .after = value};
      log_.append(length_ - 1, mine);
    }
    if (doing == verb::write) mine.after = operand;
    if (doing == verb::add) mine.after += operand;
    log_.change(at, permit(mine.notes, doing), mine.after);
    return doing == verb::peek ? mine.before : mine.after;
  }

  u32 known_;
  lean_log log_;
};

class stored_run : public window_run {
 public:
  using window_run::window_run;

  TXLANE_DETAIL_INLINE bool gather() { return log_.gather(*plan_, position_, length_); }

  template <class T>
  TXLANE_DETAIL_INLINE T access(cell* at, const control* runtime, verb doing,
                                const bits<T>& operand) {
    bits<T> value{};
    word* words = open_apart(this, at, runtime, bits<T>::count, doing);
    for (size_t i = 0; i < bits<T>::count && words != nullptr; ++i) {
      if (doing == verb::write) words[i] = operand.words[i];
      else if (doing == verb::add) words[i] += operand.words[i];
      else value.words[i] = words[i];
    }
    return alive() ? from_bits(value) : blank<T>();
  }

  TXLANE_DETAIL_INLINE void end() const { stored_log::post(*plan_, position_, length_, alive()); }
  TXLANE_DETAIL_INLINE void save() const { record(*plan_, position_, length_); }

 private:
  static TXLANE_DETAIL_APART word* open_apart(stored_run* run, cell* at, const control* runtime,
                                              u32 words, verb doing) {
    if (run->has_looped()) abandon_body([run] { end_cut_off(*run); });
    return run->admit(at, runtime) ? run->open(at, words, doing) : nullptr;
  }

  /// The words that hold the object's value for this access. Null once the run is dead.
  TXLANE_DETAIL_INLINE word* open(cell* at, u32 words, verb doing) {
    const window& plan = *plan_;
    const u32 entry = log_.find(plan, position_, length_, at);
    if (words > plan.width) {
      if (alive()) raise_to(&plan.counts->widest, words);
      stop(standing::outgrown);
      return nullptr;
    }
    if (entry == length_ && !make_room()) return nullptr;
    const u32 name = plan.name_of(position_, entry);
    if (entry == length_) {
      plan.objects[name] = at;
      plan.notes[name] = enter(at, words);
      for (u32 i = 0; i < words; ++i)
        plan.before(name)[i] = plan.remote ? 0 : slot_of(at, words * sizeof(word), at->tag)[i];
    }
    const bool was_written = (plan.notes[name] & note::written) != 0;
    plan.notes[name] = permit(plan.notes[name], doing);
    if (!alive()) return nullptr;
    if (doing == verb::add && !was_written) *plan.after(name) = *plan.before(name);
    const bool own = doing >= verb::write || (was_written && doing != verb::peek);
    return own ? plan.after(name) : plan.before(name);
  }

  stored_log log_;
};

}  // namespace txlane::detail
