// CUDA's memory where several GPUs, or other people's kernels, are about.
#pragma once

#include <cuda_runtime_api.h>

#include <txlane/platform/gpu.hpp>

namespace txlane::detail::gpu {

template <class Handle, cudaError_t (*Destroy)(Handle*)>
struct destroyer {
  void operator()(Handle* handle) const noexcept { Destroy(handle); }
};
using owned_stream = std::unique_ptr<CUstream_st, destroyer<CUstream_st, cudaStreamDestroy>>;

/// On the current GPU.
owned_stream make_stream(unsigned flags);

int current();

/// For what a query of a stream or an event has returned. It leaves no "not ready" behind as the
/// thread's last error.
bool is_under_way(cudaError_t answer);

/// Makes a GPU the thread's current one for a scope.
class selection {
 public:
  explicit selection(int ordinal) noexcept;
  selection(const selection&) = delete;
  selection(selection&&) = delete;
  selection& operator=(const selection&) = delete;
  selection& operator=(selection&&) = delete;
  ~selection();

  /// Throws if that has failed.
  void require() const { check(result_, "selecting a GPU"); }

 private:
  int before_ = 0;
  cudaError_t result_;
  bool changed_ = false;
};

/// For a scope, lets the thread allocate, free and wait while some stream is being captured. CUDA
/// would otherwise refuse those calls, on any stream, and void the capture.
class relaxed_capture {
 public:
  relaxed_capture() noexcept { cudaThreadExchangeStreamCaptureMode(&other_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture(relaxed_capture&&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  relaxed_capture& operator=(relaxed_capture&&) = delete;
  ~relaxed_capture() { cudaThreadExchangeStreamCaptureMode(&other_); }

 private:
  cudaStreamCaptureMode other_ = cudaStreamCaptureModeRelaxed;
};

cudaPointerAttributes describe(const void* address);

/// Copies between any two kinds of memory, after the earlier work of a stream of the current GPU.
/// It waits only where neither end is on that GPU and one is on another.
void start_copy(void* to, const void* from, size_t bytes, stream on);

// Freeing memory from outside a pool waits for every kernel, which a destructor may not do. So
// these blocks are freed when the current GPU is next asked for one. A tiny one is reused instead.

/// Host memory that every GPU can use.
std::shared_ptr<void> pinned_block(size_t bytes);
std::shared_ptr<void> device_block(size_t bytes);

}  // namespace txlane::detail::gpu
