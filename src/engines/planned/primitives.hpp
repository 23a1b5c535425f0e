// A stable sort and a scan of a device's memory. On a GPU they are CUB's, and wait for nothing.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include <txlane/platform/gpu.hpp>

#include "engines/planned/planning.hpp"

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#endif

namespace txlane::detail {

#ifdef __CUDACC__
/// Calls `algorithm(memory, bytes)` twice, as CUB wants.
template <class Algorithm>
void run_cub(const site& at, scratch& temporary, const char* doing, Algorithm algorithm) {
  // CUB would take an error that the caller has handled for its own.
  static_cast<void>(cudaGetLastError());
  size_t bytes = 0;
  gpu::check(algorithm(nullptr, bytes), doing);
  gpu::check(algorithm(temporary.at_least<char>(at, bytes + 1), bytes), doing);
}
#endif

struct pairs {
  word* keys = nullptr;
  u32* values = nullptr;
};

/// Returns the one of the two that will hold the result. The keys differ only in `varying` bits,
/// and the values ascend.
inline pairs start_sort(const site& at, pairs given, [[maybe_unused]] pairs spare, u32 count,
                        word varying, scratch& temporary) {
  if (varying == 0) return given;
#ifdef __CUDACC__
  if (at.on_gpu()) {
    cub::DoubleBuffer keys(given.keys, spare.keys);
    cub::DoubleBuffer values(given.values, spare.values);
    run_cub(at, temporary, "sorting", [&](void* memory, size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, values, count,
                                             std::countr_zero(varying),
                                             static_cast<int>(std::bit_width(varying)), at.queue);
    });
    return {keys.Current(), values.Current()};
  }
#endif
  using pair = std::pair<word, u32>;
  const std::span all(temporary.at_least<pair>(at, count), count);
  for (u32 i = 0; i < count; ++i) all[i] = {given.keys[i], given.values[i]};
  std::ranges::sort(all);
  for (u32 i = 0; i < count; ++i) std::tie(given.keys[i], given.values[i]) = all[i];
  return given;
}

struct add_up {
  template <class Number>
  TXLANE_FN Number operator()(Number a, Number b) const {
    return a + b;
  }
};

/// Item i of the result combines `item_at(0)` to `item_at(i)`.
template <class T, class ItemAt, class Combine>
void start_scan([[maybe_unused]] const site& at, ItemAt item_at, Combine combine, T* result,
                u32 count, [[maybe_unused]] scratch& temporary) {
#ifdef __CUDACC__
  if (at.on_gpu()) {
    const auto items = thrust::make_transform_iterator(thrust::counting_iterator<u32>(0), item_at);
    return run_cub(at, temporary, "scanning", [&](void* memory, size_t& bytes) {
      return cub::DeviceScan::InclusiveScan(memory, bytes, items, result, combine, count, at.queue);
    });
  }
#endif
  for (u32 i = 0; i < count; ++i)
    result[i] = i == 0 ? item_at(i) : combine(result[i - 1], item_at(i));
}

}  // namespace txlane::detail
