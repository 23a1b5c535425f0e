#include "queue/recorder.hpp"

namespace txlane::test {
namespace {

using answer = queue_call::answer;
using detail::side;
using detail::u32;
using detail::word;

struct script {
  queue_scenario chosen;
  detail::queue_view view;
  word* clock;
  queue_call* calls;

  TXLANE_FN word now() const {
    detail::fence_seq_cst();  // These keep the queue's accesses on their side of the clock's.
    const word time = detail::warp::fetch_add_together(clock, 1);
    detail::fence_seq_cst();
    return time + 1;
  }

  TXLANE_FN u32 number(u32 lane, u32 step) const { return (lane * chosen.steps) + step; }

  /// One call in four, then two, then three, then two.
  TXLANE_FN bool pops(u32 lane, u32 step) const {
    const u32 phase = (step / 16) % 4;
    return detail::scramble(number(lane, step)) % 4 < (phase == 3 ? 2 : phase + 1);
  }

  TXLANE_FN void note(u32 index, bool popping, bool done, u32 value, word began, word ended) const {
    const answer failure = popping ? answer::empty : answer::full;
    const answer success = popping ? answer::popped : answer::pushed;
    calls[index] = {.is = done ? success : failure, .value = value, .began = began, .ended = ended};
  }
};

struct play_lane {
  static constexpr u32 most_block_lanes = 256;
  script s;

  TXLANE_FN void operator()(u32 lane) const {
    const u32 variant = s.chosen.how == queue_driver::every_variant
                            ? (lane / s.chosen.block_lanes) % 4
                            : static_cast<u32>(s.chosen.how);
    if (variant == 0) play<queue_variant::warp>(lane);
    else if (variant == 1) play<queue_variant::block>(lane);
    else if (variant == 2) play<queue_variant::hybrid>(lane);
    else play<queue_variant::dynamic>(lane);
  }

  template <queue_variant Variant>
  TXLANE_FN void play(u32 lane) const {
    const queue_ref<u32, Variant> items(s.view);
    for (u32 step = 0; step < s.chosen.steps; ++step) {
      const u32 index = s.number(lane, step);
      // In some steps nearly all of a block does the same, so that the few are split off.
      const bool odd_one = detail::scramble(~index) % 64 == 0;
      const bool popping =
          step % 8 == 7 ? s.pops(lane / s.chosen.block_lanes, step) != odd_one : s.pops(lane, step);
      u32 value = index;
      const word began = s.now();
      bool done = false;
      if constexpr (Variant == queue_variant::warp) {
        done = popping ? pop(items, value) : push(items, value);
      } else {
        done = items.try_push(value, !popping);
        done = items.try_pop(value, popping) || done;
      }
      s.note(index, popping, done, value, began, s.now());
    }
  }

  TXLANE_FN bool strikes(queue_fault fault, u32 index) const {
    return s.chosen.fault == fault && index % 97 == 0;
  }

  TXLANE_FN bool push(queue_ref<u32> items, u32 value) const {
    if (strikes(queue_fault::say_full, value)) return false;
    if (strikes(queue_fault::lose, value)) return true;
    if (!items.try_push(value)) return false;
    if (strikes(queue_fault::repeat, value)) items.try_push(value);
    return true;
  }

  TXLANE_FN bool pop(queue_ref<u32> items, u32& value) const {
    if (strikes(queue_fault::say_empty, value)) return false;
    u32 oldest = 0;
    if (strikes(queue_fault::reorder, value) && items.try_pop(oldest)) items.try_push(oldest);
    return items.try_pop(value);
  }
};

/// The lanes run one after another: the first claims, and the rest are told the same answers.
template <side Side>
std::vector<bool> call_as_group(const detail::queue_view& view, std::vector<u32>& values) {
  const auto members = static_cast<u32>(values.size());
  const detail::outlook seen = view.office.look_out<Side>();
  std::vector<word> answers;
  std::vector<bool> done;
  for (u32 rank = 0; rank < members; ++rank) {
    const detail::ticket mine =
        detail::claim_together<Side>(view.office, seen, members, rank, [&](auto claim, u32 turn) {
          if (rank == 0) answers.push_back(claim());
          return answers[turn];
        });
    done.push_back(mine.is == detail::ticket::kind::valid);
    if (Side == side::pop) {
      view.redeem(mine, sizeof(u32),
                  [&](std::size_t, word v) { values[rank] = static_cast<u32>(v); });
    } else if (done.back()) {
      view.items.put(mine.number, sizeof(u32), [&](std::size_t) { return values[rank]; });
    }
  }
  return done;
}

std::vector<bool> call_with_range(detail::queue_storage& storage, bool popping,
                                  std::vector<u32>& values) {
  std::vector<bool> done(popping ? storage.drain(values.data(), values.size(), {})
                                 : storage.fill(values.data(), values.size(), {}),
                         true);
  done.resize(values.size());
  return done;
}

void play_batches(const script& s, detail::queue_storage& storage, u32 lane) {
  std::vector<u32> values;
  for (u32 step = 0; step < s.chosen.steps; step += static_cast<u32>(values.size())) {
    const u32 first = s.number(lane, step);
    values.resize(std::min(1 + (detail::scramble(~first) % 3), s.chosen.steps - step));
    for (u32 i = 0; i < values.size(); ++i) values[i] = first + i;
    const bool popping = s.pops(lane, step);
    const word began = s.now();
    std::vector<bool> done;
    if (s.chosen.how == queue_driver::cpu_ranges) done = call_with_range(storage, popping, values);
    else if (popping) done = call_as_group<side::pop>(s.view, values);
    else done = call_as_group<side::push>(s.view, values);
    const word ended = s.now();
    for (u32 i = 0; i < values.size(); ++i)
      s.note(first + i, popping, done[i], values[i], began, ended);
  }
}

}  // namespace

queue_history record_queue(const app::plain_device& on, const queue_scenario& chosen) {
  detail::queue_storage storage(on.backend(), chosen.capacity, sizeof(u32), {}, ~0U - 500);
  const u32 lanes = chosen.blocks * chosen.block_lanes;
  const app::device_vector<word> clock(on, 1);
  const app::device_vector<queue_call> calls(on, std::size_t{lanes} * chosen.steps);
  const script s{
      .chosen = chosen, .view = storage.view(), .clock = clock.data(), .calls = calls.data()};
  if (chosen.how >= queue_driver::cpu_groups)
    on.backend()->run_threads(lanes, [&](u32 lane) { play_batches(s, storage, lane); });
  else detail::launch(*on.backend(), on.queue(), lanes, play_lane{s}, chosen.block_lanes);

  queue_history history{.capacity = chosen.capacity, .calls = calls.to_vector()};
  std::vector<u32> left(chosen.capacity);
  left.resize(storage.drain(left.data(), left.size(), {}));
  word time = clock.to_vector().front();
  for (const u32 value : left) {
    history.calls.push_back(
        {.is = answer::popped, .value = value, .began = time + 1, .ended = time + 2});
    time += 2;
  }
  return history;
}

}  // namespace txlane::test
