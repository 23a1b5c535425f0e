// Lets a warp or a block claim all its threads' tickets with one atomic.
//
// Invariant: a group finishes claiming before any member touches a slot, and claiming never waits
// for a slot. So a thread that waits for a slot's turn waits for one that will get there.
#pragma once

#include <txlane/platform/block.hpp>
#include <txlane/queue/tickets.hpp>

namespace txlane::detail {

struct ticket {
  enum class kind : unsigned char { none, valid, voided };

  u32 number = 0;
  kind is = kind::none;
};

/// The ticket of the member at `rank` among `members`. `share(claim, turn)` has the group's leader
/// call `claim()`, and gives everyone the answer.
template <side Side, class Share>
TXLANE_DETAIL_INLINE ticket claim_together(const ticket_office& office, outlook seen, u32 members,
                                           u32 rank, Share share) {
  ticket mine;
  for (u32 served = 0, turn = 0; served < members; ++turn) {
    const grant got = grant::unpack(
        share([&] { return office.claim<Side>(members - served, seen).pack(); }, turn));
    const u32 place = rank - served;
    if (place < got.count + got.voids) {
      mine = {.number = got.first + place,
              .is = place < got.count ? ticket::kind::valid : ticket::kind::voided};
    }
    served = got.refused ? members : served + got.count;
  }
  return mine;
}

/// For `lanes` of a warp, which all call it.
template <side Side>
TXLANE_DETAIL_INLINE ticket claim_as_lanes(const ticket_office& office, warp::mask lanes) {
  const u32 rank = warp::rank_in(lanes);
  const outlook seen = rank == 0 ? office.look_out<Side>() : outlook{};
  return claim_together<Side>(office, seen, warp::count(lanes), rank,
                              [&](auto claim, u32 /*turn*/) {
                                // The claim then lies within every member's call, in the memory
                                // model's order too.
                                warp::sync(lanes);
                                const word answer = rank == 0 ? claim() : 0;
                                warp::sync(lanes);
                                return warp::from_first(lanes, answer);
                              });
}

/// For whichever lanes happen to be here for the same side of the same queue.
template <side Side>
TXLANE_DETAIL_INLINE ticket claim_as_warp(const ticket_office& office, bool active) {
  warp::invite_stragglers();
  return active ? claim_as_lanes<Side>(office, warp::here_with(office.wary_flag<Side>()))
                : ticket{};
}

/// So few cost little more by warp, and the rest of the block then need not wait for the claim.
inline constexpr u32 few_threads = 4;

/// For a whole block, with thread 0 as its master. If `MaySplit`, few active threads claim by warp.
template <side Side, bool MaySplit>
TXLANE_DETAIL_INLINE ticket claim_as_block(const ticket_office& office, bool active) {
  // Of a large launch's blocks, about one in three is between its look and its claim.
  const u32 rivals = larger(1U, smaller(block::grid_size() / 3, 256U));
  const bool master = block::thread() == 0;
  const outlook seen = master ? office.look_out<Side>(rivals) : outlook{};
  const block::poll poll(active);
  if (poll.total() == 0) return {};
  if (MaySplit && poll.total() <= few_threads)
    return active ? claim_as_lanes<Side>(office, poll.in_warp()) : ticket{};
  const ticket mine = claim_together<Side>(
      office, seen, poll.total(), poll.rank(),
      [&](auto claim, u32 turn) { return block::from_first(master ? claim() : 0, turn); });
  return active ? mine : ticket{};
}

}  // namespace txlane::detail
