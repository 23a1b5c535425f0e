// A short run in an execution pass: a thread for each position, and its access set in registers.
//
// A block has consecutive positions, and hands values on through its shared memory, since a deep
// chain is only as fast as one hand-off. A run begins when all its sources have published, so it
// waits at no access, and an object outside the plan is served only if it needs no source.
#pragma once

#include <txlane/engines/planned/unplanned.hpp>

namespace txlane::detail {

/// A block's shared memory, as one of its threads sees it.
///
///   | each position's versions | values from outside the block | whether each position has ended |
///
/// A pair's tag is 0 until its value is there. Till then one from outside holds its source.
struct relay_board {
  static constexpr u32 bytes_for_a_lane = (sizeof(tagged) * 2 * short_length) + sizeof(u32);
  /// With 1 added it marks a value that a user's thread may have changed meanwhile.
  static constexpr u32 posted = 2;

  tagged* pairs;

  TXLANE_DETAIL_INLINE block_pair version(u32 slot, u32 thread = block::thread()) const {
    return block_pair(pairs + ((slot * block::size()) + thread));
  }
  TXLANE_DETAIL_INLINE block_pair inbox(u32 slot) const { return version(short_length + slot); }
  TXLANE_DETAIL_INLINE volatile u32& ended(u32 thread = block::thread()) const {
    return reinterpret_cast<u32*>(pairs + (size_t{2} * short_length * block::size()))[thread];
  }
};

class relay_run {
 public:
  static constexpr attempt_kind kind = attempt_kind::relay;

