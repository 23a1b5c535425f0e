// A run of any length and width in an execution pass, with a warp to itself.
//
// One lane runs the body, on values in its workspace. It waits only at an access whose source has
// yet to publish. Whatever takes a trip to the device's memory, a team of the warp's other lanes
// does for it. On a CPU the thread is its own team.
#pragma once

#include <txlane/engines/planned/workspace.hpp>

namespace txlane::detail {

class execution {
 public:
  static constexpr attempt_kind kind = attempt_kind::execution;
  static constexpr u32 helpers = 16;
  /// The helpers, and the lane after them.
  static constexpr warp::mask with_runner = (2U << helpers) - 1;

  TXLANE_DETAIL_INLINE execution(const epoch& plan, workspace& space)
      : plan_(&plan), space_(&space), values_(space.values(plan)), ahead_(space.entries()[0]) {}

  /// The words that hold the object's value.
  TXLANE_DETAIL_INLINE const word* read(request to, portion piece = {}) {
    reach(to.where, to.words, piece);
    const bool own = to.doing != verb::peek && (head_.flags & usage::written) != 0;
    require(usage::to_load(to.doing) | (own ? 0 : usage::staged));
    return values_ + head_.offset + (own ? plan_->value_words : 0);
  }

  /// The words that take its new value.
  TXLANE_DETAIL_INLINE word* write(request to, portion piece = {}) {
    reach(to.where, to.words, piece);
    require(usage::to_store(to.doing));
    space_->entries()[next_ - 1].flags = head_.flags |= usage::written;
    return values_ + head_.offset + plan_->value_words;
  }

  static TXLANE_DETAIL_APART const word* read_apart(execution* self, request to) {
    return self->read(to);
  }
  static TXLANE_DETAIL_APART word* write_apart(execution* self, request to) {
    return self->write(to);
  }

  // These three are as in discovery.
  static TXLANE_DETAIL_APART const word* read_member(execution* self, member_request to,
                                                     word* spare) {
    if (!self->is_portion(to)) return copy_member(self, to, spare);
    const portion_request one(to);
    return self->read(one.to, one.piece);
  }
  static TXLANE_DETAIL_APART word* open_member(execution* self, member_request to, word* spare) {
    if (!self->is_portion(to)) return spare;
    const portion_request one(to);
    return self->write(one.to, one.piece);
  }
  static TXLANE_DETAIL_APART void write_member(execution* self, member_request to,
                                               const word* value) {
    self->plan_->cuts.move<true, execution&>(*self, to, value, self->plan_->found->wishes);
  }

  TXLANE_DETAIL_INLINE void admit(location where) const {
    if (!plan_->arrays.admits(where)) stop(plan_, space_, plan_->arrays.objection(where));
  }
  TXLANE_DETAIL_INLINE word place_among(u32 count) const {
    return plan_->local.place_among(count, plan_->inputs.input_at(space_->position),
                                    plan_->data.first_ticket);
  }
  [[noreturn]] TXLANE_DETAIL_INLINE void ask_for_room(location anchor) const {
    stop(plan_, space_, plan_->ask_for_room(anchor));
  }

  TXLANE_DETAIL_INLINE void prefetch(request to) const {
    if (plan_->cache.slots != nullptr) plan_->ask_for(to);
  }

  TXLANE_DETAIL_INLINE void drop_writes() {
    head_.flags &= ~usage::written;
    ahead_.flags &= ~usage::written;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 i = 0; i < space_->length; ++i) space_->entries()[i].flags &= ~usage::written;
  }

  [[noreturn]] TXLANE_DETAIL_INLINE void restart() const {
    stop(plan_, space_, status::inconsistent);
  }

  TXLANE_DETAIL_INLINE void finish(verdict ended) const { hand_over(*plan_, *space_, ended); }

 private:
  /// As cut_table::lists(). Mostly an entry that is at hand can tell.
  TXLANE_DETAIL_INLINE bool is_portion(member_request to) const {
    const cell* name = portion{to.bytes}.name_in(to.where.at);
    const u32 latest = name == head_.at ? head_.flags : 0;
    const u32 flags = name == ahead_.at ? ahead_.flags : latest;
    return (flags >> usage::size_shift == to.bytes.count && to.bytes.starts_word()) ||
           plan_->cuts.lists(to);
  }

  static TXLANE_DETAIL_COLD word* copy_member(execution* self, member_request to, word* value) {
    self->plan_->cuts.move<false, execution&>(*self, to, value, self->plan_->found->wishes);
    return value;
  }

  /// A run mostly meets its objects in the same order as the last.
  TXLANE_DETAIL_INLINE void reach(location where, u32 words, portion piece) {
    const bool latest = where.at == head_.at && where.token == token_;
    const bool spent = ++accesses_ % accesses_per_review == 0;
    if (latest && !spent) return;
    head_ = ahead_;
    if (head_.at != where.at || (where.token != token_ && !plan_->arrays.admits(where)) || spent) {
      next_ = find(plan_, space_, where, words, piece, accesses_, next_);
      head_ = space_->entries()[next_];
    }
    ahead_ = space_->entries()[++next_];
    head_.at = where.at;  // The compiler then knows it, for a write after a read.
    token_ = where.token;
  }

  TXLANE_DETAIL_INLINE void require(u32 needs) {
    if ((needs & ~head_.flags) != 0) head_.flags = prepare(plan_, space_, next_ - 1, needs);
  }

  static TXLANE_DETAIL_INLINE void ask([[maybe_unused]] const epoch& plan, workspace& space,
                                       workspace::job what) {
    space.asked = what;
#ifdef __CUDA_ARCH__
    warp::sync(with_runner);
    if (what != workspace::job::finish) warp::sync(with_runner);
#else
    space.serve(plan, {});
#endif
  }

