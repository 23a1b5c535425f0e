#include <txlane/platform/launch.hpp>

#include "engines/planned/primitives.hpp"
#include "runtime/tasks/mover.hpp"

namespace txlane::detail {
namespace {

struct enter_seed {
  task_layout layout;
  const char* seeds;
  size_t size;
  word* entries;

  TXLANE_FN void operator()(size_t i) const {
    word* entry = entries + (i * layout.entry_words);
    *entry = key_of_zero;
    for (size_t done = 0; done < size; done += sizeof(word))
      entry[layout.header_words + (done / sizeof(word))] =
          load_up_to_word(seeds + (i * size) + done, size - done);
  }
};

struct count_shares {
  tried_tasks from;
  router counter;

  TXLANE_FN shares operator()(u32 task) const {
    router out = counter;
    from(task, out);
    return out.next;
  }
};

struct write_shares {
  tried_tasks from;
  router counter;
  outlets to;
  const shares* ends;

  TXLANE_FN void operator()(size_t task) const {
    router out = counter;
    out.to = &to;
    if (task != 0) out.next = ends[task - 1];
    from(task, out);
  }
};

struct count_near {
  const word* entries;
  u32 entry_words;
  word horizon;

  TXLANE_FN u32 operator()(u32 task) const {
    return entries[word{task} * entry_words] <= horizon ? 1 : 0;
  }
};

/// A lane for each word.
struct divide_entries {
  count_near is_near;
  const u32* near_ends;
  outlets to;

  TXLANE_FN void operator()(size_t i) const {
    const u32 words = is_near.entry_words;
    const u32 task = static_cast<u32>(i) / words;
    const u32 end = near_ends[task];
    word* entry = is_near(task) != 0 ? to.near + (word{end - 1} * words)
                                     : to.far + (word{task - end} * words);
    entry[static_cast<u32>(i) % words] = is_near.entries[i];
  }
};

struct sample_key {
  const word* entries;
  word count;
  u32 entry_words;
  u32 first_draw;
  word* keys;

  TXLANE_FN void operator()(size_t i) const {
    const word draw = word{scramble(first_draw + static_cast<u32>(i))} << 32U;
    keys[i] = entries[high_product(draw, count) * entry_words];
  }
};

}  // namespace

void task_mover::add_seeds(const batch& seeds, pile& to) {
  const site& at = *site_;
  if (seeds.count == 0) return;
  buffer copy;
  const void* bare = inputs_within_reach(at.device, at.queue, seeds, copy);
  for_each_index(
      *at.device, at.queue, seeds.count,
      enter_seed{layout_, static_cast<const char*>(bare), seeds.input_size, to.tail(seeds.count)});
  to.note_appended(seeds.count);
}

shares task_mover::gather(const tried_tasks& from, u32 count, const destinations& to) {
  const site& at = *site_;
  shares all;
  if (count == 0) return all;
  const router counter{.entry_words = layout_.entry_words, .horizon = to.horizon};
  auto* ends = ends_.at_least<shares>(at, count);
  start_scan(at, count_shares{from, counter}, add_up{}, ends, count, temporary_);
  at.device->copy(&all, ends + (count - 1), sizeof all, at.queue);

  const outlets tails{
      .near = to.near->tail(all.near),
      .far = to.far->tail(all.far),
      .oversized = all.oversized != 0 ? to.oversized->tail(all.oversized) : nullptr};
  start_light_work(*at.device, at.queue, count, write_shares{from, counter, tails, ends});
  at.device->wait(at.queue);
  to.near->note_appended(all.near);
  to.far->note_appended(all.far);
  if (all.oversized != 0) to.oversized->note_appended(all.oversized);
  return all;
}

void task_mover::split(const pile& from, const destinations& to) {
  const site& at = *site_;
  const word most = std::max(1U, (1U << 24U) / layout_.entry_words);
  for (word first = 0; first < from.size(); first += most) {
    const auto count = static_cast<u32>(std::min(most, from.size() - first));
    const count_near is_near{from.entry(first), layout_.entry_words, to.horizon};
    u32* ends = ends_.at_least<u32>(at, count);
    start_scan(at, is_near, add_up{}, ends, count, temporary_);
    u32 near = 0;
    at.device->copy(&near, ends + (count - 1), sizeof near, at.queue);
    const outlets tails{.near = to.near->tail(near), .far = to.far->tail(count - near)};
    start_light_work(*at.device, at.queue, count * layout_.entry_words,
                     divide_entries{is_near, ends, tails});
    at.device->wait(at.queue);
    to.near->note_appended(near);
    to.far->note_appended(count - near);
  }
}

std::vector<word> task_mover::sample(const pile& from) {
  const site& at = *site_;
  constexpr u32 count = 64;
  word* on_device = temporary_.at_least<word>(at, count);
  start_light_work(
      *at.device, at.queue, count,
      sample_key{from.entry(0), from.size(), layout_.entry_words, samples_taken_, on_device});
  samples_taken_ += count;
  std::vector<word> keys(count);
  at.device->copy(keys.data(), on_device, count * sizeof(word), at.queue);
  std::ranges::sort(keys);
  return keys;
}

}  // namespace txlane::detail