  TXLANE_DETAIL_INLINE relay_run(const epoch& plan, relay_board board, u32 position, bool due)
      : plan_(&plan), board_(board), position_(position) {
    const u32 length = due ? plan.lengths[position] : 0;
    const u32 first_version = plan.first_version(position - block::thread());
    tagged given[short_length] = {};
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < short_length; ++i) {
      slots_[i].from = board.inbox(i);
      slots_[i].to = board.version(i);
      given[i].tag = relay_board::posted;
      if (i >= length) continue;
      const planned_entry entry = plan.entries_of(position)[i];
      slots_[i].at = reinterpret_cast<word>(entry.at);
      flags_ |= ((entry.flags & usage::lasting) | usage::staged) << (8 * i);
      if (!plan.is_awaited(entry.source)) {
        given[i].value = load_cached(plan.ready_value(entry));
      } else if (entry.source >= first_version) {
        slots_[i].from = board.version(entry.source % short_length,
                                       (entry.source - first_version) / short_length);
      } else {
        given[i] = {.tag = 0, .value = entry.source};
        far_ = true;
      }
    }
    const u32 suspect = due && !plan.undisturbed() ? 1 : 0;
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < short_length; ++i)
      board.inbox(i).store({.tag = given[i].tag | suspect, .value = given[i].value});
    if (far_) far_ = gather_far(plan_, board_);
  }

  /// It will stray at any access beyond the plan. Known to the compiler, that leaves a body with no
  /// branch that returns.
  TXLANE_DETAIL_INLINE void keep_to_plan() { keeps_to_plan_ = true; }

  /// Whether every source has published. Then the body may run.
  TXLANE_DETAIL_INLINE bool gather() {
    if (far_) far_ = gather_far(plan_, board_);
    u32 all = relay_board::posted;
    u32 some = 0;
    TXLANE_DETAIL_UNROLL
    for (slot& one : slots_) {
      const tagged seen = one.from.load();
      one.value = seen.value;
      all &= static_cast<u32>(seen.tag);
      some |= static_cast<u32>(seen.tag);
    }
    accesses_ = 0;
    token_ = ~word{0};
    disturbed_ = some % 2 != 0;
    return all != 0;
  }

  TXLANE_DETAIL_INLINE bool disturbed() const { return disturbed_; }

  TXLANE_DETAIL_INLINE word read(location where, verb doing) {
    const u32 index = reach(where, usage::to_load(doing));
    slot found = slots_[0];
    TXLANE_DETAIL_UNROLL
    for (u32 i = 1; i < short_length; ++i) {
      found.from = i == index ? slots_[i].from : found.from;
      found.value = i == index ? slots_[i].value : found.value;
    }
    return doing == verb::peek ? found.from.load().value : found.value;
  }

  TXLANE_DETAIL_INLINE void write(location where, verb doing, word value) {
    put(reach(where, usage::to_store(doing)), value);
  }

  /// At an object that it does not serve.
  [[noreturn]] TXLANE_DETAIL_INLINE void outgrow() const { stop(setback::escalation); }
  [[noreturn]] static TXLANE_DETAIL_COLD void outgrow_apart(const relay_run* self) {
    self->outgrow();
  }

  TXLANE_DETAIL_INLINE void drop_writes() {
    TXLANE_DETAIL_UNROLL
    for (slot& one : slots_) one.value = one.from.load().value;
  }

  /// Hands its values to its own block. Others can wait for publish().
  TXLANE_DETAIL_INLINE void finish(verdict ended) {
    ended_ = ended;
    if (!ended.committed() || (widened_ & barred) != 0) return pass_on(sources(), board_, ended);
    TXLANE_DETAIL_UNROLL
    for (const slot& one : slots_) one.to.store({.tag = relay_board::posted, .value = one.value});
  }

  TXLANE_DETAIL_INLINE void publish() const {
    publish(plan_, board_, position_, flags_ | widened_, ended_);
  }

 private:
  /// Only the value changes, so the compiler finds each object's slot once.
  struct slot {
    word at = ~word{0};
    word value = 0;
    block_pair from;
    block_pair to;
  };

  struct source_list {
    block_pair from[short_length];
  };

  /// What an access beyond the plan has come to.
  struct extension {
    word value;  ///< of a new entry
    u32 widened;
    unsigned char index;
    bool is_new;
    status obstacle;
  };

  /// Whether some source in an earlier block has still to publish.
  static TXLANE_DETAIL_APART bool gather_far(const epoch* plan, relay_board board) {
    tagged own[short_length];
    tagged seen[short_length] = {};
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < short_length; ++i) {
      own[i] = board.inbox(i).load();
      if (own[i].tag < relay_board::posted) seen[i] = whole::load(plan->versions + own[i].value);
    }
    bool missing = false;
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < short_length; ++i) {
      if (seen[i].tag < plan->stamp) missing = missing || own[i].tag < relay_board::posted;
      else
        board.inbox(i).store(
            {.tag = relay_board::posted | own[i].tag | (seen[i].tag % 2), .value = seen[i].value});
    }
    return missing;
  }

  /// A branch here would let nvcc index the slots at run time, in local memory.
  TXLANE_DETAIL_INLINE void put(u32 index, word value) {
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < short_length; ++i) slots_[i].value = i == index ? value : slots_[i].value;
  }

  /// The object's slot.
  TXLANE_DETAIL_INLINE u32 reach(location where, u32 needs) {
    u32 index = short_length;
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < short_length; ++i) {
      if (slots_[i].at == reinterpret_cast<word>(where.at)) index = i;
    }
    const auto flags = static_cast<u32>(word{flags_} >> (8 * index));
    const bool admitted = where.token == token_ || plan_->arrays.admits(where);
    token_ = where.token;
    // In a body without loops the count is a constant, and the compiler drops it.
    if (++accesses_ == most_accesses) stop(setback::unfit);
    if (((needs | usage::staged) & ~flags) == 0 && admitted) return index;
    if (keeps_to_plan_) stop(setback::validation);

    const extension got = extend(plan_, board_, position_, where, needs, index != short_length);
    put(got.is_new ? got.index : short_length, got.value);
    widened_ |= got.widened;
    if (got.obstacle != status::committed) stop(got.obstacle);
    return got.index;
  }

  TXLANE_DETAIL_INLINE source_list sources() const {
    source_list all;
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < short_length; ++i) all.from[i] = slots_[i].from;
    return all;
  }

  [[noreturn]] TXLANE_DETAIL_INLINE void stop(verdict cause) const {
    pass_on(sources(), board_, cause);
    publish(plan_, board_, position_, flags_ | widened_, cause);
    leave_body();
  }

  /// Hands on what it was given.
  static TXLANE_DETAIL_COLD void pass_on(source_list given, relay_board board, verdict ended) {
    const word tag = relay_board::posted + (ended.is(setback::conflict) ? 1 : 0);
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < short_length; ++i)
      board.version(i).store({.tag = tag, .value = given.from[i].load().value});
  }

  /// What it grants is kept in the entries alone, so such an object comes here at every access.
  static TXLANE_DETAIL_COLD extension extend(const epoch* plan, relay_board board, u32 position,
                                             location where, u32 needs, bool planned) {
    planned_entry* entries = plan->entries_of(position);
    const u32 length = plan->lengths[position];
    u32 index = 0;
    while (index < length && entries[index].at != where.at) ++index;
    extension got{.value = 0,
                  .widened = 0,
                  .index = static_cast<unsigned char>(index),
                  .is_new = index == length,
                  .obstacle = {}};
    verdict obstacle;
    if (!plan->arrays.admits(where)) {
      obstacle = plan->arrays.objection(where);
    } else if (got.is_new) {
      planned_entry made;
      obstacle = plan->make_entry(made, where, 1, {}, position, length, length);
      if (obstacle.committed()) {
        unplanned_object(*plan, position, where.at)
            .read(made, place_in_plan(*plan, {}, where.at, position));
        made.flags |= made.source != no_version ? usage::too_late : 0;
        made.source = no_version;
        got.value = load_cached(made.committed);
        board.inbox(index).store({.tag = relay_board::posted, .value = got.value});
        entries[index] = made;
        plan->lengths[position] = length + 1;
        if (!plan->undisturbed()) obstacle = setback::conflict;
      }
    }
    if (obstacle.committed()) {
      entry_front head = entries[index];
      if (planned) head.flags &= usage::kept;
      const widening widened = widen(*plan, position, head, needs);
      if (widened == widening::strayed) obstacle = setback::validation;
      if (widened == widening::strayed && needs == 0) head.flags |= usage::writes;  // an addition
      entries[index].flags = head.flags;
      got.widened = ((head.flags & usage::writes) << (8 * index)) |
                    (widened == widening::barred ? barred : 0);
    }
    got.obstacle = obstacle.mark();
    return got;
  }

  static TXLANE_DETAIL_APART void publish(const epoch* plan, relay_board board, u32 position,
                                          u32 flags, verdict ended) {
    for (u32 i = 0; i < short_length; ++i) {
      const tagged posted = board.version(i).load();
      if (((flags >> (8 * i)) & usage::writes) == 0) continue;
      whole::store(plan->versions + plan->first_version(position) + i,
                   {.tag = plan->stamp + (posted.tag % 2), .value = posted.value});
    }
    if ((flags & barred) != 0 && !ended.lost()) ended = setback::validation;
    plan->data.statuses[plan->inputs.input_at(position)] = ended.mark();
    board.ended() = 1;
  }

  static constexpr u32 most_accesses = 4096;
  static constexpr u32 barred = 1U << 31U;

  const epoch* plan_;
  relay_board board_;
  u32 position_;
  slot slots_[short_length];
  u32 flags_ = 0;     ///< a byte for each slot, as planned
  u32 widened_ = 0;   ///< what the run has added to those, and `barred`
  bool far_ = false;  ///< it still waits for an earlier block
  bool disturbed_ = false;
  bool keeps_to_plan_ = false;
  u32 accesses_ = 0;
  word token_ = 0;  ///< the last that was admitted
  verdict ended_;
};

