#include <txlane/platform/launch.hpp>
#include <txlane/window/stored_log.hpp>

#include "platform/sort.hpp"
#include "window/links.hpp"

namespace txlane::detail {
namespace {

/// Waking another CPU thread costs about as much as this many items. They also fill a
/// multiprocessor.
constexpr u32 items_for_a_thread = 2048;

template <class Work>
void start(const window_kernels& on, u32 count, const Work& work) {
  if (count == 0) return;
  const u32 lanes = on.device->kind() == device::gpu
                        ? count
                        : std::clamp(count / items_for_a_thread, 1U, on.device->processors());
  launch(*on.device, on.queue, lanes, share_of_indices<Work>{work, count, lanes});
}

TXLANE_DETAIL_INLINE listed_entry listed(const window& plan, u32 name) {
  const word reader = (plan.notes[name] & note::writes) != 0 ? 0 : listed_entry::reader;
  return {.object = reinterpret_cast<word>(plan.objects[name]),
          .rest = reader | (word{plan.position_of(name)} << 32U) | name};
}

TXLANE_DETAIL_INLINE void enlist(const window& plan, listed_entry* list, u32 name) {
  list[warp::number_together(&plan.counts->listed)] = listed(plan, name);
}

/// Calls `work(name)` for each entry of a position's log.
template <class Work>
struct each_entry {
  Work work;

  TXLANE_FN void operator()(size_t position) const {
    const u32 length = work.plan.lengths[position];
    for (u32 entry = 0; entry < length; ++entry)
      work(work.plan.name_of(static_cast<u32>(position), entry));
  }
};

struct take_task {
  round source;
  word* listed;

  TXLANE_FN void operator()(size_t position) const {
    listed[position] = source.task_at(position).input;
  }
};

/// An item serves every `items`-th position, and counts before it lists: one atomic for each entry
/// of a warp would take longer than all the rest.
struct list_if_contested {
  window plan;
  listed_entry* list;
  u32 items;

  TXLANE_FN void operator()(size_t item) const {
    const window_tally& flow = *plan.counts;
    if (flow.claimed < plan.count || (!plan.discovering && flow.unsettled == 0)) return;
    word found = 0;
    each_contested(static_cast<u32>(item), [&](u32 /*name*/) { ++found; });
    if (found == 0) return;
    word next = warp::fetch_add_together(&plan.counts->listed, found);
    each_contested(static_cast<u32>(item), [&](u32 name) { list[next++] = listed(plan, name); });
  }

 private:
  template <class Visit>
  TXLANE_FN void each_contested(u32 item, Visit visit) const {
    for (u32 position = item; position < plan.count; position += items) {
      const u32 length = plan.lengths[position];
      for (u32 entry = 0; entry < length; ++entry) {
        const u32 name = plan.name_of(position, entry);
        if (plan.marked_twice(plan.objects[name])) visit(name);
      }
    }
  }
};

struct sorted_entries {
  const listed_entry* items;
  u32 count;

  TXLANE_FN bool has(u32 index, word object) const {
    return index < count && items[index].object == object;
  }
  TXLANE_FN bool alone(u32 index) const {
    return !has(index - 1, items[index].object) && !has(index + 1, items[index].object);
  }

  /// The first that is not before `wanted`, which is at most `last`. Most objects have few entries,
  /// so the search widens from there.
  TXLANE_FN u32 lower_bound(listed_entry wanted, u32 last) const {
    u32 step = 1;
    for (; step <= last && !(items[last - step] < wanted); step *= 2) last -= step;
    u32 first = step <= last ? last - step + 1 : 0;
    while (first != last) {
      const u32 middle = first + ((last - first) / 2);
      if (items[middle] < wanted) first = middle + 1;
      else last = middle;
    }
    return first;
  }
  TXLANE_FN u32 first_of_object(u32 index) const {
    return lower_bound({.object = items[index].object, .rest = 0}, index);
  }
};

/// Flags the first entry of each object that some run has observed.
struct flag_observed {
  window plan;
  sorted_entries sorted;
  unsigned char* observed;

  TXLANE_FN void operator()(size_t i) const {
    const auto index = static_cast<u32>(i);
    if (sorted.alone(index) || (plan.notes[sorted.items[index].name()] & note::observes) == 0)
      return;
    set_flag<unsigned char>(&observed[sorted.first_of_object(index)], 1);
  }
};

struct link_entry {
  window plan;
  sorted_entries sorted;
  const unsigned char* observed;

  TXLANE_FN void operator()(size_t i) const {
    const auto index = static_cast<u32>(i);
    if (sorted.alone(index)) return;
    const u32 first = sorted.first_of_object(index);
    u32 links = note::contested;
    if (observed[first] == 0) links |= join_sum(index, first);
    else if (sorted.items[first].writes()) links |= join_chain(index, first);
    u32& notes = plan.notes[sorted.items[index].name()];
    if (index != first && ((notes & note::unknown) | (links & note::sourced)) == note::unknown) {
      plan.sources[sorted.items[index].name()] = sorted.items[first].name();
      links |= note::borrows;
    }
    notes = (notes & ~(note::commutes | note::sourced | note::stores)) | links;
  }

