#include "engines/planned/member_cuts.hpp"

#include <algorithm>

namespace txlane::detail {

cut_table member_cuts::table_on(const site& at) {
  if (copied_) return table_;
  std::vector<listed_portion> portions(listed_portion::places);
  word filter = 0;
  for (const array_cuts& one : arrays_) {
    filter |= word{1} << (one.token % 64);
    u32 first = 0;
    for (const u32 end : std::span(one.at).first(one.count)) {
      const byte_range bytes{first, end - first};
      first = end;
      if (bytes.starts_word())
        portions[listed_portion::place_for(one.token, bytes.first)] = {one.token, bytes};
    }
  }
  const auto copy = [&]<class T>(const std::vector<T>& from, scratch& memory) {
    T* to = memory.at_least<T>(at, from.size());
    at.device->copy(to, from.data(), std::span(from).size_bytes(), at.queue);
    return to;
  };
  table_ = {.arrays = copy(arrays_, arrays_on_device_),
            .portions = copy(portions, portions_on_device_),
            .filter = filter,
            .count = static_cast<u32>(arrays_.size())};
  copied_ = true;
  return table_;
}

void member_cuts::note(const cut_wishes& wishes) {
  for (const auto& [token, bytes] : wishes.all) {
    if (token == 0) continue;
    if (bytes.count != 0) {
      array_cuts& cuts = cuts_for(token);
      add(cuts, bytes.first);
      add(cuts, bytes.end());
    } else if (std::ranges::find(used_whole_, token) == used_whole_.end()) {
      used_whole_.push_back(token);
    }
  }
}

bool member_cuts::join() {
  bool any = false;
  for (const word token : std::exchange(used_whole_, {})) {
    const auto cuts = std::ranges::find(arrays_, token, &array_cuts::token);
    if (cuts == arrays_.end()) continue;
    any = any || cuts->count != 0;
    *cuts = {.token = token, .closed = 1};
    copied_ = false;
  }
  return any;
}

array_cuts& member_cuts::cuts_for(word token) {
  constexpr size_t most_arrays = 64;
  const auto known = std::ranges::find(arrays_, token, &array_cuts::token);
  if (known != arrays_.end()) return *known;
  copied_ = false;
  // The last array in this slot of the directory is gone.
  const word slot = token % directory::slots;
  std::erase_if(arrays_,
                [&](const array_cuts& one) { return one.token % directory::slots == slot; });
  if (arrays_.size() == most_arrays) arrays_.erase(arrays_.begin());
  return arrays_.emplace_back(array_cuts{.token = token});
}

void member_cuts::add(array_cuts& to, u32 byte) {
  const std::span<u32> all(to.at);
  if (byte == 0 || to.closed != 0 || std::ranges::binary_search(all.first(to.count), byte)) return;
  all[to.count++] = byte;
  std::ranges::sort(all.first(to.count));
  to.closed = to.count == array_cuts::most ? 1 : 0;
  news_ = true;
  copied_ = false;
}

}  // namespace txlane::detail
