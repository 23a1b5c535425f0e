// Stands in for a user's own kernel or CPU threads.
#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

#include <txlane/platform/launch.hpp>

#include "device_vector.hpp"

namespace txlane::test {

/// Calls `work(i)` for each i: a GPU thread for each, or more CPU threads than there are cores.
template <class Work>
void run_own_threads(const app::plain_device& on, std::size_t count, const Work& work) {
  const auto lanes = static_cast<unsigned>(on.kind() == device::gpu ? count : 6);
  detail::launch(*on.backend(), on.queue(), lanes,
                 detail::share_of_indices<Work>{work, count, lanes});
  on.backend()->wait(on.queue());
}

inline std::vector<unsigned> indices(std::size_t count) {
  std::vector<unsigned> all(count);
  std::iota(all.begin(), all.end(), 0U);
  return all;
}

}  // namespace txlane::test