/// Blocks claim positions in order, so whatever one waits for is with a block that is running.
struct relay_kernel {
  using plan = epoch;
  static constexpr u32 most_block_lanes = 512;
  static constexpr u32 fewest_blocks = 1;
  static constexpr u32 shared_bytes_for_a_lane = relay_board::bytes_for_a_lane;

  template <class Program>
  static TXLANE_DETAIL_INLINE void run(const epoch& plan, const Program& program, u32 /*lane*/) {
#ifdef __CUDA_ARCH__
    serve(plan, program, {static_cast<tagged*>(block::shared_memory())});
#else
    tagged pairs[(2 * short_length) + 1];
    while (serve(plan, program, {static_cast<tagged*>(pairs)})) {
    }
#endif
  }

 private:
  /// On a deep chain a warp rests until the one this many lanes before it has ended. Then one warp
  /// polls at each of a multiprocessor's four schedulers.
  static constexpr u32 lookahead = 4 * warp::most_lanes;

  template <class Program>
  static TXLANE_DETAIL_INLINE bool serve(const epoch& plan, const Program& program,
                                         relay_board board) {
    const u32 me = block::thread();
    for (u32 i = 0; i < short_length; ++i) board.version(i).store({});
    board.ended() = 0;
    const word first =
        block::from_first(me == 0 ? fetch_add(&plan.counts->claimed, block::size()) : 0, 0);
    if (first >= plan.inputs.count) return false;
    const u32 position = static_cast<u32>(first) + me;
    const bool due = position < plan.inputs.count && plan.due[position] == plan.stamp;
    if (!due) board.ended() = 1;
    if (warp::vote(due) == 0) return true;

    const word index = plan.inputs.input_at(due ? position : 0);
    const typename Program::held_input input = Program::input_in(plan.data, index);
    relay_run current(plan, board, position, due);
    while (plan.deep && me >= lookahead && warp::vote(board.ended(me - lookahead) == 0) != 0)
      pause(200);

    if (plan.keeps_to_plan) {
      current.keep_to_plan();
      run_when_ready(plan, program, current, input, index, due, true);
    } else {
      run_when_ready(plan, program, current, input, index, due, plan.deep);
    }
    return true;
  }

  /// nvcc hoists nothing that depends on a kernel's parameters out of a loop, so `own` is a copy.
  // NOLINTBEGIN(performance-unnecessary-value-param)
  template <class Program>
  static TXLANE_DETAIL_INLINE void run_when_ready(const epoch& plan, const Program own,
                                                  relay_run& current,
                                                  const Program::input_type& input, word index,
                                                  bool due, bool deep) {
    body_outcome done{.left = false, .ending = status::committed};
    for (u32 waiting = due ? 1 : 0; warp::vote(waiting != 0) != 0;) {
      if (waiting != 0 && current.gather()) {
        if (current.disturbed()) {
          current.finish(setback::conflict);
        } else {
          done = own.call(current, input, Program::result_in(plan.data, index));
          if (!done.left) current.finish(epoch::verdict_for(done.ending));
        }
        // Publishing late would tie a warp's positions together. On a deep chain they are anyway.
        if (!deep && !done.left) current.publish();
        waiting = 0;
      } else if (!TXLANE_DETAIL_ON_GPU) {
        pause(0);
      }
    }
    if (deep && due && !done.left) current.publish();
  }
  // NOLINTEND(performance-unnecessary-value-param)
};

}  // namespace txlane::detail
