// The kernel of a round. On a GPU each position has a thread of its own, in an ordinary grid.
#pragma once

#include <txlane/engines/locking/read_at_rest.hpp>
#include <txlane/engines/locking/short_attempt.hpp>
#include <txlane/engines/locking/tries.hpp>

namespace txlane::detail {

template <class Attempt>
struct round_kernel {
  using plan = round;
  static constexpr u32 most_block_lanes = 256;
  static constexpr u32 fewest_blocks = 0;
  static constexpr u32 shared_bytes_for_a_lane =
      Attempt::kind == attempt_kind::locking ? block::own_room<Attempt>::shared_bytes : 0;
  static_assert(most_block_lanes * shared_bytes_for_a_lane <= 64U << 10U, "the most on sm_75");

  template <class Program>
  static TXLANE_DETAIL_INLINE void run(const round& plan, const Program& program, u32 lane) {
    const u32 count = plan.size().get();
    const u32 group = general ? tries::group_for(plan, count) : 0;
    if (TXLANE_DETAIL_ON_GPU && group != 0) lane = tries::position_of(plan, lane, group);
    if (TXLANE_DETAIL_ON_GPU && (group != 0 || plan.size_on_device != nullptr) && lane >= count)
      return;
    const bool claims = !TXLANE_DETAIL_ON_GPU && !plan.serial;
    u32 end = plan.serial ? count : lane + static_cast<u32>(!claims);
    for (u32 position = lane;; ++position) {
      if (position == end) {
        if (!claims) return;
        position =
            static_cast<u32>(smaller<word>(fetch_add(&plan.counts->claimed, plan.chunk), count));
        end = smaller(position + plan.chunk, count);
        if (position == end) return;
      }
      if (plan.serial) plan.counts->claimed = position + 1;
      const word index = plan.input_at(position, count);
      // Until the container has grown most would lose, and on a CPU a loss is dear.
      if (claims && load_cached(&plan.counts->cramped) != 0) plan.record(index, setback::starved);
      else serve(plan, program, position, index, group);
      if (plan.serial && verdict(plan.data.statuses[index]).lost()) return;
    }
  }

 private:
  static constexpr bool general = Attempt::kind == attempt_kind::locking;

  template <class Program>
  static TXLANE_DETAIL_INLINE void serve(const round& plan, const Program& program, u32 position,
                                         word index, [[maybe_unused]] u32 group) {
    if constexpr (general) {
      tries all(plan, position, index, group);
      TXLANE_DETAIL_NO_UNROLL
      while (all.next()) {
        if (all.due()) attempt_once(plan, program, all.position(), all.input(), all.so_far());
      }
    } else {
      attempt_once(plan, program, position, index, {});
    }
  }

  template <class Program>
  static TXLANE_DETAIL_INLINE void attempt_once(const round& plan, const Program& program,
                                                u32 position, word index,
                                                [[maybe_unused]] standing so_far) {
    constexpr bool reads_only = Attempt::kind == attempt_kind::read_at_rest;
    const typename Program::held_input input = Program::input_in(plan.data, index);
    const bool updating = Attempt::kind == attempt_kind::short_locking || program.updates(input);
    if (reads_only && updating) return plan.record(index, setback::update);
    if constexpr (general) {
      block::own_room<attempt> room;
      access_set::near_room near;
      call(plan, program, *new (room.get()) attempt(plan, position, index, updating, so_far, near),
           input, index);
    } else {
      Attempt current(plan, position, index, updating);
      call(plan, program, current, input, index);
    }
  }

  template <class Program>
  static TXLANE_DETAIL_INLINE void call(const round& plan, const Program& program, Attempt& current,
                                        const Program::input_type& input, word index) {
    const body_outcome done = program.call(current, input, Program::result_in(plan.data, index));
    if (!done.left) current.finish(done.ending);
  }
};

}  // namespace txlane::detail
