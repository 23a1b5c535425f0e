// The paper's workloads and experiments, and that their audit can fail. Nothing here tests speed.
#include <map>
#include <set>

#include "bench/locked/list.hpp"
#include "bench/mixed/maps.hpp"
#include "bench/timing.hpp"
#include "command/records.hpp"

namespace txlane::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TXLANE_DEVICE_SUITE(workloads);
TXLANE_GPU_SUITE(large_workloads);

TEST_P(workloads, are_verified_on_every_engine_and_on_several_ranks) {
  const std::vector<nlohmann::json> records = records_of(
      "hist kmeans sssp list tree skip hash-s hash-m ycsb --objects 100 --ops 61 --ranks 1,3 "
      "--max-versions 4",
      GetParam());
  EXPECT_EQ(records.size(), 9 * 2 * 3);
  for (const nlohmann::json& record : records) {
    EXPECT_EQ(record["verified"], true) << record;
    EXPECT_EQ(record["commits"], 61) << record;
    EXPECT_EQ(record["read_percent"], 75) << record;
    EXPECT_EQ(record["refresh_bytes"] != 0 && record["engine"] != "txlane", false) << record;
    int aborts = 0;
    for (const char* reason : {"conflict", "reserved", "validation", "log_full", "escalation"})
      aborts += record[std::string("aborts_") + reason].get<int>();
    EXPECT_EQ(record["aborts"], aborts) << record;
  }
}

TEST_P(workloads, choose_their_own_length_and_record_it) {
  const std::vector<nlohmann::json> records =
      records_of("hist --engine txlane --objects 1000 --seconds 0.001", GetParam());
  ASSERT_EQ(records.size(), 1);
  EXPECT_GE(records[0]["ops"], 1024);
  EXPECT_EQ(records[0]["commits"], records[0]["ops"]);
  EXPECT_GE(records[0]["warm_up_ops"], 1024);
}

TEST(sized_runs, warm_up_at_their_size_unless_that_takes_far_too_long) {
  const auto sized = [](double seconds_for_4096) {
    const app::measurement median =
        app::median_of_sized_runs({.seconds = 1}, 0, 8, [&](std::uint64_t ops) {
          return app::measurement{.seconds = ops == 4096 ? seconds_for_4096 : 0.2};
        });
    const std::map details(median.details.begin(), median.details.end());
    return std::array{static_cast<double>(median.ops.value_or(0)), details.at("warm_up_ops"),
                      details.at("runs")};
  };
  EXPECT_THAT(sized(0.8), ElementsAre(4096, 1024 + 1024 + 4096, 5));
  EXPECT_THAT(sized(5), ElementsAre(4096, 1024 + 1024 + 4096, 1));
  EXPECT_THAT(sized(30), ElementsAre(4096, 1024 + 1024, 1));
}

TEST_P(workloads, make_the_papers_experiments_and_its_report) {
  const scratch_folder here;
  const command_result run = here.shell(
      "txlane bench paper-engines paper-ranks --objects 16 --ops 8 --json -o all.jsonl" +
      device_option(GetParam()) + " && txlane report all.jsonl -o all.html && cat all.jsonl");
  ASSERT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.err, HasSubstr("[1/"));
  std::map<std::string, std::set<std::string>> names;
  std::set<int> links;
  std::istringstream lines(run.out);
  for (std::string line; std::getline(lines, line);) {
    const nlohmann::json record = nlohmann::json::parse(line);
    EXPECT_EQ(record["verified"], true) << record;
    names[record["experiment"]].insert(record["workload"].get<std::string>());
    links.insert(record["link_gbps"].get<int>());
  }
  EXPECT_EQ(names["engines"].size(), 9);
  EXPECT_EQ(names["ranks"], names["engines"]);
  EXPECT_THAT(links, ElementsAre(0, 56));
}

TEST(paper, refuses_the_options_that_it_sweeps) {
  const command_result run = scratch_folder().shell("txlane bench paper --ranks 2");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("cannot take --ranks"));
}

// It takes millions of messages to show a fault in how a divergent warp numbers them.
TEST_P(large_workloads, lose_no_message_in_a_kernel_with_calls) {
  const std::vector<nlohmann::json> records =
      records_of("skip --engine txlane --ranks 8 --max-versions 8 --ops 2^20", GetParam());
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records[0]["verified"], true);
}

using list_work = app::map_work<sorted_list<app::u32, app::u32>, app::locked_list, 1>;

/// The fault that a map of the keys 0 to 7 shows after one request.
std::string fault_after(list_work::request asked, app::u32 result,
                        const std::vector<app::word>& present) {
  app::session<list_work> runs(app::plain_device(device::cpu), {.objects = 4});
  runs.room_for(1)[0] = asked;
  runs.audit(1, &result);
  return runs.find_fault({}, present);
}

TEST(audit, finds_a_lost_insert_a_missed_key_and_a_wrong_value) {
  const std::vector<app::word> before{1, 0, 1, 0, 1, 0, 1, 0};
  const std::vector<app::word> after{1, 0, 1, 1, 1, 0, 1, 0};
  const list_work::request insert{{3}, app::map_verb::insert};
  EXPECT_EQ(fault_after(insert, 1, after), "");
  EXPECT_THAT(fault_after(insert, 1, before), HasSubstr("1 objects are not explained"));
  EXPECT_THAT(fault_after(insert, 0, after), HasSubstr("1 objects are not explained"));
  EXPECT_THAT(fault_after({{0}, app::map_verb::find}, 0, before), HasSubstr("impossible"));
  EXPECT_THAT(fault_after({{2}, app::map_verb::find}, list_work::wrong, before),
              HasSubstr("impossible"));
}

}  // namespace
}  // namespace txlane::test
