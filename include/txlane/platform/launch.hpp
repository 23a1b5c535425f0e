// Runs a function on many lanes of a backend: GPU threads or CPU threads.
#pragma once

#include <mutex>
#include <utility>

#include <txlane/platform/error.hpp>
#include <txlane/platform/gpu.hpp>
#include <txlane/platform/launch_shape.hpp>

namespace txlane::detail {
inline namespace TXLANE_DETAIL_COMPILER {

#ifdef __CUDACC__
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

/// The shared memory that each lane of `Work` needs, beside what its launch asks for.
template <class Work>
inline constexpr u32 lane_bytes = 0;
template <class Work>
  requires requires { Work::shared_bytes_for_a_lane; }
inline constexpr u32 lane_bytes<Work> = Work::shared_bytes_for_a_lane;

// Separately compiled functions take what registers they like, and no kernel may then have fewer.
#ifdef __CUDACC_RDC__
#define TXLANE_DETAIL_BOUNDS(Work)
#else
#define TXLANE_DETAIL_BOUNDS(Work) __launch_bounds__(block_lanes<Work>, resident_blocks<Work>)
#endif

template <class Work>
__global__ void TXLANE_DETAIL_BOUNDS(Work)
    lanes_kernel(const __grid_constant__ Work work, u32 lanes) {
  const u32 lane = (blockIdx.x * blockDim.x) + threadIdx.x;
  if (lane < lanes) work(lane);
}

/// A kernel that nvcc or a run-time compiler has made.
struct gpu_function {
  const void* address;
  u32 block_lanes;
  u32 lane_bytes;
};

template <class Work>
gpu_function function_for() {
  return {reinterpret_cast<const void*>(&lanes_kernel<Work>), block_lanes<Work>, lane_bytes<Work>};
}

/// It never lowers the limit, which other threads and captured graphs may be relying on.
inline void allow_shared_memory(gpu_function of, u32 bytes) {
  constexpr u32 allowed_anyway = 47 << 10U;
  if (bytes <= allowed_anyway) return;
  static std::mutex raising;
  const std::scoped_lock lock(raising);
  cudaFuncAttributes now{};
  gpu::check(cudaFuncGetAttributes(&now, of.address), "giving a kernel its shared memory");
  if (std::cmp_greater_equal(now.maxDynamicSharedSizeBytes, bytes)) return;
  gpu::check(cudaFuncSetAttribute(of.address, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  static_cast<int>(bytes)),
             "giving a kernel its shared memory");
}

inline u32 resident_lanes_of(gpu_function of, const backend& on, launch_shape shape) {
  const u32 block = shape.block != 0 ? shape.block : of.block_lanes;
  shape.shared_bytes += block * of.lane_bytes;
  if (shape.shared_bytes > on.shared_bytes()) return 0;
  allow_shared_memory(of, shape.shared_bytes);
  int blocks = 0;
  gpu::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                 &blocks, of.address, static_cast<int>(block), shape.shared_bytes),
             "sizing a kernel's launch");
  return static_cast<u32>(blocks) * block * on.processors();
}

inline void launch_function(gpu_function of, const backend& on, stream queue, launch_shape shape,
                            void** arguments) {
  // A narrow launch spreads over more multiprocessors as single warps.
  if (shape.block == 0)
    shape.block = shape.lanes >= of.block_lanes * on.processors() ? of.block_lanes : 32;
  // Unused shared memory keeps further blocks out. A small part is enough for that, and leaves the
  // rest to the L1 cache. CUDA adds 1 KiB to each block's.
  shape.shared_bytes += shape.block * of.lane_bytes;
  const bool narrowed = shape.blocks_per_processor != 0;
  const u32 all = on.shared_bytes() + 1024;
  const u32 ballast =
      smaller(larger(64U << 10U, shape.blocks_per_processor * (shape.shared_bytes + 1024)), all);
  cudaLaunchAttribute carve{.id = cudaLaunchAttributePreferredSharedMemoryCarveout};
  carve.val.sharedMemCarveout = 100 * ballast / all;
  if (narrowed)
    shape.shared_bytes =
        larger(shape.shared_bytes, ((ballast / shape.blocks_per_processor) & ~127U) - 1024);
  allow_shared_memory(of, shape.shared_bytes);
  const cudaLaunchConfig_t config{.gridDim = dim3((shape.lanes + shape.block - 1) / shape.block),
                                  .blockDim = dim3(shape.block),
                                  .dynamicSmemBytes = shape.shared_bytes,
                                  .stream = queue,
                                  .attrs = &carve,
                                  .numAttrs = narrowed ? 1U : 0U};
  gpu::check(cudaLaunchKernelExC(&config, of.address, arguments), "launching a kernel");
}
#else
[[noreturn]] inline void throw_not_compiled_for_gpu() {
  throw error(
      "this body was compiled without CUDA, but the runtime is on a GPU: compile its file with "
      "nvcc, or make the runtime with {.device = txlane::device::cpu}");
}
#endif

/// How many lanes of `Work` the backend can run at one time. 0 if not even one block fits.
template <class Work>
u32 resident_lanes(const backend& on, [[maybe_unused]] launch_shape shape = {}) {
  if (on.kind() == device::cpu) return on.processors();
#ifdef __CUDACC__
  return resident_lanes_of(function_for<Work>(), on, shape);
#else
  throw_not_compiled_for_gpu();
#endif
}

/// Calls `work(lane)` for each lane. On a GPU it returns before they finish.
template <class Work>
void launch(backend& on, [[maybe_unused]] stream queue, launch_shape shape, const Work& work) {
  if (on.kind() == device::cpu) {
    on.run_threads(shape.lanes, [&work](u32 lane) { work(lane); });
    return;
  }
#ifdef __CUDACC__
  void* arguments[] = {const_cast<Work*>(&work), &shape.lanes};
  launch_function(function_for<Work>(), on, queue, shape, static_cast<void**>(arguments));
#else
  throw_not_compiled_for_gpu();
#endif
}

template <class Work>
void launch(backend& on, stream queue, u32 lanes, const Work& work, u32 block = 0) {
  launch(on, queue, launch_shape{.lanes = lanes, .block = block}, work);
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

/// The same for light work that the caller starts often: it asks the device nothing, and wakes a
/// CPU thread only for enough items.
template <class Work>
void start_light_work(backend& on, stream queue, u32 count, const Work& work) {
  if (count == 0) return;
  const u32 lanes = on.kind() == device::gpu ? count : smaller(1 + (count / 4096), on.processors());
  launch(on, queue, lanes, share_of_indices<Work>{work, count, lanes});
}

template <class Work>
void for_each_index(backend& on, stream queue, size_t count, const Work& work, u32 lanes = ~0U) {
  start_each_index(on, queue, count, work, lanes);
  on.wait(queue);
}

}  // namespace TXLANE_DETAIL_COMPILER
}  // namespace txlane::detail
