// A batch of transfers, each a transaction. Build it with nvcc for the GPU, or with g++ for the
// CPU.
#include <cstdint>
#include <iostream>
#include <numeric>
#include <vector>

#include <txlane/txlane.hpp>

namespace {

struct transfer {
  std::uint32_t from, to;
  std::int64_t amount;
};

}  // namespace

int main() try {
  txlane::runtime rt;  // the GPU if there is one, else CPU threads
  const txlane::array<std::int64_t> accounts(rt, 1000, 100);
  const auto balance = accounts.ref();

  const auto pay = [=] TXLANE_FN(txlane::transaction & tx, transfer t) {
    const auto have = tx.read(balance[t.from]);
    if (have < t.amount) return false;
    tx.write(balance[t.from], have - t.amount);
    tx.write(balance[t.to], tx.read(balance[t.to]) + t.amount);
    return true;
  };

  std::vector<transfer> transfers(100'000);
  for (std::uint32_t i = 0; i < transfers.size(); ++i) {
    transfers[i] = {.from = i % 1000, .to = i * 7 % 997, .amount = 1 + (i % 60)};
  }
  const auto done = rt.update(transfers, pay);

  const std::vector<std::int64_t> now = accounts.to_vector();
  std::cout << std::accumulate(done.results.begin(), done.results.end(), 0) << " of "
            << done.stats.commits << " transfers paid on " << rt.device_name() << ", total "
            << std::accumulate(now.begin(), now.end(), std::int64_t{0}) << '\n';
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
