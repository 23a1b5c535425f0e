#include <txlane/platform/launch.hpp>

#include "core/statistics_writer.hpp"
#include "runtime/tasks/stretch.hpp"

namespace txlane::detail {
namespace {

constexpr u32 longest_stretch = 64;
/// In a generation's size: the host has to look first. It puts the size beyond any bound.
constexpr word halted = word{1} << 62U;

/// Zero when a stretch begins.
struct stretch_counts {
  tally rounds;
  alignas(128) shares sent;  ///< apart from the near ones
  word failure;
  alignas(128) word sizes[longest_stretch + 1];  ///< apart from the first generation's
};

/// The lists are Agile queues without turns, since their pushes and their draining never overlap:
/// one fetch-and-add claims a warp's places.
struct gather_generation {
  tried_tasks tried;
  word horizon;
  outlets to;
  stretch_counts* counts;
  round_size size;
  u32 generation;
  u32 lanes;
  word far_limit;  ///< up to which another generation's pushes are sure to fit

  TXLANE_FN void operator()(u32 lane) const {
    if (lane == 0) counts->rounds.claimed = 0;
    const u32 count = size.get();
    for (u32 task = lane; task - warp::lane() < count; task += lanes) gather(task, task < count);
  }

 private:
  TXLANE_DETAIL_INLINE void count_ending(verdict ended) const {
    tally& all = counts->rounds;
    if (ended.failed()) store(&counts->failure, static_cast<word>(ended.mark()));
    word* endings = ended.failed() ? &all.failures : &all.cancels;
    if (!ended.committed())
      warp::count_together(ended.lost() ? &all.lost[static_cast<u32>(ended.cause())] : endings);
  }

