// Stands in for a user's own kernel or CPU threads.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <numeric>
#include <vector>

#include <txlane/core/status.hpp>
#include <txlane/platform/launch.hpp>

#include "device_vector.hpp"

namespace txlane::test {

/// Calls `work(i)` for each i: on more CPU threads than there are cores, or on `gpu_threads`, where
/// 0 is one for each.
template <class Work>
void run_own_threads(const app::plain_device& on, std::size_t count, const Work& work,
                     unsigned gpu_threads = 0) {
  if (gpu_threads == 0) gpu_threads = static_cast<unsigned>(count);
  const unsigned lanes = on.kind() == device::gpu ? gpu_threads : 6;
  detail::launch(*on.backend(), on.queue(), lanes,
                 detail::share_of_indices<Work>{work, count, lanes});
  on.backend()->wait(on.queue());
}

/// Ends the program, from either side, unless the transaction committed.
template <class Result>
TXLANE_FN inline void expect_commit(const Result& done) {
  if (done.status == status::committed) return;
#ifdef __CUDA_ARCH__
  __trap();
#else
  std::abort();
#endif
}

inline std::vector<unsigned> indices(std::size_t count) {
  std::vector<unsigned> all(count);
  std::iota(all.begin(), all.end(), 0U);
  return all;
}

}  // namespace txlane::test
