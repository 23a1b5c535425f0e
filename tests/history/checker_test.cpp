// The checker finds each textbook anomaly in a history written out for it.
#include "history/checker.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace txlane::test {
namespace {

using ::testing::HasSubstr;

constexpr stamp start;

stamp by(std::uint32_t writer, std::uint32_t version = 1) {
  return {.writer = writer, .version = version};
}
recorded_access reads(std::uint32_t object, stamp saw) { return {.object = object, .saw = saw}; }
recorded_access replaces(std::uint32_t object, stamp saw) {
  return {.object = object, .saw = saw, .wrote = true};
}

recorded_transaction does(std::initializer_list<recorded_access> accesses, std::uint64_t began = 0,
                          std::uint64_t ended = recorded_transaction::never) {
  recorded_transaction t{.began = began, .last_read = began, .body_ended = ended, .ended = ended};
  for (const recorded_access& access : accesses) t.accesses[t.count++] = access;
  return t;
}

std::string check(std::vector<recorded_transaction> transactions, std::vector<stamp> final_values) {
  return find_anomaly(
      {.transactions = std::move(transactions), .final_values = std::move(final_values)});
}

TEST(checker, accepts_a_serial_history) {
  EXPECT_EQ(check({does({replaces(0, start), replaces(1, start)}, 1, 2),
                   does({reads(0, by(0)), reads(1, by(0))}, 3, 4)},
                  {by(0), by(0)}),
            "");
}

TEST(checker, finds_a_lost_update) {
  EXPECT_THAT(check({does({replaces(0, start)}), does({replaces(0, start)})}, {by(1)}),
              HasSubstr("lost update"));
  EXPECT_THAT(check({does({replaces(0, start)})}, {start}), HasSubstr("lost update"));
}

TEST(checker, finds_a_dirty_read) {
  recorded_transaction cancelled = does({replaces(0, start)});
  cancelled.committed = false;
  EXPECT_THAT(check({cancelled, does({reads(0, by(0))})}, {start}), HasSubstr("dirty read"));
}

TEST(checker, finds_an_intermediate_or_torn_read) {
  EXPECT_THAT(check({does({reads(0, by(stamp::intermediate))})}, {start}),
              HasSubstr("intermediate"));
  EXPECT_THAT(check({does({reads(0, by(stamp::torn))})}, {start}), HasSubstr("torn"));
}

TEST(checker, finds_read_skew) {
  EXPECT_THAT(check({does({replaces(0, start), replaces(1, start)}),
                     does({reads(0, start), reads(1, by(0))})},
                    {by(0), by(0)}),
              HasSubstr("cycle"));
}

TEST(checker, finds_what_only_an_attempt_that_lost_has_seen) {
  history recorded{.transactions = {does({replaces(0, start), replaces(1, start)})},
                   .final_values = {by(0), by(0)},
                   .attempts = {does({reads(0, start), reads(1, start)})}};
  EXPECT_EQ(find_anomaly(recorded), "");
  recorded.attempts = {does({reads(0, start), reads(1, by(0))})};
  EXPECT_THAT(find_anomaly(recorded), HasSubstr("in an attempt that lost: no serial order"));
  recorded.attempts[0].loose = true;
  EXPECT_EQ(find_anomaly(recorded), "");
  recorded.attempts[0].accesses[0].saw = {.writer = 0, .version = 0};  // all zero bits
  EXPECT_THAT(find_anomaly(recorded), HasSubstr("in an attempt that lost: dirty read"));
}

TEST(checker, finds_write_skew) {
  EXPECT_THAT(check({does({reads(0, start), replaces(1, start)}),
                     does({reads(1, start), replaces(0, start)})},
                    {by(1), by(0)}),
              HasSubstr("cycle"));
}

TEST(checker, finds_a_read_from_before_it_began) {
  EXPECT_THAT(check({does({replaces(0, start)}, 1, 2), does({reads(0, start)}, 3, 4)}, {by(0)}),
              HasSubstr("cycle"));
  EXPECT_EQ(check({does({replaces(0, start)}, 1, 3), does({reads(0, start)}, 2, 4)}, {by(0)}), "");
}

TEST(checker, finds_a_wrong_claimed_order) {
  history recorded{.transactions = {does({replaces(0, start)}), does({reads(0, by(0))})},
                   .final_values = {by(0)},
                   .order = {1, 0}};
  EXPECT_THAT(find_anomaly(recorded), HasSubstr("claimed order"));
  recorded.order = {0, 1};
  EXPECT_EQ(find_anomaly(recorded), "");
}

TEST(checker, holds_stale_reads_to_exactly_k_versions) {
  history recorded{
      .transactions = {does({replaces(0, start)}, 1, 2), does({replaces(0, by(0))}, 3, 4),
                       does({reads(0, start)}, 5, 6)},
      .final_values = {by(1, 2)},
      .max_versions = 2};
  recorded.transactions[2].stale = true;
  EXPECT_THAT(find_anomaly(recorded), HasSubstr("K bound"));
  recorded.max_versions = 3;
  EXPECT_EQ(find_anomaly(recorded), "");
}

TEST(checker, lets_values_age_after_the_last_read_of_a_stale_reader) {
  history recorded{
      .transactions = {does({replaces(0, start)}, 3, 4), does({replaces(0, by(0))}, 5, 6),
                       does({reads(0, start), reads(1, start)}, 1, 8)},
      .final_values = {by(1, 2), start},
      .max_versions = 2};
  recorded.transactions[2].stale = true;
  recorded.transactions[2].last_read = 2;
  EXPECT_EQ(find_anomaly(recorded), "");
  recorded.transactions[2].last_read = 7;
  EXPECT_THAT(find_anomaly(recorded), HasSubstr("K bound"));
}

}  // namespace
}  // namespace txlane::test
