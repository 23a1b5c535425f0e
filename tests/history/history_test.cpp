// Recorded histories have no lost update, dirty or intermediate read, read skew or write skew.
#include "history/recorder.hpp"
#include "support/devices.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(histories);

/// Runs the scenario with short and long access sets, narrow and wide objects, and two levels of
/// contention.
void expect_clean(scenario chosen) {
  for (const std::uint32_t objects :
       {chosen.where == device::gpu ? 256U : 14U, chosen.where == device::gpu ? 8192U : 64U}) {
    for (const std::uint32_t most_accesses : {4U, 7U}) {
      for (const bool wide : {false, true}) {
        chosen.objects = objects;
        chosen.most_accesses = most_accesses;
        chosen.wide = wide;
        ++chosen.seed;
        EXPECT_EQ(find_anomaly(record(chosen)), "")
            << objects << " objects, " << most_accesses << " accesses, wide " << wide;
      }
    }
  }
}

TEST_P(histories, of_update_batches_are_serializable) {
  expect_clean({.where = GetParam(), .how = driver::update_batch});
}

TEST_P(histories, of_mixed_batches_are_serializable) {
  expect_clean({.where = GetParam(), .how = driver::mixed_batch});
}

TEST_P(histories, of_own_threads_are_strictly_serializable) {
  expect_clean({.where = GetParam(), .how = driver::own_threads});
  if (on_gpu())
    expect_clean({.where = GetParam(), .how = driver::own_threads, .gpu_threads = few_gpu_threads});
}

TEST_P(histories, agree_with_the_reported_order) {
  expect_clean({.where = GetParam(), .how = driver::update_batch, .ordered = true});
  expect_clean({.where = GetParam(), .how = driver::mixed_batch, .ordered = true});
}

TEST_P(histories, of_epochs_are_serializable) {
  expect_clean({.where = GetParam(), .how = driver::update_batch, .ordered = true, .epoch = 500});
}

TEST_P(histories, of_batches_beside_users_threads_are_serializable) {
  expect_clean({.where = GetParam(), .how = driver::batch_beside_threads});
  expect_clean({.where = GetParam(), .how = driver::batch_beside_threads, .epoch = 40});
}

TEST_P(histories, keep_stale_reads_within_k_versions) {
  expect_clean({.where = GetParam(), .how = driver::own_threads, .max_versions = 2});
  expect_clean({.where = GetParam(), .how = driver::batch_beside_threads, .max_versions = 8});
}

/// Each seed gives the link other delays, and the cluster another shape.
void expect_clean_on_ranks(scenario chosen) {
  for (std::uint32_t i = 0; i < 4; ++i) {
    chosen.seed += 7;
    chosen.ranks = std::array{2, 3, 4, 7}.at(i);
    chosen.objects = (chosen.where == device::gpu ? 256U : 21U) << (2 * (i % 2));
    chosen.most_accesses = i % 3 == 0 ? 4 : 7;
    chosen.wide = i >= 1;
    chosen.max_replicas = i == 3 ? 2 : 1000;
    chosen.devices = i == 2 ? 3 : 1;
    chosen.outbox_capacity = i == 1 ? 8 : 0;
    EXPECT_EQ(find_anomaly(record(chosen)), "") << chosen.ranks << " ranks";
  }
}

TEST_P(histories, on_many_ranks_are_serializable) {
  expect_clean_on_ranks({.where = GetParam(), .how = driver::update_batch});
  expect_clean_on_ranks({.where = GetParam(), .how = driver::mixed_batch});
}

TEST_P(histories, on_many_ranks_agree_with_the_reported_order) {
  expect_clean_on_ranks({.where = GetParam(), .how = driver::mixed_batch, .ordered = true});
}

TEST_P(histories, on_many_ranks_are_serializable_by_member) {
  expect_clean_on_ranks(
      {.where = GetParam(), .how = driver::update_batch, .ordered = true, .members = true});
}

TEST_P(histories, on_many_ranks_are_serializable_with_local_epochs) {
  expect_clean_on_ranks(
      {.where = GetParam(), .how = driver::update_batch, .ordered = true, .epoch = 500});
}

TEST_P(histories, on_many_ranks_keep_replicas_within_k_versions) {
  for (const int k : {2, 8, 32}) {
    SCOPED_TRACE(k);
    expect_clean_on_ranks({.where = GetParam(), .how = driver::mixed_batch, .max_versions = k});
  }
}

/// On so little evidence the choice keeps changing.
TEST_P(histories, on_many_ranks_keep_within_k_versions_as_replicas_stop_and_resume) {
  for (const int k : {2, 4}) {
    SCOPED_TRACE(k);
    expect_clean_on_ranks({.where = GetParam(),
                           .how = driver::mixed_batch,
                           .max_versions = k,
                           .replica_evidence = 1});
  }
}

}  // namespace
}  // namespace txlane::test
