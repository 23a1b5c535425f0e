// A queue in your own kernel or threads: each pops a number, and pushes its square to another.
#include <iostream>
#include <numeric>
#include <thread>
#include <vector>

#include <txlane/txlane.hpp>

namespace {

TXLANE_FN void square_all(txlane::queue_ref<int> numbers, txlane::queue_ref<long> squares) {
  for (int n = 0; numbers.try_pop(n);) squares.push(long{n} * n);
}

#ifdef __CUDACC__
__global__ void square_kernel(txlane::queue_ref<int> numbers, txlane::queue_ref<long> squares) {
  square_all(numbers, squares);
}
#endif

void run(const txlane::queue<int>& numbers, const txlane::queue<long>& squares) {
#ifdef __CUDACC__
  if (numbers.device() == txlane::device::gpu) {
    square_kernel<<<2, 100>>>(numbers.ref(), squares.ref());
    return;
  }
#endif
  const std::jthread other(square_all, numbers.ref(), squares.ref());
  square_all(numbers.ref(), squares.ref());
}

}  // namespace

int main() try {
  std::vector<int> given(1000);
  std::iota(given.begin(), given.end(), 1);
  txlane::queue<int> numbers(given.size());  // on the GPU if there is one
  txlane::queue<long> squares(given.size());
  if (numbers.fill(given) != given.size()) return 1;
  run(numbers, squares);

  const std::vector<long> found = squares.drain();  // waits for the default stream
  std::cout << found.size() << " squares sum to " << std::reduce(found.begin(), found.end())
            << '\n';
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
