// A transaction's first run in an epoch, on the committed state and with a thread of its own.
//
// It leaves its access set and drafts of its versions, which stand if the plan gives it no source.
// One that has run on a wrong answer to a fetch_add or a try_subtract may run here again.
#pragma once

#include <txlane/engines/planned/epoch.hpp>

namespace txlane::detail {

class discovery {
 public:
  static constexpr attempt_kind kind = attempt_kind::discovery;

  TXLANE_DETAIL_INLINE discovery(const epoch& plan, u32 position, word input)
      : plan_(&plan),
        entries_(plan.entries_of(position)),
        drafts_(plan.drafts + plan.first_version(position)),
        input_(input),
        position_(position) {
    if (plan.answers && plan.which != discovering::all) keep_answers(this);
  }

  /// The words that hold the object's value, which may be `spare`.
  static TXLANE_DETAIL_APART const word* read(discovery* self, request to, word* spare) {
    self->open(to, {}, usage::to_load(to.doing));
    if (self->reads_draft(to.doing)) return self->draft();
    const word* committed = self->committed_;
    if (self->plan_->users == nullptr) return committed;
    for (u32 i = 0; i < to.words; ++i) spare[i] = load_cached(committed + i);
    self->confirm();
    return spare;
  }

  /// The words that take its new value. It keeps reach() in another function, because nvcc lets a
  /// warp come apart at one that has an atomic, and a write often stands in a branch.
  static TXLANE_DETAIL_APART word* write(discovery* self, request to) {
    const u32 needs = usage::to_store(to.doing) | usage::written;
    if (self->at_ != to.where.at) {
      open_apart(self, to, {}, needs);
    } else {
      self->begin_access(to.where);
      self->use_latest(needs);
    }
    return self->draft();
  }

  /// The words that hold the member's value, which may be `spare`.
  static TXLANE_DETAIL_APART const word* read_member(discovery* self, member_request to,
                                                     word* spare) {
    if (self->plan_->users != nullptr || !self->plan_->cuts.lists(to))
      return copy_member(self, to, spare);
    const portion_request one(to);
    return portions{self}.read(one.to, one.piece);
  }
  /// The words that take its new value. If they are `spare`, write_member() has to follow.
  static TXLANE_DETAIL_APART word* open_member(discovery* self, member_request to, word* spare) {
    if (!self->plan_->cuts.lists(to)) return spare;
    const portion_request one(to);
    return portions{self}.write(one.to, one.piece);
  }
  static TXLANE_DETAIL_APART void write_member(discovery* self, member_request to,
                                               const word* value) {
    self->plan_->cuts.move<true>(portions{self}, to, value, self->plan_->found->wishes);
    self->confirm();
  }

  /// Of the number of this many bytes that it has just asked for.
  static TXLANE_DETAIL_APART void tolerate(discovery* self, leeway room, u32 size) {
    if ((self->flags_ & (usage::asks | usage::observes)) != usage::asks) return;
    const u32 lead = self->entries_[self->index_].lead();
    answer& own = self->answer_of(self->index_);
    own.room = {.below = smaller(own.room.below, room.below << (8 * lead)),
                .above = smaller(own.room.above, room.above << (8 * lead))};
    own.mask = byte_mask(lead, size);
  }

  TXLANE_DETAIL_INLINE void admit(location where) {
    const directory& arrays = plan_->arrays;
    if ((where.token != token_ || where.at == nullptr) && !arrays.admits(where))
      stop(this, arrays.objection(where));
    token_ = where.token;
  }
  /// After words have been loaded that a user's thread may have changed.
  TXLANE_DETAIL_INLINE void confirm() {
    if (!plan_->undisturbed()) stop(this, setback::conflict);
  }
  TXLANE_DETAIL_INLINE word place_among(u32 count) const {
    return plan_->local.place_among(count, input_, plan_->data.first_ticket);
  }
  [[noreturn]] TXLANE_DETAIL_INLINE void ask_for_room(location anchor) {
    stop(this, plan_->ask_for_room(anchor));
  }

  TXLANE_DETAIL_INLINE void prefetch(request to) const { plan_->prefetch(to, input_); }
  TXLANE_DETAIL_INLINE void drop_writes() { undo(this); }
  /// Every scout here is a read.
  [[noreturn]] TXLANE_DETAIL_INLINE void restart() { stop(this, status::inconsistent); }

