// Linked with a recorder whose protocol has a fault planted in it. The checker must notice.
#include "history/recorder.hpp"
#include "support/devices.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(planted_fault);

/// A fault needs an unlucky interleaving to show, so it gets many seeds.
std::string first_anomaly(scenario chosen) {
  chosen.objects = chosen.where == device::gpu ? 256 : 8;
  for (chosen.seed = 1; chosen.seed <= 200; ++chosen.seed) {
    if (std::string found = find_anomaly(record(chosen)); !found.empty()) return found;
  }
  return "";
}

TEST_P(planted_fault, shows_in_a_strict_history) {
  EXPECT_THAT(first_anomaly({.where = GetParam(),
                             .how = driver::own_threads,
                             .wide = true,
                             .gpu_threads = few_gpu_threads}),
              ::testing::HasSubstr(STRICT_SYMPTOM));
}

TEST_P(planted_fault, shows_in_a_stale_history) {
  EXPECT_THAT(
      first_anomaly(
          {.where = GetParam(), .how = driver::own_threads, .wide = true, .max_versions = 2}),
      ::testing::HasSubstr(STALE_SYMPTOM));
}

}  // namespace
}  // namespace txlane::test