  static TXLANE_DETAIL_INLINE void hand_over(const epoch& plan, workspace& space, verdict ended) {
    space.ended = ended;
    ask(plan, space, workspace::job::finish);
  }

  [[noreturn]] static TXLANE_DETAIL_COLD void stop(const epoch* plan, workspace* space,
                                                   verdict cause) {
    hand_over(*plan, *space, cause);
    leave_body();
  }

  /// The index of the object's entry, which is added if there is none.
  static TXLANE_DETAIL_APART u32 find(const epoch* plan, workspace* space, location where,
                                      u32 words, portion piece, u32 accesses, u32 next) {
    if (!plan->arrays.admits(where)) stop(plan, space, plan->arrays.objection(where));
    if (accesses > plan->most_accesses()) stop(plan, space, setback::unfit);
    if (const u32 near = space->find_near(where.at, next); near != workspace::no_entry) return near;
    space->wanted = where.at;
    ask(*plan, *space, workspace::job::find);
    if (space->index != workspace::no_entry) return space->last_found = space->index;

    const u32 length = space->length;
    planned_entry made;
    const verdict obstacle = plan->make_entry(made, where, words, piece, space->position, length,
                                              length != 0 ? space->entries()[length - 1].end() : 0);
    if (!obstacle.committed()) stop(plan, space, obstacle);
    unplanned_object(*plan, space->position, where.at).read(made, space->place);
    made.flags |= plan->is_awaited(made.source) ? usage::awaits : 0;
    space->entries()[length] = made;
    space->end_entries(length + 1);
    space->changed = true;
    return length;
  }

  /// The entry's flags, once they include `needs`.
  static TXLANE_DETAIL_APART u32 prepare(const epoch* plan, workspace* space, u32 index,
                                         u32 needs) {
    planned_entry& entry = space->entries()[index];
    if ((needs & usage::lasting & ~entry.flags) != 0 || (entry.flags & usage::too_late) != 0) {
      space->changed = true;
      const widening got = widen(*plan, space->position, entry, needs & usage::lasting);
      if (got == widening::strayed) {
        if ((entry.flags & usage::observes) == 0) entry.flags |= usage::writes;  // an addition
        stop(plan, space, setback::validation);
      }
      if (got == widening::barred) space->barred = true;
    }
    if ((needs & usage::staged & ~entry.flags) != 0) {
      space->index = index;
      ask(*plan, *space, workspace::job::stage);
      if (space->disturbed) stop(plan, space, setback::conflict);
    }
    return entry.flags;
  }

  static constexpr u32 accesses_per_review = 1024;

  const epoch* plan_;
  workspace* space_;
  word* values_;
  entry_front head_{};  ///< a copy of the latest entry's
  entry_front ahead_;   ///< and of the next one's, which may lack `staged`
  word token_ = ~word{0};
  u32 next_ = 0;  ///< the entry after it
  u32 accesses_ = 0;
};

/// Each block is one warp. Warps claim the due positions in order, so whatever one waits for is
/// with a warp that is running. One whose body's lane has ended takes no more.
struct execution_kernel {
  using plan = epoch;
  static constexpr u32 most_block_lanes = warp::most_lanes;
  static constexpr u32 fewest_blocks = 0;
  static constexpr u32 shared_bytes_for_a_lane = 0;

  template <class Program>
  static TXLANE_DETAIL_INLINE void run(const epoch& plan, const Program& program, u32 lane) {
    const team whole_warp{.size = warp::width(), .rank = warp::lane()};
    void* memory = block::shared_memory();
    if (plan.workspaces != nullptr)
      memory =
          static_cast<char*>(plan.workspaces) + (lane / warp::width() * workspace::bytes(plan));
    workspace& space = *static_cast<workspace*>(memory);
    while (warp::vote(true) == whole_warp.lanes()) {
      whole_warp.sync();
      const word turn =
          warp::from_first(~0U, whole_warp.rank == 0 ? fetch_add(&plan.counts->claimed, 1) : 0);
      if (turn >= plan.due_count) return;
      space.open(plan, whole_warp, plan.due_positions[turn]);
      if (!TXLANE_DETAIL_ON_GPU || whole_warp.rank == execution::helpers)
        run_body(plan, program, space);
      else if (whole_warp.rank < execution::helpers) help(plan, space, whole_warp.rank);
    }
  }

 private:
  /// The program is a copy, as in a relay.
  template <class Program>  // NOLINTNEXTLINE(performance-unnecessary-value-param)
  static TXLANE_DETAIL_INLINE void run_body(const epoch& plan, const Program program,
                                            workspace& space) {
    const word index = plan.inputs.input_at(space.position);
    using input_type = Program::input_type;
    const input_type& given = Program::input_in(plan.data, index);
    const input_type* input = &given;
    if constexpr (sizeof(input_type) <= sizeof space.input &&
                  alignof(input_type) <= alignof(workspace))
      input = new (space.input) input_type(*input);
    execution current(plan, space);
    if (space.disturbed) return current.finish(setback::conflict);
    const body_outcome done = program.call(current, *input, Program::result_in(plan.data, index));
    if (!done.left) current.finish(epoch::verdict_for(done.ending));
  }

  static TXLANE_DETAIL_INLINE void help(const epoch& plan, workspace& space, u32 rank) {
    while (true) {
      warp::sync(execution::with_runner);
      const bool last = space.asked == workspace::job::finish;
      space.serve(plan, {.size = execution::helpers, .rank = rank});
      if (last) return;
      warp::sync(execution::with_runner);
    }
  }
};

}  // namespace txlane::detail
