#include <txlane/platform/launch.hpp>

#include "core/site.hpp"

namespace txlane::detail {
namespace {

/// A warp looks at consecutive positions, and adds to each counter once.
struct census {
  static constexpr u32 most_steps = 63;

  selection inputs;
  const status* statuses;
  tally* counts;
  causes wanted;
  ring_tail to;
  const word* size;
  u32 steps;
  u32 lanes;

  TXLANE_FN void operator()(u32 lane) const {
    const word count = size != nullptr ? *size : inputs.count;
    const u32 span = steps * warp::width();
    for (word first = word{lane / warp::width()} * span; first < count;
         first += word{lanes} * steps)
      survey(static_cast<u32>(first) + warp::lane(), static_cast<u32>(count));
  }

 private:
  static constexpr u32 kinds = setbacks + 2;

  TXLANE_FN void survey(u32 first, u32 count) const {
    word sums = 0;  // six bits for each setback, then for cancels, and for failures
    u32 elsewhere = 0;
    word chosen = 0;
    word first_lost = 0;
    for (u32 step = steps; step-- != 0;) {
      const u32 position = first + (step * warp::width());
      const verdict ended = position < count ? statuses[inputs.input_at(position)] : status{};
      elsewhere += ended.is_elsewhere() ? 1 : 0;
      if (ended.committed() || ended.is_elsewhere()) continue;
      const u32 ending = setbacks + (ended.failed() ? 1 : 0);
      sums += word{1} << (6 * (ended.lost() ? static_cast<u32>(ended.cause()) : ending));
      if (!ended.lost()) continue;
      first_lost = ~((word{position} << 3U) | static_cast<word>(ended.cause()));
      if (wanted.has(ended.cause())) chosen |= word{1} << step;
    }
    if (warp::vote(elsewhere != 0) != 0) warp::add_together(&counts->elsewhere, elsewhere);
    if (warp::vote(sums != 0) == 0) return;
    add_up(sums);
    first_lost = warp::largest(first_lost);
    if (warp::lane() == 0) raise_to(&counts->first_lost, first_lost);
    if (warp::vote(chosen != 0) != 0) append(first, chosen);
  }

  TXLANE_FN void add_up(word sums) const {
    for (u32 kind = 0; kind < kinds; ++kind) {
      const auto some = static_cast<u32>(sums >> (6 * kind)) & 63U;
      word* ends = kind == setbacks ? &counts->cancels : &counts->failures;
      if (warp::vote(some != 0) != 0)
        warp::add_together(kind < setbacks ? &counts->lost[kind] : ends, some);
    }
  }

  TXLANE_FN void append(u32 first, word chosen) const {
    u32 total = 0;
    for (u32 step = 0; step < steps; ++step)
      total += warp::count(warp::vote(((chosen >> step) & 1U) != 0));
    u32 next = to.next + static_cast<u32>(warp::from_first(
                             ~0U, warp::lane() == 0 ? fetch_add(to.appended, total) : 0));
    for (u32 step = 0; step < steps; ++step) {
      const bool mine = ((chosen >> step) & 1U) != 0;
      const warp::mask all = warp::vote(mine);
      if (mine)
        to.items[(next + warp::rank_in(all)) & to.mask] =
            inputs.item_at(first + (step * warp::width()));
      next += warp::count(all);
    }
  }
};

struct lose_position {
  selection inputs;
  status* statuses;
  u32 first;

  TXLANE_FN void operator()(size_t i) const {
    status& ending = statuses[inputs.input_at(first + static_cast<u32>(i))];
    if (!verdict(ending).lost()) ending = verdict(setback::validation).mark();
  }
};

struct watch_gate {
  gate* users;
  word patience;
  TXLANE_FN void operator()(u32 /*lane*/) const { users->watch(patience); }
};

}  // namespace

void site::start_census(const selection& inputs, tally* counts, causes wanted, ring_tail to,
                        const word* size) const {
  if (to.appended == nullptr) to.appended = &counts->gathered;
  // Few enough warps that their atomics do not queue.
  const u32 steps =
      on_gpu() ? std::clamp(inputs.count / (device->processors() * 256), 1U, census::most_steps)
               : census::most_steps;
  const u32 span = steps * warp::most_lanes;
  const u32 lanes = on_gpu() ? (inputs.count + span - 1) / span * warp::most_lanes
                             : std::min(1 + (inputs.count >> 16U), device->processors());
  if (lanes != 0)
    launch(*device, queue, lanes,
           census{inputs, data.statuses, counts, wanted, to, size, steps, lanes});
}

void site::move(const selection& inputs, tally* counts, const tally& found, causes wanted,
                worklist& to) const {
  if (wanted.in(found) == 0) return;
  const ring_tail tail = to.tail(device, queue);
  device->zero(&counts->gathered, sizeof(word), queue);
  start_census(inputs, counts, wanted, tail);
  to.note_appended(wanted.in(found));
}

void site::start_losing(const selection& inputs, u32 first) const {
  start_light_work(*device, queue, inputs.count - first,
                   lose_position{inputs, data.statuses, first});
}

void site::watch_users(word patience) const {
  if (shared) launch(*device, queue, 1, watch_gate{&home.shared->users, patience});
}

}  // namespace txlane::detail
