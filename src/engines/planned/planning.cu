#include <algorithm>
#include <bit>

#include <txlane/platform/launch.hpp>

#include "engines/planned/planning.hpp"
#include "engines/planned/primitives.hpp"
#include "engines/planned/sums.hpp"

namespace txlane::detail {
namespace {

struct count_entries {
  epoch plan;
  u32* starts;
  u32 count;
  bool settled;

  TXLANE_FN void operator()(size_t i) const {
    const auto position = static_cast<u32>(i);
    starts[position + 1] = settled && plan.has_lost(position) ? 0 : plan.lengths[position];
    if (position == 0) starts[0] = 0;
  }
};

/// A lane looks at many entries, and its warp reports once.
struct list_entries {
  epoch plan;
  const u32* starts;
  word* objects;
  u32* items;
  u32 count;
  u32 lanes;

  TXLANE_FN void operator()(u32 lane) const {
    word ones = 0;
    word zeros = 0;
    word uses = 0;
    word end_of_words = 0;
    const u32 step = TXLANE_DETAIL_ON_GPU ? lanes : 1;
    const u32 all = count << plan.entry_shift;
    const u32 share = TXLANE_DETAIL_ON_GPU ? 1 : (all + lanes - 1) / lanes;
    const u32 end = TXLANE_DETAIL_ON_GPU ? all : smaller(all, (lane + 1) * share);
    for (u32 number = lane * share; number < end; number += step) {
      const u32 position = number >> plan.entry_shift;
      const u32 index = starts[position] + (number & (plan.most_entries() - 1));
      if (index >= starts[position + 1]) continue;
      const planned_entry entry = plan.entries[number];
      const auto object = reinterpret_cast<word>(entry.at);
      const u32 flags = entry.flags & (usage::observes | usage::writes);
      objects[index] = object;
      items[index] = (number << sorted_entries::flag_bits) | flags;
      ones |= object;
      zeros |= ~object;
      uses |= findings::use(entry, index - starts[position]);
      end_of_words = larger<word>(end_of_words, entry.end());
    }
    if (lane == 0) plan.found->listed = starts[count];
    end_of_words = warp::largest(end_of_words);
    if (warp::lane() == 0) raise_to(&plan.found->most_words, end_of_words);
    const word bits[] = {warp::any_bits(ones), warp::any_bits(zeros), warp::any_bits(uses)};
    // Three lanes make one request of it.
    for (u32 i = warp::lane(); i < 3; i += warp::width()) fetch_or(&plan.found->bits[i], bits[i]);
  }
};

// A scan of plain words is the faster, so these two do not take a `run` as such.

struct begin_run {
  sorted_entries sorted;

  TXLANE_FN word operator()(u32 index) const {
    const bool writes = (sorted.items[index] & usage::writes) != 0;
    return sorted_entries::run::of(sorted.has(index - 1, sorted.objects[index]) ? 0 : index,
                                   writes ? index + 1 : 0, writes ? 1 : 0)
        .bits;
  }
};

struct extend_run {
  TXLANE_FN word operator()(word first, word second) const {
    const sorted_entries::run earlier{first};
    const sorted_entries::run later{second};
    const u32 writers = later.writers() + (later.head() == 0 ? earlier.writers() : 0);
    return sorted_entries::run::of(larger(earlier.head(), later.head()),
                                   larger(earlier.writer_end(), later.writer_end()), writers)
        .bits;
  }
};

struct start_of_position {
  const u32* lengths;
  TXLANE_FN u32 operator()(u32 index) const { return lengths[index]; }
};

struct count_due {
  const word* due;
  word stamp;
  TXLANE_FN u32 operator()(u32 position) const { return due[position] == stamp ? 1 : 0; }
};

struct place_due {
  count_due is_due;
  const u32* ends;
  u32 count;
  u32* positions;
  word* total;

