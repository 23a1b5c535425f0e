// Runs a function on many lanes of a backend: GPU threads or CPU threads.
#pragma once

#include <txlane/platform/error.hpp>
#include <txlane/platform/gpu.hpp>

namespace txlane::detail {
inline namespace TXLANE_DETAIL_COMPILER {

#ifdef __CUDACC__
// The most threads on a multiprocessor, or on some GPUs a little fewer.
#if defined(__CUDA_ARCH__) && \
    (__CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000)
#define TXLANE_DETAIL_RESIDENT_LANES 2048
#else
#define TXLANE_DETAIL_RESIDENT_LANES 1024
#endif

/// The largest block that `Work` is launched in.
template <class Work>
inline constexpr u32 block_lanes = 128;
template <class Work>
  requires requires { Work::most_block_lanes; }
inline constexpr u32 block_lanes<Work> = Work::most_block_lanes;

/// How many such blocks a multiprocessor must hold, which limits their registers; 0 for any number.
template <class Work>
inline constexpr u32 resident_blocks = 0;
template <class Work>
  requires requires { Work::fewest_blocks; }
inline constexpr u32 resident_blocks<Work> =
    smaller(Work::fewest_blocks, TXLANE_DETAIL_RESIDENT_LANES / block_lanes<Work>);

template <class Work>
__global__ void __launch_bounds__(block_lanes<Work>, resident_blocks<Work>)
    lanes_kernel(const __grid_constant__ Work work, u32 lanes) {
  const u32 lane = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (lane < lanes) work(lane);
}
#else
[[noreturn]] inline void throw_not_compiled_for_gpu() {
  throw error(
      "this body was compiled without CUDA, but the runtime is on a GPU: compile its file with "
      "nvcc, or make the runtime with {.device = txlane::device::cpu}");
}
#endif

/// How many lanes of `Work` the backend can run at one time.
template <class Work>
u32 resident_lanes(const backend& on) {
  if (on.kind() == device::cpu) return on.processors();
#ifdef __CUDACC__
  int blocks = 0;
  gpu::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, lanes_kernel<Work>,
                                                           block_lanes<Work>, 0),
             "sizing a kernel's launch");
  return static_cast<u32>(blocks > 0 ? blocks : 1) * block_lanes<Work> * on.processors();
#else
  throw_not_compiled_for_gpu();
#endif
}

/// Calls `work(lane)` for each lane. On a GPU it returns before they finish. Work that uses block
/// collectives gives a `block` size that divides `lanes`.
template <class Work>
void launch(backend& on, [[maybe_unused]] stream queue, u32 lanes, const Work& work,
            [[maybe_unused]] u32 block = 0) {
  if (on.kind() == device::cpu) {
    on.run_threads(lanes, [&work](u32 lane) { work(lane); });
    return;
  }
#ifdef __CUDACC__
  // A narrow launch spreads over more multiprocessors as single warps.
  if (block == 0) block = lanes >= block_lanes<Work> * on.processors() ? block_lanes<Work> : 32;
  void* arguments[] = {const_cast<Work*>(&work), &lanes};
  const cudaLaunchConfig_t shape{.gridDim = dim3((lanes + block - 1) / block),
                                 .blockDim = dim3(block),
                                 .dynamicSmemBytes = 0,
                                 .stream = queue,
                                 .attrs = nullptr,
                                 .numAttrs = 0};
  gpu::check(cudaLaunchKernelExC(&shape, reinterpret_cast<const void*>(&lanes_kernel<Work>),
                                 static_cast<void**>(arguments)),
             "launching a kernel");
#else
  throw_not_compiled_for_gpu();
#endif
}

/// Gives each lane its share of the indices: interleaved on a GPU, in one block on a CPU.
template <class Work>
struct share_of_indices {
  Work work;
  size_t count;
  u32 lanes;

  TXLANE_FN void operator()(u32 lane) const {
#ifdef __CUDA_ARCH__
    for (size_t i = lane; i < count; i += lanes) work(i);
#else
    const size_t each = (count + lanes - 1) / lanes;
    for (size_t i = lane * each; i < smaller(count, (lane + 1) * each); ++i) work(i);
#endif
  }
};

/// Calls `work(i)` for each i below `count`, on at most `lanes` lanes. On a GPU it returns
/// before they finish.
template <class Work>
void start_each_index(backend& on, stream queue, size_t count, const Work& work, u32 lanes = ~0U) {
  if (count == 0) return;
  lanes = smaller(lanes, resident_lanes<share_of_indices<Work>>(on));
  lanes = static_cast<u32>(smaller<size_t>(lanes, count));
  launch(on, queue, lanes, share_of_indices<Work>{work, count, lanes});
}

template <class Work>
void for_each_index(backend& on, stream queue, size_t count, const Work& work, u32 lanes = ~0U) {
  start_each_index(on, queue, count, work, lanes);
  on.wait(queue);
}

}  // namespace TXLANE_DETAIL_COMPILER
}  // namespace txlane::detail