  /// The whole warp calls it.
  TXLANE_DETAIL_INLINE void gather(u32 task, bool exists) const {
    router out{.entry_words = tried.layout.entry_words, .horizon = horizon};
    if (exists) tried(task, out);
    const shares own = out.next;
    const word both = own.near | (own.far << 32U);
    const word ends = warp::sum_so_far(both);
    word* next_size = &counts->sizes[generation + 1];
    word near = 0;
    word far = 0;
    if (warp::lane() == warp::width() - 1) {
      if (static_cast<u32>(ends) != 0) near = fetch_add(next_size, static_cast<u32>(ends));
      if (ends >> 32U != 0) far = fetch_add(&counts->sent.far, ends >> 32U);
    }
    near = warp::from_lane(warp::width() - 1, near & ~halted) + static_cast<u32>(ends - both);
    far = warp::from_lane(warp::width() - 1, far) + ((ends - both) >> 32U);
    if (!exists) return;

    out.next = {.near = near, .far = far};
    if (own.oversized != 0) {
      out.next.oversized = fetch_add(&counts->sent.oversized, own.oversized);
      out.next.spill = fetch_add(&counts->sent.spill, own.spill);
    }
    out.to = &to;
    tried(task, out);
    if (own.oversized != 0 || (own.far != 0 && out.next.far > far_limit))
      fetch_or(next_size, halted);
    count_ending(tried.statuses[task]);
  }
};

}  // namespace

stretch_driver::stretch_driver(site& at, engine_state& engines, task_layout layout)
    : site_(&at),
      memory_(&engines.locking),
      order_(&engines.experience_of(at).order),
      layout_(layout) {
  if (engines.experience_of(at).batches_without_short != 0) general_every_ = 1;
}

void stretch_driver::start_round(round plan, u32 generation, word expected) {
  const site& at = *site_;
  const u32 processors = at.device->processors();
  const bool general = general_every_ != 0 && generation % general_every_ == 0;
  if (general) plan.home.sets = memory_->arena_on(at.device, at.queue);
  // Waking a CPU thread costs as much as some dozens of tasks. On a GPU single warps spread a few
  // tasks over many multiprocessors.
  const auto threads = static_cast<u32>(std::clamp<word>(expected / 128, 1, processors));
  const launch_shape shape =
      at.on_gpu() ? launch_shape{.lanes = plan.inputs.count,
                                 .block = expected < 256 * word{processors} ? 32U : 256U}
                  : launch_shape{.lanes = threads};
  plan.chunk = static_cast<u32>(std::clamp<word>(expected / threads / 8, 8, 256));
  plan.patience = round_patience(at.on_gpu());
  const kernel_table& all = *at.work->kernels;
  (general ? all.locking : all.short_locking)
      .launch(*at.device, at.queue, shape, &plan, at.work->program);
}

stretch_report stretch_driver::run(const destinations& lists, word allowed) {
  site& at = *site_;
  const word first_size = lists.near->size();
  const word roomy = std::max<word>(4 * first_size, at.on_gpu() ? 8192 : 256);
  const auto bound =
      static_cast<u32>(std::min({roomy, capacity(), first_size <= allowed ? allowed : roomy}));
  const word most_pushes = word{bound} * layout_.room;
  const word list_words = most_pushes * layout_.entry_words;

  auto* counts = counts_.at_least<stretch_counts>(at, 1);
  const std::array near{near_[0].at_least<word>(at, list_words),
                        near_[1].at_least<word>(at, list_words)};
  word* far = far_.at_least<word>(at, lists.horizon != no_horizon ? 2 * list_words : 0);
  word* oversized = lists.oversized->tail(bound);
  auto* statuses = statuses_.at_least<status>(at, bound);
  word* results = results_.at_least<word>(at, bound * layout_.result_words());

  at.device->zero(counts, sizeof *counts, at.queue);
  round plan{.home = at.home, .data = at.data, .counts = &counts->rounds, .shared = at.shared};
  plan.data.statuses = statuses;
  plan.data.results = results;
  for (u32 generation = 0; generation < length_; ++generation) {
    const word* entries = generation == 0 ? lists.near->entry(0) : near.at(generation % 2);
    plan.data.inputs = entries;
    plan.inputs.count = generation == 0 ? static_cast<u32>(first_size) : bound;
    plan.size_on_device = generation == 0 ? nullptr : &counts->sizes[generation];
    // A prime step goes round any count.
    plan.inputs.step = order_->spreads() ? 2'654'435'761U : 0;
    plan.inputs.circle = plan.inputs.count;
    // A CPU has already run the earlier ones.
    const word expected = at.on_gpu() ? first_size : plan.size().get();
    if (expected == 0) break;
    start_round(plan, generation, expected);
    const u32 lanes =
        at.on_gpu() ? (plan.inputs.count + 127) / 128 * 128
                    : std::min(1 + static_cast<u32>(expected / 4096), at.device->processors());
    launch(*at.device, at.queue, lanes,
           gather_generation{.tried = {layout_, entries, statuses, results},
                             .horizon = lists.horizon,
                             .to = {near.at((generation + 1) % 2), far, oversized},
                             .counts = counts,
                             .size = plan.size(),
                             .generation = generation,
                             .lanes = lanes,
                             .far_limit = most_pushes});
    plan.data.first_ticket += bound;
  }
  at.data.first_ticket = plan.data.first_ticket;
  stretch_counts found{};
  at.device->copy(&found, counts, sizeof found, at.queue);

  const std::span sizes(found.sizes);
  stretch_report made{.generations = 1, .attempts = first_size, .sent = found.sent};
  while (made.generations < length_ && sizes[made.generations] != 0 &&
         sizes[made.generations] <= bound)
    made.attempts += sizes[made.generations++];
  lists.near->clear();
  lists.near->append(near.at(made.generations % 2), sizes[made.generations] & ~halted);
  lists.far->append(far, found.sent.far);
  lists.oversized->note_appended(found.sent.oversized);

  made.unfinished = any_cause.in(found.rounds);
  made.losses = (~causes{setback::escalation, setback::starved}).in(found.rounds);
  made.failure = static_cast<status>(found.failure);
  statistics_writer::add(at.stats, found.rounds);
  at.stats.engines.locking += made.attempts - made.unfinished;
  at.stats.lanes.local += made.attempts - made.unfinished;
  at.conflicts.add(found.rounds);
  if (found.rounds.cramped != 0) {
    at.device->wait(at.queue);
    at.arrays->make_room(found.rounds.cramped);
  }
  order_->observe({.lanes = bound, .attempts = made.attempts, .losses = made.losses});
  prepare_next(made, causes{setback::escalation}.in(found.rounds));
  return made;
}

void stretch_driver::prepare_next(const stretch_report& made, word escalations) {
  // A few tasks that outgrow the short kernel wait for a general round. Where many do, the short
  // kernel is only tried now and then.
  constexpr u32 stretches_between_trials = 64;
  if (8 * escalations > made.attempts) general_every_ = 1;
  else if (general_every_ != 1) general_every_ = escalations != 0 ? 4 : 0;
  else if (++stretches_ % stretches_between_trials == 0) general_every_ = 2;
  // A CPU gains nothing by a long stretch, and its window narrows only between two.
  const word longest = site_->on_gpu() ? longest_stretch : 8;
  // Tasks that defeat each other may do so in every round, until the host steps in.
  const bool lossy = 2 * made.losses > made.attempts;
  const word more = made.generations == length_ ? made.generations : 1 + (made.generations / 4);
  length_ = static_cast<u32>(std::min(longest, lossy ? 4 : made.generations + more));
}

}  // namespace txlane::detail