  TXLANE_FN void operator()(size_t i) const {
    const auto position = static_cast<u32>(i);
    if (is_due(position) != 0) positions[ends[position] - 1] = position;
    if (position + 1 == count) *total = ends[position];
  }
};

struct flag_observed {
  sorted_entries sorted;
  unsigned char* observed;

  TXLANE_FN void operator()(size_t index) const {
    if ((sorted.items[index] & usage::observes) != 0)
      set_flag<unsigned char>(&observed[sorted.run_at(static_cast<u32>(index)).head()], 1);
  }
};

struct link_entry {
  epoch plan;

  TXLANE_FN void operator()(size_t i) const {
    const sorted_entries& sorted = plan.sorted;
    const auto index = static_cast<u32>(i);
    const sorted_entries::run own = sorted.run_at(index);
    const u32 number = sorted.entry_at(index);
    planned_entry& entry = plan.entries[number];
    const bool commutes = sorted.commutes(own);
    const bool answered =
        plan.answers && entry.source != no_version && entry.source >= plan.first_answer;
    const bool observes = (sorted.items[index] & usage::observes) != 0;
    if (!observes)
      entry.flags = (entry.flags & ~usage::commutes) | (commutes ? usage::commutes : 0);
    if (answered ? !commutes : !observes) entry.source = no_version;
    if (answered && !commutes) set_flag<unsigned char>(&plan.misled[number >> plan.entry_shift], 1);
    // Short chains are too many to report, and do not matter.
    if (own.writers() >= 4 && !sorted.has(index + 1, sorted.objects[index]))
      raise_to(commutes ? &plan.found->longest_sum : &plan.found->longest_chain, own.writers());
    if (commutes || own.head() == index) return;
    const u32 writer_end = sorted.run_at(index - 1).writer_end();
    if (writer_end <= own.head()) return;
    entry.source = plan.version_of(sorted.entry_at(writer_end - 1));
    set_flag(&plan.due[number >> plan.entry_shift], plan.stamp);

    conflict_samples& samples = plan.counts->conflicts;
    const u32 share = (sorted.count / (conflict_samples::count - 1)) + 1;
    samples.note(index % share == share / 2 ? 1 + (index / share) : 0, entry_at(index));
    if (index % share == share / 2) samples.note(0, entry_at(index));
  }

 private:
  TXLANE_FN const void* entry_at(u32 index) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<const void*>(plan.sorted.objects[index]);
  }
};

/// No transaction is running, so no object needs a new version.
struct install_entries {
  epoch plan;
  running_sums added;

  /// A whole warp calls it, each lane with its own index, which may be past the end.
  TXLANE_FN void operator()(u32 index) const {
    const wide_copy own = index < plan.sorted.count ? install_narrow(index) : wide_copy{};
    // A few lanes share each wide object, so that its pairs travel together.
    constexpr u32 sharing = TXLANE_DETAIL_ON_GPU ? 8 : 1;
    for (warp::mask left = warp::vote(own.words != 0); left != 0;) {
      warp::mask mine = 0;
      for (u32 group = 0; group < warp::width() / sharing; ++group, left &= left - 1)
        mine = group == warp::lane() / sharing ? left : mine;
      const u32 from = warp::count((mine & (0 - mine)) - 1) % warp::width();
      const word address = warp::from_lane(from, reinterpret_cast<word>(own.to));
      word* to = reinterpret_cast<word*>(address);  // NOLINT(performance-no-int-to-ptr)
      const word rest = warp::from_lane(
          from, (word{own.version} << 32U) | (own.words << 1U) | (own.ran_again ? 1 : 0));
      const u32 words = mine != 0 ? static_cast<u32>(rest) >> 1U : 0;
      for (u32 i = 2 * (warp::lane() % sharing); i < words; i += 2 * sharing) {
        const word at = (rest >> 32U) + i;
        const tagged pair = rest % 2 != 0
                                ? tagged{plan.versions[at].value, plan.versions[at + 1].value}
                                : pair_at(plan.drafts + at);
        store_pair(to + i, pair.tag, i + 1 < words ? pair.value : 0);
      }
    }
  }

