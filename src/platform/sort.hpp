// Sorts a device's memory.
#pragma once

#include <algorithm>

#include <txlane/platform/gpu.hpp>

// CUB's merge sort lets each of its kernels start before the last has ended. In CUDA 13.0 one reads
// its input too early, and faults when other streams are busy (NVIDIA/cccl, pull request 5456). So
// the overlap is turned off, before any other use of CUB. That version has no switch for it.
#ifdef __CUDACC__
#define CCCL_DISABLE_PDL
#include <cub/version.cuh>
#if CUB_VERSION <= 300001
#include <cuda/std/__cccl/cuda_capabilities.h>
#undef _CCCL_HAS_PDL
#define _CCCL_HAS_PDL 0  // NOLINT(bugprone-reserved-identifier,cppcoreguidelines-macro-usage)
#endif
#include <cub/device/device_merge_sort.cuh>
#if CUB_VERSION <= 300001
static_assert(_CCCL_HAS_PDL == 0, "CUB has turned the overlap on again");
#endif
#endif

namespace txlane::detail {

struct in_own_order {
  template <class T>
  TXLANE_DETAIL_INLINE bool operator()(const T& a, const T& b) const {
    return a < b;
  }
};

/// By `operator<`. On a GPU it waits for nothing, and `scratch` must be kept until it is done.
template <class T>
void start_sort(const std::shared_ptr<backend>& on, [[maybe_unused]] stream queue, T* items,
                u32 count, [[maybe_unused]] buffer& scratch) {
  if (on->kind() == device::cpu) return std::sort(items, items + count);
#ifdef __CUDACC__
  size_t bytes = 0;
  const auto sort = [&](void* memory) {
    gpu::check(cub::DeviceMergeSort::SortKeys(memory, bytes, items, count, in_own_order{}, queue),
               "sorting");
  };
  sort(nullptr);
  if (scratch.bytes() < bytes) scratch = buffer(on, 2 * bytes, 1, queue);
  sort(scratch.data());
#endif
}

}  // namespace txlane::detail
