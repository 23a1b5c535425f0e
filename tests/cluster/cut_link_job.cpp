// One rank of the job that cut_link.sh starts. In its second batch, a body runs the shell line that
// is the argument. It prints what it meets, for the script to judge.
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <thread>

#include "support/bank.hpp"

namespace txlane::test {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t size = 3000;

bool agrees_with_the_serial_run(runtime& rt, const array<std::int64_t>& accounts) {
  // No balance can run out, so every order gives the same.
  std::vector<std::int64_t> model = accounts.to_vector();
  for (int rank = 0; rank < rt.ranks(); ++rank)
    pay_serially(model, random_transfers(500, size, static_cast<unsigned>(rank)));
  const auto done =
      rt.update(random_transfers(500, size, static_cast<unsigned>(rt.rank())), pay{accounts.ref()});
  return done.stats.lanes.slow != 0 && accounts.to_vector() == model;
}

void run_and_cut(const char* cut) {
  runtime rt(mpi(MPI_COMM_WORLD, 3s), {.device = device::cpu});
  const array<std::int64_t> accounts(rt, size, 1'000'000);
  if (agrees_with_the_serial_run(rt, accounts)) std::cerr << "the first batch is right\n";

  std::atomic<int> bodies{0};
  const auto cutting = [&, pays = pay{accounts.ref()}](transaction& tx, transfer t) {
    if (rt.rank() == 1 && ++bodies == 500 && std::system(cut) == 0)
      std::cerr << "the link is cut\n";
    return pays(tx, t);
  };
  for (const char* which : {"second", "third"}) {
    try {
      rt.update(random_transfers(5000, size, 7), cutting);
    } catch (const error& problem) {
      std::cerr << "the " << which << " batch threw: " << problem.what() << '\n';
    }
  }
}

/// An abort ends the other ranks too, and each must first find out for itself.
void await_the_others() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const auto marker = [](int of) {
    return std::filesystem::temp_directory_path() / ("done" + std::to_string(of));
  };
  std::filesystem::create_directory(marker(rank));
  for (int other = 0; other < ranks; ++other) {
    while (!std::filesystem::exists(marker(other))) std::this_thread::sleep_for(50ms);
  }
}

}  // namespace
}  // namespace txlane::test

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  txlane::test::run_and_cut(argv[1]);
  txlane::test::await_the_others();
  return MPI_Abort(MPI_COMM_WORLD, 1);
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
