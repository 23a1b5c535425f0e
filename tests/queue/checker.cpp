#include "queue/checker.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>
#include <utility>

namespace txlane::test {
namespace {

using enum queue_call::answer;
using instant = std::uint64_t;

struct stay {
  const queue_call* in = nullptr;
  const queue_call* out = nullptr;
};

std::string fault_with(const queue_call& call, const std::string& what) {
  return what + " (value " + std::to_string(call.value) + ", from " + std::to_string(call.began) +
         " to " + std::to_string(call.ended) + ")";
}

/// Matches each push with its pop, in the order in which the pushes ended.
std::string match(const queue_history& history, std::vector<stay>& stays) {
  for (const queue_call& call : history.calls) {
    if (call.is == pushed) stays.push_back({.in = &call});
  }
  std::ranges::sort(stays, {}, [](stay s) { return s.in->ended; });
  std::unordered_map<std::uint32_t, stay*> by_value(stays.size());
  for (stay& s : stays) by_value[s.in->value] = &s;
  for (const queue_call& call : history.calls) {
    if (call.is != popped) continue;
    const auto found = by_value.find(call.value);
    if (found == by_value.end() || call.ended < found->second->in->began)
      return fault_with(call, "popped before any push");
    if (std::exchange(found->second->out, &call) != nullptr)
      return fault_with(call, "popped twice");
  }
  const auto lost = std::ranges::find(stays, nullptr, &stay::out);
  return lost == stays.end() ? "" : fault_with(*lost->in, "lost");
}

std::string check_order(const std::vector<stay>& stays) {
  std::vector<instant> latest_pop{0};  // by count of stays, the latest start among their pops
  for (const stay s : stays) latest_pop.push_back(std::max(latest_pop.back(), s.out->began));
  for (const stay s : stays) {
    const auto earlier =
        std::ranges::lower_bound(stays, s.in->began, {}, [](stay e) { return e.in->ended; });
    if (s.out->ended < latest_pop[static_cast<std::size_t>(earlier - stays.begin())])
      return fault_with(*s.out, "out of order");
  }
  return "";
}

/// The disjoint open intervals in which at least `depth` of the given ones overlap.
using intervals = std::vector<std::pair<instant, instant>>;
intervals covered(const intervals& given, std::size_t depth) {
  std::vector<std::pair<instant, bool>> changes;
  for (const auto& [from, to] : given) {
    if (from < to) changes.insert(changes.end(), {{from, true}, {to, false}});
  }
  std::ranges::sort(changes);
  intervals found;
  std::size_t open = 0;
  for (const auto& [when, opens] : changes) {
    if (opens && ++open == depth) found.emplace_back(when, when);
    if (!opens && open-- == depth) found.back().second = when;
  }
  return found;
}

/// The first interval that ends after the call began, or an empty one.
std::pair<instant, instant> next_to(const intervals& all, const queue_call& call) {
  const auto found = std::ranges::upper_bound(all, call.began, {}, &intervals::value_type::second);
  return found == all.end() ? std::pair{~instant{0}, ~instant{0}} : *found;
}

std::string check_bounds(const queue_history& history, const std::vector<stay>& stays) {
  intervals surely_in;
  intervals maybe_in;
  for (const stay s : stays) {
    surely_in.emplace_back(s.in->ended, s.out->began);
    maybe_in.emplace_back(s.in->began, s.out->ended);
  }
  if (!covered(surely_in, history.capacity + 1).empty()) return "over capacity";
  const intervals surely_occupied = covered(surely_in, 1);
  const intervals maybe_full = covered(maybe_in, history.capacity);
  for (const queue_call& call : history.calls) {
    if (call.is == empty) {
      const auto [from, to] = next_to(surely_occupied, call);
      if (from < call.began && call.ended < to) return fault_with(call, "falsely empty");
    } else if (call.is == full && call.ended < next_to(maybe_full, call).first) {
      return fault_with(call, "falsely full");
    }
  }
  return "";
}

bool apply(const queue_call& call, std::size_t capacity, std::vector<std::uint32_t>& items) {
  if (call.is == empty) return items.empty();
  if (call.is == full) return items.size() == capacity;
  if (call.is == pushed) {
    items.push_back(call.value);
    return items.size() <= capacity;
  }
  if (items.empty() || items.front() != call.value) return false;
  items.erase(items.begin());
  return true;
}

/// A way that the queue could stand: the running calls yet to take effect, and the items.
using possibility = std::pair<std::vector<const queue_call*>, std::vector<std::uint32_t>>;

/// All that can follow from `open` up to the moment at which `due` takes effect.
std::set<possibility> settle(std::vector<possibility> open, const queue_call* due,
                             std::size_t capacity) {
  std::set<possibility> settled;
  std::set<possibility> seen;
  while (!open.empty()) {
    const possibility now = std::move(open.back());
    open.pop_back();
    if (std::ranges::count(now.first, due) == 0) {
      settled.insert(now);
    } else if (seen.insert(now).second) {
      for (const queue_call* call : now.first) {
        possibility next = now;
        std::erase(next.first, call);
        if (apply(*call, capacity, next.second)) open.push_back(std::move(next));
      }
    }
  }
  return settled;
}

}  // namespace

std::string find_queue_fault(const queue_history& history) {
  std::vector<stay> stays;
  std::string fault = match(history, stays);
  if (fault.empty()) fault = check_order(stays);
  return fault.empty() ? check_bounds(history, stays) : fault;
}

bool has_linear_order(const queue_history& history) {
  std::vector<std::tuple<instant, bool, const queue_call*>> events;
  for (const queue_call& call : history.calls)
    events.insert(events.end(), {{call.began, false, &call}, {call.ended, true, &call}});
  std::ranges::sort(events);
  std::vector<possibility> possible(1);
  for (const auto& [when, ends, call] : events) {
    if (ends) {
      const std::set<possibility> settled = settle(std::move(possible), call, history.capacity);
      possible.assign(settled.begin(), settled.end());
    } else {
      for (possibility& one : possible) one.first.push_back(call);
    }
  }
  return std::ranges::any_of(possible, [](const possibility& one) { return one.second.empty(); });
}

}  // namespace txlane::test