  TXLANE_DETAIL_INLINE void finish(verdict ended) {
    if (!ended.committed()) undo(this);
    plan_->lengths[position_] = length_;
    plan_->data.statuses[input_] = (disturbed_ ? setback::conflict : ended).mark();
  }

 private:
  static constexpr u32 buckets = 32;

  struct portions {
    discovery* run;

    TXLANE_DETAIL_INLINE const word* read(request to, portion piece) const {
      open_apart(run, to, piece, usage::to_load(to.doing));
      return run->reads_draft(to.doing) ? run->draft() : run->committed_;
    }
    TXLANE_DETAIL_INLINE word* write(request to, portion piece) const {
      open_apart(run, to, piece, usage::to_store(to.doing) | usage::written);
      return run->draft();
    }
  };

  static TXLANE_DETAIL_COLD word* copy_member(discovery* self, member_request to, word* value) {
    self->plan_->cuts.move<false>(portions{self}, to, value, self->plan_->found->wishes);
    self->confirm();
    return value;
  }

  static TXLANE_DETAIL_APART void open_apart(discovery* self, request to, portion piece,
                                             u32 needs) {
    self->open(to, piece, needs);
  }

  TXLANE_DETAIL_INLINE void open(request to, portion piece, u32 needs) {
    begin_access(to.where);
    if (at_ != to.where.at) reach(to, piece, needs & ~usage::asks);
    use_latest(needs);
  }

  TXLANE_DETAIL_INLINE void begin_access(location where) {
    admit(where);
    if (++accesses_ > plan_->most_accesses()) stop(this, setback::unfit);
  }

  TXLANE_DETAIL_INLINE void use_latest(u32 needs) {
    if ((needs & ~flags_) != 0) {
      if (((needs | flags_) & usage::asks) != 0) widen_asking(this, needs);
      entries_[index_].flags = flags_ |= needs;
    }
  }

  // Of the latest object. As one pointer that may be null, these led to a read of address 0 under
  // compute-sanitizer, with ptxas 13.0.
  TXLANE_DETAIL_INLINE bool reads_draft(verb doing) const {
    return (flags_ & usage::written) != 0 && doing != verb::peek;
  }
  TXLANE_DETAIL_INLINE word* draft() const { return drafts_ + offset_; }

  /// Only the answer itself may be provisional, so a run that wants more waits for its sources.
  static TXLANE_DETAIL_APART void widen_asking(discovery* self, u32 needs) {
    planned_entry& entry = self->entries_[self->index_];
    if ((needs & usage::observes) != 0 && entry.source != no_version) {
      entry.flags |= usage::observes;
      stop(self, setback::validation);
    }
    if ((needs & ~self->flags_ & usage::asks) == 0) return;
    if ((self->flags_ & usage::written) == 0)
      self->drafts_[entry.offset] = load_cached(self->committed_);
    if (self->plan_->answers) self->answer_of(self->index_).room = {~word{0}, ~word{0}};
    else self->flags_ |= usage::observes;
  }

  TXLANE_DETAIL_INLINE answer& answer_of(u32 index) const {
    return plan_->answer_of((position_ << plan_->entry_shift) + index);
  }

  /// The new access set begins with the entries of the last that have been given answers.
  static TXLANE_DETAIL_COLD void keep_answers(discovery* self) {
    const epoch& plan = *self->plan_;
    for (u32 i = 0; i < plan.lengths[self->position_]; ++i) {
      planned_entry entry = self->entries_[i];
      if (entry.source == no_version) continue;
      answer& moved = self->answer_of(self->length_) = self->answer_of(i);
      moved.room = {~word{0}, ~word{0}};
      entry.source = plan.answer_for((self->position_ << plan.entry_shift) + self->length_);
      entry.offset = self->used_;
      entry.flags &= usage::kept & ~usage::observes;
      self->drafts_[entry.offset] = moved.given;
      self->append(entry);
    }
  }

  static TXLANE_DETAIL_INLINE u32 bucket_of(const cell* at) {
    return static_cast<u32>((reinterpret_cast<word>(at) * 0x9e3779b97f4a7c15ULL) >> 59U);
  }
  TXLANE_DETAIL_INLINE u32 last_in(u32 bucket) const {
    return ((filled_ >> bucket) & 1U) != 0 ? last_in_[bucket] : 0;
  }

