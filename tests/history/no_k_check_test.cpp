// Linked with a protocol whose writers never wait for a refresh. The checker must notice.
#include "history/recorder.hpp"
#include "support/devices.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(no_k_check);

TEST_P(no_k_check, shows_in_a_history_on_many_ranks) {
  for (const int k : {2, 8}) {
    std::string found;
    for (std::uint64_t seed = 1; seed <= 50 && found.empty(); ++seed) {
      found = find_anomaly(record({.where = GetParam(),
                                   .how = driver::mixed_batch,
                                   .objects = 8,
                                   .most_accesses = 1,
                                   .max_versions = k,
                                   .seed = seed,
                                   .ranks = 4}));
    }
    EXPECT_THAT(found, ::testing::HasSubstr("K bound")) << "K = " << k;
  }
}

}  // namespace
}  // namespace txlane::test
