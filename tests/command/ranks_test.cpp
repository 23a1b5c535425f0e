// The commands on several ranks in one process.
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/samples.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(commands_on_ranks);

TEST_P(commands_on_ranks, give_the_answers_of_one_rank) {
  const scratch_folder folder;
  const std::vector<transfer> transfers = random_transfers(3000, 200, 1);
  folder.write("t.csv", as_csv(transfers));
  const std::string many =
      " --ranks 5 --max-versions 4 --max-replicas 2" + device_option(GetParam());
  for (const std::string line : {"txlane ledger t.csv --allow-overdraft{}",
                                 "txlane sssp t.csv --source 7{} | cut -d, -f1,2"}) {
    const command_result one = folder.shell(fmt::format(fmt::runtime(line), " --device cpu"));
    const command_result five = folder.shell(fmt::format(fmt::runtime(line), many));
    EXPECT_EQ(std::ranges::count(one.out, '\n'), 201) << one.err;
    EXPECT_EQ(five.out, one.out);
    EXPECT_THAT(five.err, ::testing::HasSubstr("as 5 ranks"));
  }
  const command_result run =
      folder.shell("txlane ledger t.csv --opening 100 --journal j.csv" + many);
  EXPECT_EQ(run.out, replay(folder.read("j.csv"), transfers, std::vector<std::int64_t>(200, 100)));
}

TEST_P(commands_on_ranks, bench_reports_traffic_and_lanes_for_each_engine) {
  const command_result run = scratch_folder().shell(
      "txlane bench bank --json --ranks 3 --max-versions 4 --link-gbps 10 --read-percent 75 "
      "--objects 2^12 --ops 2^14" +
      device_option(GetParam()));
  ASSERT_EQ(run.status, 0) << run.err;
  std::istringstream lines(run.out);
  std::vector<std::string> engines;
  for (std::string line; std::getline(lines, line);) {
    const auto record = nlohmann::json::parse(line);
    const bool replicated = engines.emplace_back(record["engine"]) == "txlane";
    EXPECT_EQ(record["verified"], true);
    EXPECT_EQ(record["ranks"], 3);
    EXPECT_EQ(record["link_gbps"], 10);
    EXPECT_EQ(record["max_replicas"], replicated ? 2 : 0);
    EXPECT_GE(record["bytes"], 16 * record["messages"].get<int>());
    EXPECT_GT(record["slow"], 0);
    EXPECT_EQ(record["refresh_bytes"] > 0, replicated);
    EXPECT_EQ(record["replica"] > 0, replicated);
  }
  EXPECT_THAT(engines, ::testing::ElementsAre("txlane", "pessimistic", "cpu-locks"));
}

TEST(commands_on_ranks_usage, is_checked_before_any_output) {
  const scratch_folder folder;
  expect_refused(folder.shell("txlane bench bank --ranks 1,65"), "--ranks can be 64 at most");
  expect_refused(folder.shell("txlane bench bank --link-gbps nan"), "is not a number");
  expect_refused(folder.shell("txlane ledger - --opening 1 --timeout 0"), "--timeout");
}

}  // namespace
}  // namespace txlane::test
