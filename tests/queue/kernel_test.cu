// Every variant in users' own kernels of awkward shapes. It is also built with -G.
#include <algorithm>

#include "support/devices.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

using detail::word;
using enum queue_variant;
using ::testing::ElementsAre;

TXLANE_GPU_SUITE(queue_kernels);

__device__ unsigned thread_id() {
  const unsigned row = threadIdx.y + (blockDim.y * (threadIdx.z + (blockDim.z * blockIdx.x)));
  return threadIdx.x + (blockDim.x * row);
}

/// Every `every`th thread pushes its number to one queue, and moves an item from there to another.
template <queue_variant Variant>
__global__ void relay(queue_ref<unsigned, Variant> first, queue_ref<unsigned, Variant> second,
                      unsigned every) {
  unsigned item = thread_id();
  const bool active = item % every == every - 1;
  if (Variant == warp && !active) return;
  const bool pushed = first.push(item, active);
  const bool popped = first.try_pop(item, active);
  if (pushed != active || popped != active || second.try_push(item, active) != active) __trap();
}

template <queue_variant Variant>
void expect_relay_in_any_shape() {
  for (const dim3 shape : {dim3(1), dim3(32), dim3(45), dim3(5, 13), dim3(3, 5, 7), dim3(16, 16)}) {
    for (const unsigned every : {1U, 2U, 61U}) {
      const unsigned threads = 3 * shape.x * shape.y * shape.z;
      const queue<unsigned> first(threads, device::gpu);
      queue<unsigned> second(threads, device::gpu);
      relay<<<3, shape>>>(first.ref<Variant>(), second.ref<Variant>(), every);
      std::vector<unsigned> expected;
      for (unsigned id = every - 1; id < threads; id += every) expected.push_back(id);
      std::vector<unsigned> found = second.drain();
      std::ranges::sort(found);
      ASSERT_EQ(found, expected) << threads << " threads, every " << every;
    }
  }
}

TEST_P(queue_kernels, every_variant_works_in_any_shape_with_any_threads_sitting_out) {
  expect_relay_in_any_shape<warp>();
  expect_relay_in_any_shape<block>();
  expect_relay_in_any_shape<hybrid>();
  expect_relay_in_any_shape<dynamic>();
}

/// Odd lanes feed even lanes of the same warp, through a queue too small for them all.
__global__ void feed_neighbours(queue_ref<unsigned> items, word* sum) {
  unsigned item = thread_id();
  if (item % 2 == 1) items.push(item);
  else if (items.pop(item)) atomicAdd(sum, item);
}

TEST_P(queue_kernels, lanes_of_one_warp_may_wait_for_each_other) {
  const queue<unsigned> items(1, device::gpu);
  const device_vector<word> sum(raw(), 1);
  feed_neighbours<<<2, 50>>>(items.ref(), sum.data());
  EXPECT_THAT(sum.to_vector(), ElementsAre(50 * 50));
}

__global__ void push_by_parity(queue_ref<unsigned> even, queue_ref<unsigned> odd) {
  (thread_id() % 2 == 0 ? even : odd).try_push(thread_id());
}

TEST_P(queue_kernels, one_call_may_name_different_queues_and_keeps_to_the_callers_stream) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  {
    queue<unsigned> even(8, device::gpu, stream);
    queue<unsigned> odd(8, device::gpu, stream);
    push_by_parity<<<1, 5, 0, stream>>>(even.ref(), odd.ref());
    EXPECT_EQ(even.size(stream), 3);
    EXPECT_THAT(even.drain(stream), ::testing::UnorderedElementsAre(0, 2, 4));
    EXPECT_THAT(odd.drain(stream), ::testing::UnorderedElementsAre(1, 3));
  }
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

/// The last thread of the block closes the queue long after the first has entered the call.
template <queue_variant Variant>
__global__ void close_then_push(queue_ref<unsigned, Variant> items) {
  const bool last = thread_id() == blockDim.x - 1;
  if (thread_id() >= 32) __nanosleep(100'000);
  if (last) items.close();
  if (items.try_push(1) && last) __trap();
}

TEST_P(queue_kernels, a_threads_push_fails_after_its_own_close) {
  const queue<unsigned> items(64, device::gpu);
  close_then_push<<<1, 64>>>(items.ref<block>());
  EXPECT_TRUE(items.size() < 64 && items.closed());
}

__global__ void echo(queue_ref<unsigned> in, queue_ref<unsigned> out) {
  for (unsigned item = 0; in.pop(item);) out.push(item);
}

TEST_P(queue_kernels, the_host_fills_and_drains_beside_a_waiting_kernel) {
  if (launches_are_serialized()) GTEST_SKIP() << "nothing can run beside a kernel";
  cudaStream_t kernels = nullptr;
  cudaStream_t hosts = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&kernels, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaStreamCreateWithFlags(&hosts, cudaStreamNonBlocking), cudaSuccess);
  {
    queue<unsigned> in(2, device::gpu, hosts);
    queue<unsigned> out(2, device::gpu, hosts);
    echo<<<1, 1, 0, kernels>>>(in.ref(), out.ref());
    std::vector<unsigned> echoed;
    for (unsigned next = 0; echoed.size() < 20;) {
      if (next < 20) next += static_cast<unsigned>(in.fill(std::array{next}, hosts));
      std::ranges::copy(out.drain(hosts), std::back_inserter(echoed));
    }
    in.close();
    EXPECT_EQ(cudaStreamSynchronize(kernels), cudaSuccess);
    EXPECT_EQ(echoed, indices(20));
  }
  EXPECT_EQ(cudaStreamDestroy(kernels), cudaSuccess);
  EXPECT_EQ(cudaStreamDestroy(hosts), cudaSuccess);
}

#ifndef __CUDACC_DEBUG__
/// No pair may be refused, and what comes out must add up to what went in.
__global__ void pairs(queue_ref<unsigned, block> items, unsigned steps, word* balance) {
  word sum = 0;
  for (unsigned step = 0; step < steps; ++step) {
    unsigned item = detail::scramble((thread_id() * steps) + step);
    sum += item;
    if (!items.try_push(item) || !items.try_pop(item)) __trap();
    sum -= item;
  }
  atomicAdd(balance, sum);
}

TEST_P(queue_kernels, progress_goes_on_past_2_to_the_33_tickets) {
  constexpr unsigned threads = 1U << 17U;
  queue<unsigned> items(threads + 3, device::gpu);
  const device_vector<word> balance(raw(), 1);
  pairs<<<threads / 512, 512>>>(items.ref<block>(), (1U << 16U) + 1, balance.data());
  EXPECT_THAT(balance.to_vector(), ElementsAre(0));
  EXPECT_EQ(items.fill(std::array{1U, 2U}), 2);
  EXPECT_THAT(items.drain(), ElementsAre(1, 2));
}
#endif

}  // namespace
}  // namespace txlane::test