 private:
  struct wide_copy {
    word* to = nullptr;
    u32 version = 0;
    u32 words = 0;
    bool ran_again = false;
  };

  TXLANE_FN wide_copy install_narrow(u32 index) const {
    const sorted_entries& sorted = plan.sorted;
    const sorted_entries::run own = sorted.run_at(index);
    if (own.writer_end() <= own.head() || sorted.has(index + 1, sorted.objects[index])) return {};
    const u32 number = sorted.entry_at(own.writer_end() - 1);
    const planned_entry last = plan.entries[number];
    if (plan.cache.slots != nullptr) plan.cache.list_changed(last.at, last.words);
    const bool commutes = (last.flags & usage::commutes) != 0;
    const u32 position = number >> plan.entry_shift;
    if (last.words > 1 && (last.flags & usage::partial) == 0)
      return {last.committed, plan.first_version(position) + last.offset, last.words,
              plan.due[position] == plan.stamp};
    for (u32 i = 0; i < last.words; ++i) {
      const word mask = last.mask(i);
      const word old = commutes || mask != ~word{0} ? load(last.committed + i) : 0;
      const word value =
          commutes ? old + added.between(own.head(), index + 1) : plan.final_word(number, i);
      // Another portion may have the rest of the word.
      if (mask != ~word{0}) flip_bits(last.committed + i, (old ^ value) & mask);
      else store(last.committed + i, value);
    }
    return {};
  }
};

/// With no gate, each lane has its fixed share.
struct install_at_rest {
  install_entries install;
  u32 lanes;

  TXLANE_FN void operator()(u32 lane) const {
    const u32 count = install.plan.sorted.count;
    const u32 share = (count + lanes - 1) / lanes;
    for (u32 i = 0; i < share; ++i)
      install(TXLANE_DETAIL_ON_GPU ? (i * lanes) + lane : (lane * share) + i);
  }
};

/// Users' threads wait for this kernel, and may keep some of its blocks from starting. So warps
/// claim their work, and any one of them could do it all.
struct install_behind_gate {
  static constexpr u32 steps = 8;
  install_entries install;
  gate* users;

  TXLANE_FN void operator()(u32 /*lane*/) const {
    findings& found = *install.plan.found;
    const u32 count = install.plan.sorted.count;
    const u32 span = steps * warp::width();
    const bool leads = warp::lane() == 0;
    if (warp::vote(leads && users->begin_install()) == 0) return;
    while (true) {
      const word first = warp::from_first(~0U, leads ? fetch_add(&found.claimed, span) : 0);
      if (first >= count) return;
      for (u32 step = 0; step < steps; ++step)
        install(static_cast<u32>(first) + (step * warp::width()) + warp::lane());
      warp::sync(~0U);
      fence_release();  // Pairs with end_install().
      const word done = smaller<word>(span, count - first);
      if (leads && fetch_add(&found.installed, done) + done == count) users->end_install();
    }
  }
};

struct number_place {
  selection inputs;
  word* places;
  word first;

  TXLANE_FN void operator()(size_t position) const {
    places[inputs.input_at(static_cast<u32>(position))] = first + position;
  }
};

template <class Work>
void start(const site& at, u32 count, const Work& work) {
  start_light_work(*at.device, at.queue, count, work);
}

/// Enough to fill the device, if there is that much to do.
u32 lanes_for(const site& at, u32 items) {
  const u32 processors = at.device->processors();
  return at.on_gpu() ? std::min((items + 127) / 128 * 128, processors * 1024)
                     : std::min(1 + (items / 4096), processors);
}

}  // namespace

void scratch::grow(const site& at, size_t bytes, bool cleared) {
  at.device->wait(at.queue);
  memory_ = {};
  const size_t size = std::bit_ceil(bytes);
  memory_ = cleared ? zeroed(at.device, size, 1, at.queue) : buffer(at.device, size, 1, at.queue);
}