  /// Makes the object the latest one.
  TXLANE_DETAIL_INLINE void reach(request to, portion piece, u32 needs) {
    for (u32 next = last_in(bucket_of(to.where.at)); next != 0;) {
      const planned_entry entry = entries_[next - 1];
      if (entry.at == to.where.at) return make_latest(entry, next - 1);
      next = entry.next;
    }
    planned_entry made;
    const verdict obstacle =
        plan_->make_entry(made, to.where, to.words, piece, position_, length_, used_);
    if (!obstacle.committed()) stop(this, obstacle);
    made.flags |= needs | usage::drafted;
    make_latest(made, length_);
    append(made);
  }

  TXLANE_DETAIL_INLINE void append(planned_entry& made) {
    const u32 bucket = bucket_of(made.at);
    made.next = static_cast<unsigned short>(last_in(bucket));
    entries_[length_++] = made;
    used_ = made.end();
    filled_ |= 1U << bucket;
    last_in_[bucket] = static_cast<unsigned short>(length_);
  }

  TXLANE_DETAIL_INLINE void make_latest(const planned_entry& entry, u32 index) {
    at_ = entry.at;
    committed_ = plan_->ready_value(entry);
    offset_ = entry.offset;
    flags_ = entry.flags;
    index_ = index;
  }

  /// Its drafts then hold the values that it started from.
  static TXLANE_DETAIL_COLD void undo(discovery* self) {
    self->at_ = nullptr;
    for (planned_entry* entry = self->entries_; entry != self->entries_ + self->length_; ++entry) {
      if ((entry->flags & usage::written) == 0) continue;
      entry->flags &= ~usage::written;
      TXLANE_DETAIL_NO_UNROLL
      for (u32 i = 0; i < entry->words; ++i)
        self->drafts_[entry->offset + i] = load_cached(self->plan_->ready_value(*entry) + i);
    }
    if (!self->plan_->undisturbed()) self->disturbed_ = true;
  }

  [[noreturn]] static TXLANE_DETAIL_COLD void stop(discovery* self, verdict cause) {
    self->finish(cause);
    leave_body();
  }

  const epoch* plan_;
  planned_entry* entries_;
  word* drafts_;
  word input_;
  word token_ = ~word{0};  ///< the last that was admitted
  u32 position_;
  u32 length_ = 0;
  u32 used_ = 0;
  u32 accesses_ = 0;
  bool disturbed_ = false;

  // Of the latest entry.
  u32 index_ = 0;
  cell* at_ = nullptr;
  const word* committed_ = nullptr;  ///< or its answer
  u32 offset_ = 0;
  u32 flags_ = 0;

  u32 filled_ = 0;  ///< a bit for each bucket that has an entry
  unsigned short last_in_[buckets];
};

struct discovery_kernel {
  using plan = epoch;
  static constexpr u32 most_block_lanes = 128;
  static constexpr u32 fewest_blocks = 0;
  static constexpr u32 shared_bytes_for_a_lane = block::own_room<discovery>::shared_bytes;

  template <class Program>
  static TXLANE_DETAIL_INLINE void run(const epoch& plan, const Program& program, u32 lane) {
    do {
      const word position = TXLANE_DETAIL_ON_GPU ? lane : fetch_add(&plan.counts->claimed, 1);
      if (position >= plan.inputs.count) return;
      const word index = plan.inputs.input_at(static_cast<u32>(position));
      if (plan.which == discovering::misled && plan.misled[position] == 0) continue;
      if (plan.which == discovering::starved &&
          !verdict(plan.data.statuses[index]).is(setback::starved))
        continue;
      const typename Program::held_input input = Program::input_in(plan.data, index);
      block::own_room<discovery> room;
      discovery& current = *new (room.get()) discovery(plan, static_cast<u32>(position), index);
      const body_outcome done = program.call(current, input, Program::result_in(plan.data, index));
      if (!done.left) current.finish(epoch::verdict_for(done.ending));
    } while (!TXLANE_DETAIL_ON_GPU);
  }
};

}  // namespace txlane::detail
