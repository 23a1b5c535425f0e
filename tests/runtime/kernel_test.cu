// Users' own kernels in awkward shapes, and users' own streams. It is also built with -G.
#include <atomic>
#include <thread>

#include <thrust/device_vector.h>

#include "support/bank.hpp"
#include "support/devices.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

TXLANE_GPU_SUITE(own_kernels);

/// Neighbouring lanes take the same two accounts in opposite orders. Only some lanes take part,
/// and some have returned before the others begin.
__global__ void cross_pay(context ctx, array_ref<std::int64_t> balance, unsigned every,
                          array_ref<int> entered) {
  const unsigned id = threadIdx.x + (blockDim.x * (threadIdx.y + (blockDim.y * blockIdx.x)));
  if (id % 7 == 6) return;
  if (id % every == every - 1) {
    const unsigned side = (id / every) % 2;
    const auto done = atomically(ctx, [&](transaction& tx) {
      tx.write(entered[side], tx.read(entered[side]) + 1);
      return pay{balance}(tx, {.from = side, .to = 1 - side, .amount = 1});
    });
    const auto sum = read_only(
        ctx, [&](read_transaction& tx) { return tx.read(balance[0]) + tx.read(balance[1]); });
    if (done.status != status::committed || !done.value || sum.value != 20'000) __trap();
  }
}

TEST_P(own_kernels, finish_in_any_shape_from_any_subset_of_a_warp) {
  for (const dim3 block : {dim3(1), dim3(32), dim3(45), dim3(5, 13), dim3(16, 16)}) {
    for (const unsigned every : {1U, 2U}) {
      const array<std::int64_t> accounts(rt(), 2, 10'000);
      const array<int> entered(rt(), 2);
      cross_pay<<<3, block>>>(rt().context(), accounts.ref(), every, entered.ref());
      int expected[2] = {};
      for (unsigned id = 0; id < 3 * block.x * block.y; ++id) {
        if (id % 7 != 6 && id % every == every - 1) ++expected[(id / every) % 2];
      }
      EXPECT_THAT(entered.to_vector(), ElementsAre(expected[0], expected[1]));
      EXPECT_EQ(accounts.to_vector()[0], 10'000 - expected[0] + expected[1]);
    }
  }
}

TEST_P(own_kernels, batch_lanes_that_cross_each_other_all_commit) {
  const array<std::int64_t> accounts(rt(), 64, 10);
  std::vector<transfer> crossing;
  for (std::uint32_t i = 0; i < 45; ++i)
    crossing.push_back({.from = i, .to = i ^ 1U, .amount = i == 44 ? 0 : 1});
  const thrust::device_vector<transfer> on_device(crossing);
  EXPECT_THAT(rt().update(on_device, pay{accounts.ref()}).results, Each(true));
  EXPECT_THAT(accounts.to_vector(), Each(10));
}

__global__ void try_context(context ctx, status* ending) {
  *ending = atomically(ctx, [](transaction&) {}).status;
}

TEST_P(own_kernels, a_context_works_only_on_its_own_kind_of_device) {
  runtime on_cpu({.device = device::cpu});
  const device_vector<status> ending(raw(), 1);
  try_context<<<1, 1>>>(on_cpu.context(), ending.data());
  EXPECT_THAT(ending.to_vector(), ElementsAre(status::wrong_runtime));
  EXPECT_EQ(atomically(rt().context(), [](transaction&) {}).status, status::wrong_runtime);
}

TEST_P(own_kernels, a_cpu_runtime_takes_inputs_from_the_gpu) {
  runtime on_cpu({.device = device::cpu});
  const array<std::int64_t> accounts(on_cpu, thrust::device_vector<std::int64_t>(2, 5));
  on_cpu.update(thrust::device_vector<transfer>(1, {.from = 0, .to = 1, .amount = 2}),
                pay{accounts.ref()});
  EXPECT_THAT(accounts.to_vector(), ElementsAre(3, 7));
}

__global__ void write_late(transfer* input) {
  detail::pause(5'000'000);
  *input = {.from = 0, .to = 1, .amount = 4};
}

TEST_P(own_kernels, work_on_the_callers_stream_follows_it_and_avoids_the_default_stream) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  const device_vector<transfer> input(raw(), 1);
  const auto use_stream = [&] {
    const array<std::int64_t> accounts(rt(), 2, 10, stream);
    cudaMemsetAsync(input.data(), 0, sizeof(transfer), stream);
    write_late<<<1, 1, 0, stream>>>(input.data());
    EXPECT_THAT(rt().update(input.span(), pay{accounts.ref()}, stream).results, ElementsAre(true));
    EXPECT_THAT(accounts.to_vector(stream), ElementsAre(6, 14));
  };
  use_stream();  // loads the kernels, which may wait for the whole device

  // With the default stream held up, any use of it would hang. Tools that run one thing at a time
  // would too.
  if (!launches_are_serialized()) {
    std::atomic<bool> finished{false};
    const auto hold = [](void* flag) {
      while (!*static_cast<std::atomic<bool>*>(flag)) std::this_thread::yield();
    };
    ASSERT_EQ(cudaLaunchHostFunc(cudaStreamLegacy, hold, &finished), cudaSuccess);
    use_stream();
    finished = true;
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  }
  cudaStreamDestroy(stream);
}

__global__ void write_late(context ctx, array_ref<int> values, int value) {
  detail::pause(20'000'000);
  expect_commit(atomically(ctx, [&](transaction& tx) { tx.write(values[0], value); }));
}

TEST_P(own_kernels, a_call_with_no_stream_follows_the_work_on_either_default_stream) {
  const array<int> values(rt(), 1);
  const context ctx = rt().context();
  EXPECT_THAT(values.to_vector(), ElementsAre(0));  // loads the kernel, which waits for the device
  write_late<<<1, 1, 0, cudaStreamLegacy>>>(ctx, values.ref(), 1);
  EXPECT_THAT(values.to_vector(), ElementsAre(1));
  write_late<<<1, 1, 0, cudaStreamPerThread>>>(ctx, values.ref(), 2);
  EXPECT_THAT(values.to_vector(), ElementsAre(2));
}

/// Every thread divides by what it reads, and reads back what it writes, whether it has lost or
/// not.
__global__ void divide(context ctx, array_ref<int> narrow, array_ref<int3> wide) {
  expect_commit(atomically(ctx, [&](transaction& tx) {
    const int first = tx.read(narrow[threadIdx.x % 2]);
    const int3 row = tx.read(wide[0]);
    tx.write(narrow[threadIdx.x % 2], first + 1);
    tx.write(wide[0], {row.x + 1, row.y + 1, row.z});
    if (first < 5 || row.x != row.y || row.z != 9 || tx.read(wide[0]).x != row.x + 1 ||
        tx.read(narrow[threadIdx.x % 2]) != first + 1)
      __trap();
  }));
}

TEST_P(own_kernels, a_lost_attempt_reads_its_own_writes_or_committed_values) {
  const array<int> narrow(rt(), 2, 5);
  const array<int3> wide(rt(), 1, {1, 1, 9});
  divide<<<8, 64>>>(rt().context(), narrow.ref(), wide.ref());
  EXPECT_THAT(narrow.to_vector(), Each(261));
  EXPECT_EQ(wide.to_vector()[0].x, 513);
}

__global__ void loop_after_failure(context ctx, array_ref<int> values) {
  expect_commit(atomically(ctx, [&](transaction& tx) {
    tx.write(values[threadIdx.x], 5);
    while (tx.read(values[threadIdx.x == 1 ? 99 : threadIdx.x]) != 5) {
    }
  }));
}

TEST_P(own_kernels, a_failed_attempt_that_loops_is_ended_rolled_back_and_reported) {
  const array<int> values(rt(), 3, 1);
  loop_after_failure<<<1, 3>>>(rt().context(), values.ref());
  EXPECT_THAT([&] { values.to_vector(); }, fails_with("tx.alive()"));
  EXPECT_THAT(values.to_vector(), ElementsAre(5, 1, 5));
}

TEST_P(own_kernels, a_batch_runs_after_an_error_that_the_caller_has_handled) {
  const array<std::int64_t> accounts(rt(), 2, 1000);
  void* memory = nullptr;
  ASSERT_EQ(cudaMalloc(&memory, std::size_t{1} << 50U), cudaErrorMemoryAllocation);
  const auto done =
      rt().update(std::vector<transfer>(500, {0, 1, 1}), pay{accounts.ref()}, in_order);
  EXPECT_GT(done.stats.engines.planned, 0);
  EXPECT_THAT(accounts.to_vector(), ElementsAre(500, 1500));
}

struct idle_lane {
  TXLANE_FN void operator()(unsigned /*lane*/) const {}
};

/// Another thread may be about to launch the same kernel with the larger amount.
TEST_P(own_kernels, a_launch_never_lowers_its_kernels_limit_of_shared_memory) {
  for (const unsigned kib : {60U, 50U})
    detail::launch(*raw().backend(), raw().queue(), {.lanes = 1, .shared_bytes = kib << 10U},
                   idle_lane{});
  raw().backend()->wait(raw().queue());
  cudaFuncAttributes found{};
  ASSERT_EQ(cudaFuncGetAttributes(&found, detail::lanes_kernel<idle_lane>), cudaSuccess);
  EXPECT_EQ(found.maxDynamicSharedSizeBytes, 60 << 10);
}

}  // namespace
}  // namespace txlane::test
