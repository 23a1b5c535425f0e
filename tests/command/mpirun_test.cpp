// Real jobs under Open MPI's mpirun, and ranks that die or stall in them.
#include "command/caps.hpp"
#include "support/command.hpp"
#include "support/samples.hpp"

namespace txlane::test {
namespace {

using ::testing::HasSubstr;

TXLANE_DEVICE_SUITE(mpirun);

/// Open MPI leaks, and a test machine may have few cores and only a root user.
std::string launch(int processes) {
  return fmt::format(
      "ASAN_OPTIONS=detect_leaks=0 timeout 120 mpirun --allow-run-as-root --oversubscribe -n {} ",
      processes);
}

TEST_P(mpirun, passes_the_librarys_collective_tests) {
  const command_result run = scratch_folder().shell(
      launch(4) + "mpi_library_test --gtest_brief=1 --gtest_color=no --gtest_filter=" +
      (on_gpu() ? "*/gpu" : "*/cpu"));
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("[  PASSED  ] 7 tests"));
}

TEST_P(mpirun, runs_each_command_with_rank_0_reading_and_printing) {
  const scratch_folder folder;
  const std::vector<transfer> transfers = random_transfers(on_gpu() ? 600 : 3000, 100, 1);
  folder.write("t.csv", as_csv(transfers));
  const std::string where = device_option(GetParam());
  const command_result balances =
      folder.shell(launch(4) + "txlane ledger - --opening 100 --journal j.csv" + where + " <t.csv");
  EXPECT_EQ(balances.out,
            replay(folder.read("j.csv"), transfers, std::vector<std::int64_t>(100, 100)))
      << balances.err;
  EXPECT_THAT(balances.err, HasSubstr("as 4 ranks"));

  const std::string sssp = "txlane sssp t.csv --source 7";
  const command_result paths = folder.shell(launch(4) + sssp + where + " | cut -d, -f1,2");
  EXPECT_EQ(std::ranges::count(paths.out, '\n'), 101) << paths.err;
  EXPECT_EQ(paths.out, folder.shell(sssp + " --device cpu | cut -d, -f1,2").out);

  const std::string kmeans = "txlane kmeans t.csv --clusters 4";
  const command_result clusters = folder.shell(launch(4) + kmeans + where);
  EXPECT_EQ(clusters.status, 0) << clusters.err;
  EXPECT_EQ(clusters.out, folder.shell(kmeans + " --device cpu").out);

  const command_result bench = folder.shell(
      launch(4) + "txlane bench bank --ops 2^12 --max-versions 4 --read-percent 50" + where);
  EXPECT_EQ(bench.status, 0) << bench.err;
  EXPECT_THAT(bench.out,
              ::testing::MatchesRegex("workload,[^\n]*\n(bank,[a-z-]+,.pu,4,[^\n]*,true\n){3}"));
}

TEST(launchers, slurms_variables_start_mpi_only_with_pmix) {
  const scratch_folder folder;
  folder.write("t.csv", "a,b,1\n");
  const std::string as_slurm =
      "env -u OMPI_COMM_WORLD_SIZE SLURM_STEP_NUM_TASKS=2 txlane ledger t.csv --opening 1 "
      "--device cpu";
  EXPECT_THAT(folder.shell(launch(2) + as_slurm).err, HasSubstr("as 2 ranks"));
  const command_result alone = folder.shell(as_slurm);
  EXPECT_EQ(alone.out, "account,balance\na,0\nb,2\n");
  EXPECT_THAT(alone.err, ::testing::Not(HasSubstr("ranks")));
}

TEST(mpirun_faults, bad_input_is_named_once_and_ends_every_rank) {
  const scratch_folder folder;
  folder.write("t.csv", "from,to,amount\na,b,-1\n");
  const command_result run =
      folder.shell(launch(3) + "txlane ledger t.csv --opening 1 --device cpu");
  expect_refused(run, "t.csv, line 2");
  EXPECT_EQ(run.err.find("line 2"), run.err.rfind("line 2"));
  expect_refused(folder.shell(launch(3) + "txlane ledger t.csv --opening 1 --ranks 2"),
                 "mpirun started 3 processes");
}

TEST(mpirun_faults, ranks_with_different_options_say_so) {
  const command_result run =
      scratch_folder().shell("echo a,b,1 >t.csv; " + launch(1) +
                             "txlane ledger t.csv --opening 1 --device cpu : -n 1 txlane ledger "
                             "t.csv --opening 1 --device cpu --max-versions 8");
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr("the ranks disagree on max_versions"));
}

