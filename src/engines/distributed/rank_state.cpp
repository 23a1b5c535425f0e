#include "engines/distributed/rank_state.hpp"

#include <algorithm>
#include <utility>

namespace txlane::detail {
namespace {

bool is_maximum(counter which) {
  return which == counter::widest || which == counter::blamed || which == counter::cramped;
}
constexpr auto refreshes = static_cast<size_t>(mail::refresh);

/// A transaction that visits two ranks is under way for four steps, and longer on a slow link.
constexpr word steps_under_way = 8;

}  // namespace

void step_report::add(const step_report& other) {
  for (size_t i = 0; i < counters; ++i)
    counts.at(i) = is_maximum(static_cast<counter>(i)) ? std::max(counts.at(i), other.counts.at(i))
                                                       : counts.at(i) + other.counts.at(i);
  waiting += other.waiting;
  unswept += other.unswept;
  retries += other.retries;
  unsettled += other.unsettled;
  interrupted += other.interrupted;
  nearness = std::max(nearness, other.nearness);
}

rank_state::rank_state(u32 local, u32 rank, const grouping& cluster)
    : local_(local),
      rank_(rank),
      cluster_(cluster),
      acknowledged_(cluster.ranks),
      to_acknowledge_(cluster.ranks) {}

void rank_state::begin_batch(extent inputs) {
  inputs_ = inputs;
  fresh_ = {};
  retries_ = 0;
}

void rank_state::begin_slice(slice some) {
  fresh_ = split{.size = inputs_.count, .ranks = some.of}.of(some.number);
  fresh_.first += inputs_.first;
}

void rank_state::add(work_by_phase& work, phase when, segment some) const {
  some.local = local_;
  if (some.count != 0) work.at(static_cast<size_t>(when)).push_back(some);
}

void rank_state::take(const parcel& arrived, const step& plan, work_by_phase& work) {
  acknowledged_[arrived.from] += arrived.acknowledgements;
  if (!arrived.messages[refreshes].empty()) ++to_acknowledge_[arrived.from];
  for (u32 row = 0; row < mail_kinds; ++row) {
    const std::span<const word> messages = arrived.messages.at(row);
    if (messages.empty()) continue;
    const segment some{.count = static_cast<u32>(messages.size() / plan.rows[row].words),
                       .what = static_cast<job>(row),
                       .from = arrived.from,
                       .messages = messages.data()};
    const auto kind = static_cast<mail>(row);
    if (kind == mail::forward || kind == mail::kept) adopt(some, plan, work);
    else add(work, kind == mail::ask ? phase::serving : phase::receiving, some);
  }
}

void rank_state::adopt(segment forwards, const step& plan, work_by_phase& work) {
  const u32 room = listed_ + (plan.shape.slots - used_slots_) - adopted_;
  segment refused = forwards;
  forwards.count = std::min(forwards.count, room);
  forwards.first = adopted_;
  forwards.listed = listed_;
  forwards.unused = used_slots_;
  adopted_ += forwards.count;
  add(work, phase::receiving, forwards);

  refused.what = static_cast<mail>(forwards.what) == mail::kept ? job::keep_again : job::refuse;
  refused.count -= forwards.count;
  refused.messages += word{forwards.count} * plan.rows[static_cast<u32>(mail::forward)].words;
  add(work, phase::receiving, refused);
}

void rank_state::plan_step(const orders& told, const step& plan, std::span<const part> parts,
                           work_by_phase& work) {
  const u32 group = plan.shape.group;
  used_slots_ += (adopted_ - std::min(adopted_, listed_) + group - 1) / group * group;
  adopted_ = 0;
  settle(plan, plan.eager || std::ranges::any_of(parts, &part::eager), work);
  sweep(told, plan, parts, work);

  if (!plan.solo) {
    const word most_under_way = std::min<word>(steps_under_way * told.pace, plan.shape.slots);
    const offer inputs = next_inputs(
        std::min<word>(told.pace, most_under_way - std::min(most_under_way, under_way_)));
    note_started(inputs.retries + inputs.fresh);
    add(work, phase::running, {.count = used_slots_, .what = job::resume});
    add(work, phase::running,
        {.count = inputs.retries + inputs.fresh, .what = job::admit, .inputs = inputs});
  } else if (told.turn == rank_) {
    if (told.chain != 0) {
      chain_left_ = told.chain;
      used_slots_ = 1;
    }
    add(work, phase::running,
        {.count = used_slots_,
         .what = told.chain != 0 ? job::begin_chain : job::resume_chain,
         .inputs = next_inputs(chain_left_)});
  }
  add(work, phase::sending, {.count = used_slots_, .what = job::send});
}

offer rank_state::next_inputs(word most) const {
  const word retries = std::min(most, retries_);
  return {.first_fresh = fresh_.first,
          .retries = static_cast<u32>(retries),
          .fresh = static_cast<u32>(std::min(most - retries, fresh_.count))};
}

void rank_state::note_started(u32 count) {
  const offer started = next_inputs(count);
  retries_ -= started.retries;
  fresh_ = {.first = fresh_.first + started.fresh, .count = fresh_.count - started.fresh};
  under_way_ += count;
}

/// Parcels keep their order, so a holder's nth acknowledgement is of the nth refresh.
void rank_state::settle(const step& plan, bool any_eager, work_by_phase& work) {
  settling_.clear();
  const extent group = cluster_.group_of(rank_);
  auto by_all = static_cast<u32>(unacknowledged_.size());
  for (word holder = group.first; holder < group.end(); ++holder) {
    if (holder != rank_) by_all = std::min(by_all, acknowledged_[holder]);
  }
  for (word holder = group.first; holder < group.end(); ++holder) {
    if (holder != rank_) acknowledged_[holder] -= by_all;
  }
  for (; by_all != 0; --by_all, unacknowledged_.pop_front()) {
    const std::span<const word> sent = settling_.emplace_back(unacknowledged_.front()).messages;
    segment some{.count = static_cast<u32>(sent.size() / plan.rows[refreshes].words),
                 .what = job::settle,
                 .messages = sent.data()};
    add(work, phase::receiving, some);
    some.what = job::resend;
    if (any_eager) add(work, phase::serving, some);
  }
}

void rank_state::sweep(const orders& told, const step& plan, std::span<const part> parts,
                       work_by_phase& work) {
  word budget = cluster_.group_of(rank_).count > 1 ? told.sweep : 0;
  swept_ = budget == 0;
  while (budget != 0 && object_key::array(sweep_key_) < parts.size()) {
    const word array = object_key::array(sweep_key_);
    const part& of = parts[array];
    const word first = std::clamp(object_key::index(sweep_key_), of.own.first, of.own.end());
    const bool fits = of.words < plan.rows[refreshes].words;
    const word count = fits && !of.suspended ? std::min(budget, of.own.end() - first) : 0;
    add(work, phase::serving,
        {.count = static_cast<u32>(count),
         .what = job::sweep,
         .first = object_key::of(array, first)});
    budget -= count;
    sweep_key_ = budget == 0 ? object_key::of(array, first + count) : object_key::of(array + 1, 0);
  }
  if (budget == 0) return;
  swept_ = true;
  if (!told.sweep_once) restart_sweep();
}

void rank_state::post(const step& plan, const u32* tails, const parcel& blank,
                      std::vector<parcel>& parcels) {
  const auto contents = [&](mail kind, u32 to) {
    const size_t count = tails[plan.outbox_number(local_, kind, to)];
    if (count == 0) return std::span<const word>();
    const outbox box = plan.outbox_of(local_, kind, to);
    return std::span<const word>(box.slots, std::min<size_t>(count, box.capacity) * box.words);
  };
  const std::span<const word> changes = contents(mail::refresh, 0);
  if (!changes.empty()) unacknowledged_.push_back({.messages = changes, .keep = blank.keeps[1]});

  const extent group = cluster_.group_of(rank_);
  for (u32 to = 0; to < cluster_.ranks; ++to) {
    parcel next{.from = rank_,
                .to = to,
                .messages = {},
                .acknowledgements = std::exchange(to_acknowledge_[to], 0),
                .memory = blank.memory,
                .keeps = {}};
    for (u32 row = 0; row < addressed_kinds; ++row)
      next.messages.at(row) = contents(static_cast<mail>(row), to);
    if (to == rank_) next.messages[static_cast<size_t>(mail::kept)] = contents(mail::kept, 0);
    else if (group.has(to)) next.messages[refreshes] = changes;
    if (next.bytes() == 0) continue;
    next.keeps = blank.keeps;
    parcels.push_back(std::move(next));
  }
}

step_report rank_state::report(const orders& told, const step& plan, const u32* counts) {
  step_report mine;
  std::copy_n(counts, counters, mine.counts.begin());
  const auto chained = static_cast<u32>(mine[counter::chained]);
  note_started(chained);
  chain_left_ -= chained;
  under_way_ -= mine.finished() + mine[counter::returned] + mine[counter::skipped];
  retries_ += mine[counter::returned];

  listed_ = static_cast<u32>(mine[counter::free_groups]) * plan.shape.group;
  if (listed_ == used_slots_) listed_ = used_slots_ = 0;

  mine.retries = retries_;
  mine.waiting = retries_ + fresh_.count;
  if (mine.waiting != 0)
    mine.nearness = cluster_.ranks - ((rank_ + cluster_.ranks - 1 - told.turn) % cluster_.ranks);
  mine.unswept = told.sweep_once && !swept_ ? 1 : 0;
  mine.unsettled = under_way_ + used_slots_ + unacknowledged_.size();
  mine.interrupted = told.interrupted ? 1 : 0;
  return mine;
}

}  // namespace txlane::detail