void planner::list(const site& at, const epoch& plan, u32 count, bool settled) {
  const u32 entries = count << plan.entry_shift;
  u32* starts = starts_.at_least<u32>(at, count + 1);
  const list_entries work{.plan = plan,
                          .starts = starts,
                          .objects = objects_[0].at_least<word>(at, entries),
                          .items = items_[0].at_least<u32>(at, entries),
                          .count = count,
                          .lanes = lanes_for(at, entries)};
  start(at, count, count_entries{plan, starts, count, settled});
  start_scan(at, start_of_position{starts}, add_up{}, starts, count + 1, temporary_);
  launch(*at.device, at.queue, work.lanes, work);
}

void planner::sort(const site& at, epoch& plan, const findings& listing) {
  const auto count = static_cast<u32>(listing.listed);
  pairs lists[2];
  for (u32 i = 0; i < 2; ++i)
    lists[i] = {objects_[i].at_least<word>(at, count), items_[i].at_least<u32>(at, count)};
  const pairs sorted =
      start_sort(at, lists[0], lists[1], count, listing.varying_bits(), temporary_);
  auto* runs = runs_.at_least<word>(at, count);
  plan.sorted = {.objects = sorted.keys, .items = sorted.values, .runs = runs, .count = count};
  start_scan(at, begin_run{plan.sorted}, extend_run{}, runs, count, temporary_);
  if (!listing.has_sums()) return;
  auto* observed = observed_.at_least<unsigned char>(at, count);
  at.device->zero(observed, count, at.queue);
  start(at, count, flag_observed{plan.sorted, observed});
  plan.sorted.observed = observed;
}

void planner::link(const site& at, const epoch& plan) {
  start(at, plan.sorted.count, link_entry{plan});
}

const u32* planner::list_due(const site& at, const epoch& plan) {
  const u32 count = plan.inputs.count;
  const count_due is_due{plan.due, plan.stamp};
  u32* ends = starts_.at_least<u32>(at, count);
  u32* positions = due_.at_least<u32>(at, count);
  start_scan(at, is_due, add_up{}, ends, count, temporary_);
  start(at, count, place_due{is_due, ends, count, positions, &plan.found->due});
  return positions;
}

const word* planner::sum_up(const site& at, const epoch& plan, strays counting) {
  auto* sums = sums_.at_least<word>(at, plan.sorted.count);
  start_scan(at, added_by{plan, counting}, add_up{}, sums, plan.sorted.count, temporary_);
  return sums;
}

void planner::check_answers(const site& at, const epoch& plan, strays counting, bool revise) {
  at.device->zero(plan.misled, plan.inputs.count, at.queue);
  if (plan.sorted.observed == nullptr) return;
  start(at, plan.sorted.count, check_answer{plan, {sum_up(at, plan, counting)}, revise});
  start(at, plan.inputs.count, count_misled{plan});
}

void planner::drop_misled(const site& at, const epoch& plan) {
  start(at, plan.inputs.count, detail::drop_misled{plan});
}

void planner::make_misled_due(const site& at, const epoch& plan, word last_stamp) {
  start(at, plan.inputs.count, detail::make_misled_due{plan, last_stamp});
}

void planner::install(const site& at, const epoch& plan, bool has_sums, gate* users) {
  const u32 count = plan.sorted.count;
  if (count == 0) return;
  const install_entries work{plan, {has_sums ? sum_up(at, plan, strays::left_out) : nullptr}};
  const u32 lanes = at.on_gpu() ? (count + 127) / 128 * 128 : lanes_for(at, count);
  if (users == nullptr) return launch(*at.device, at.queue, lanes, install_at_rest{work, lanes});
  launch(*at.device, at.queue, lanes_for(at, 1 + (count / install_behind_gate::steps)),
         install_behind_gate{work, users});
}

void planner::number_places(const site& at, const selection& inputs) {
  start(at, inputs.count, number_place{inputs, at.data.places, at.next_place});
}

}  // namespace txlane::detail