/// Sends the signal to rank 2, once the first of very many runs has ended.
command_result disturb(const scratch_folder& folder, const std::string& signal) {
  folder.write("out.csv", "old");
  std::string sweep = "2^14";
  for (int i = 0; i < 2000; ++i) sweep += ",2^18";
  return folder.shell(
      launch(3) +
      "sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec txlane bench bank --device cpu --engine "
      "txlane --timeout 3 -o out.csv --ops " +
      sweep +
      "' 2>log &\n"
      "until grep -q done log || ! kill -0 $!; do sleep 0.05; done\n"
      "kill -" +
      signal +
      " $(cat pid2); wait $!; status=$?; cat log >&2\n"
      // A rank that mpirun has killed may have yet to be scheduled, and die.
      "living() { for pid in $(cat pid*); do grep -s '^State:.[^ZX]' /proc/$pid/status; done; }\n"
      "for _ in $(seq 150); do [ -n \"$(living)\" ] || break; sleep 0.1; done\n"
      "living; exit $status");
}

TEST(mpirun_faults, a_killed_rank_ends_the_others_and_leaves_the_old_output) {
  const scratch_folder folder;
  const command_result run = disturb(folder, "KILL");
  EXPECT_THAT(run.status, ::testing::AnyOf(1, 128 + 9)) << run.err;
  EXPECT_EQ(run.out, "") << "processes are left";
  EXPECT_EQ(folder.read("out.csv"), "old");
}

TEST(mpirun_faults, a_stopped_rank_ends_the_others_with_an_error) {
  const scratch_folder folder;
  const command_result run = disturb(folder, "STOP");
  EXPECT_EQ(run.status, 1) << run.err;
  EXPECT_THAT(run.err, HasSubstr("has not answered for 3000 ms"));
  EXPECT_EQ(run.out, "") << "processes are left";
  EXPECT_EQ(folder.read("out.csv"), "old");
}

/// Runs the line beside a ledger whose balances are more than a pipe holds.
void expect_failure_without_loss(const std::string& line, const std::string& cause) {
  const scratch_folder folder;
  std::string accounts;
  for (int i = 0; i < 200; ++i) accounts += fmt::format("{:x>2000},b,1\n", i);
  folder.write("t.csv", accounts);
  folder.write("out", "old");
  const command_result run = folder.shell("mkfifo pipe; " + line);
  EXPECT_NE(run.status, 0) << line;
  EXPECT_THAT(run.err, HasSubstr(cause));
  EXPECT_EQ(folder.shell("cat out; ls -A | grep txlane").out, "old");
}

constexpr const char* ledger_to_out = "txlane ledger t.csv --opening 1 --device cpu --journal out ";

TEST(mpirun_faults, a_full_disk_or_a_closed_pipe_is_named_and_leaves_the_old_output) {
  expect_failure_without_loss(launch(2) + ledger_to_out + "-o /dev/full",
                              "rank 0: cannot write /dev/full: No space left");
  expect_failure_without_loss(launch(2) + ledger_to_out + "-o pipe & read header <pipe; wait $!",
                              "rank 0: cannot write pipe: Broken pipe");
}

TEST(mpirun_faults, ctrl_c_is_named_and_leaves_the_old_output) {
  // mpirun passes it on as SIGTERM, which finds rank 0 still waiting to write.
  expect_failure_without_loss(
      launch(2) + "--mca odls_base_sigkill_timeout 3 sh -c 'echo $PPID >launcher; exec " +
          ledger_to_out +
          "-o pipe' &\n"
          "exec 3<pipe; read header <&3; kill -INT $(cat launcher); wait $!",
      "terminated (SIGTERM)");
}

TEST(mpirun_faults, a_rank_that_runs_out_of_memory_says_so_and_leaves_the_old_output) {
  if (!can_cap_memory) GTEST_SKIP() << "a sanitizer cannot run under a cap";
  const std::string bench =
      "txlane bench tree --device cpu --engine txlane --objects 8,2^21 --ops 8 -o out";
  expect_failure_without_loss(launch(1) + bench + " : -n 1 prlimit --data=200000000 " + bench,
                              "rank 1: out of host memory");
}

}  // namespace
}  // namespace txlane::test