 private:
  TXLANE_FN u32 join_sum(u32 index, u32 first) const {
    if (index == first) {
      raise_to(&plan.counts->sums, 1);
      return note::commutes;
    }
    plan.sources[sorted.items[index].name()] = sorted.items[first].name();
    return note::commutes | note::sourced;
  }

  TXLANE_FN u32 join_chain(u32 index, u32 first) const {
    const listed_entry mine = sorted.items[index];
    set_flag(&plan.standings[mine.position()], standing::due);
    u32 place = index;
    if (mine.writes()) {
      const bool followed = sorted.has(index + 1, mine.object) && sorted.items[index + 1].writes();
      plan.successors[mine.name()] =
          followed ? sorted.items[index + 1].position() : window::no_successor;
      if (!followed) raise_to(&plan.counts->longest_chain, index + 1 - first);
    } else {
      place =
          sorted.lower_bound({.object = mine.object, .rest = word{mine.position()} << 32U}, index);
    }
    if (place != first) plan.sources[mine.name()] = sorted.items[place - 1].name();
    return (mine.writes() ? note::stores : 0) | (place != first ? note::sourced : 0);
  }
};

struct list_if_unknown {
  window plan;
  listed_entry* list;

  TXLANE_FN void operator()(u32 name) const {
    if ((plan.notes[name] & (note::unknown | note::sourced | note::borrows)) == note::unknown)
      enlist(plan, list, name);
  }
};

struct borrow_value {
  window plan;

  TXLANE_FN void operator()(u32 name) const {
    u32& notes = plan.notes[name];
    if ((notes & note::borrows) == 0) return;
    stored_log::copy(plan.before(name), plan.before(plan.sources[name]), note::words(notes));
    notes &= ~(note::borrows | note::unknown);
  }
};

struct add_to_sum {
  window plan;

  TXLANE_FN void operator()(u32 name) const {
    constexpr u32 addend = note::commutes | note::sourced;
    if ((plan.notes[name] & addend) != addend) return;
    warp::fetch_add_together(plan.after(plan.sources[name]),
                             *plan.after(name) - *plan.before(name));
  }
};

struct commit_transaction {
  window plan;
  listed_entry* list;
  u32 end;

  TXLANE_FN void operator()(size_t i) const {
    const auto position = static_cast<u32>(i);
    const u32 length = plan.lengths[position];
    for (u32 entry = 0; entry < length; ++entry) {
      const u32 name = plan.name_of(position, entry);
      if (!has_last_value(name)) continue;
      if (plan.remote) enlist(plan, list, name);
      else put(name);
    }
    const status ending = plan.out.statuses[plan.input_at(position)];
    if (ending == status::committed || plan.standings[position] != standing::settled) return;
    warp::count_together(ending == status::cancelled ? &plan.counts->cancels
                                                     : &plan.counts->failures);
  }

 private:
  TXLANE_FN bool has_last_value(u32 name) const {
    const u32 notes = plan.notes[name];
    if ((notes & note::contested) == 0) return (notes & note::written) != 0;
    if ((notes & note::commutes) != 0) return (notes & note::sourced) == 0;
    return (notes & note::stores) != 0 && plan.successors[name] >= end;
  }

  /// No transaction is running, so none needs a new version.
  TXLANE_FN void put(u32 name) const {
    cell* at = plan.objects[name];
    const u32 words = note::words(plan.notes[name]);
    word* slot = slot_of(at, words * sizeof(word), words > 1 ? at->tag : 0);
    for (u32 i = 0; i < words; ++i) slot[i] = plan.after(name)[i];
  }
};

struct hand_back_task {
  window plan;
  queue_ref<word> retries;
  word first_place;

  TXLANE_FN void operator()(size_t position) const {
    const word input = plan.listed[position];
    if (plan.standings[position] != standing::settled)
      push_retry(retries, &plan.counts->listed, task{.input = input}.pack());
    else if (plan.out.places != nullptr) plan.out.places[input] = first_place + position;
  }
};

}  // namespace

void window_kernels::take_tasks(const round& source) const {
  start(*this, plan->count, take_task{.source = source, .listed = plan->listed});
}

void window_kernels::list_contested() const {
  const u32 items = std::min(plan->count, device->processors() * items_for_a_thread);
  start(*this, items, list_if_contested{.plan = *plan, .list = list, .items = items});
}

void window_kernels::link(u32 listed) const {
  start_sort(device, queue, list, listed, *scratch);
  const sorted_entries sorted{.items = list, .count = listed};
  device->zero(flags, listed, queue);
  start(*this, listed, flag_observed{.plan = *plan, .sorted = sorted, .observed = flags});
  start(*this, listed, link_entry{.plan = *plan, .sorted = sorted, .observed = flags});
}

void window_kernels::list_unknown() const {
  start(*this, plan->count, each_entry<list_if_unknown>{{.plan = *plan, .list = list}});
}

void window_kernels::share_fetched() const {
  start(*this, plan->count, each_entry<borrow_value>{{*plan}});
}

void window_kernels::commit(u32 end, bool has_sums) const {
  if (has_sums) start(*this, end, each_entry<add_to_sum>{{*plan}});
  start(*this, end, commit_transaction{.plan = *plan, .list = list, .end = end});
}

void window_kernels::hand_back(const round& source, word first_place) const {
  start(*this, plan->count,
        hand_back_task{.plan = *plan, .retries = source.retries, .first_place = first_place});
}

}  // namespace txlane::detail
