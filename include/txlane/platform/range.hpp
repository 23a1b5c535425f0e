// Finds the memory of a contiguous range, on the host or on a device.
#pragma once

#include <iterator>
#include <type_traits>
#include <vector>

#include <txlane/platform/bits.hpp>

namespace txlane::detail {

template <class Range>
concept contiguous = requires(Range& range) {
  std::data(range);
  std::size(range);
};

template <contiguous Range>
auto* start_of(Range& range) {
  const auto first = std::data(range);
  if constexpr (std::is_pointer_v<decltype(first)>) return first;
  else return first.get();  // Thrust's device pointers
}

template <class Range>
using element_of = std::remove_cvref_t<decltype(*start_of(std::declval<Range&>()))>;

template <class Range, class T>
concept range_of = contiguous<Range> && std::is_same_v<element_of<Range>, T>;

/// A vector of the objects that `fetch(memory, most)` writes and counts.
template <class T, class Fetch>
std::vector<T> gather(size_t most, Fetch fetch) {
  if constexpr (std::is_same_v<T, bool>) {  // vector<bool> packs its bits
    const std::vector<unsigned char> bytes = gather<unsigned char>(most, fetch);
    return {bytes.begin(), bytes.end()};
  } else {
    std::vector<T> values(most, blank<T>());
    for (const size_t got = fetch(values.data(), most); values.size() > got;) values.pop_back();
    return values;
  }
}

}  // namespace txlane::detail
