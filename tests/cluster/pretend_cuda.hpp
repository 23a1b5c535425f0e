// A mock of the CUDA runtime with three GPUs that have no access to each other, for one thread.
//
// Only the current GPU's memory is mapped, so code that follows another's pointer crashes. A call
// fails if it has another GPU's stream or pool, or memory that another GPU's stream may still use.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>

namespace txlane::test {

struct pretend_cuda {
  static constexpr int gpus = 3;

  std::vector<std::string> refusals;  ///< also those whose error a destructor has dropped
  int peer_copies = 0;
  int waits = 0;         ///< for all kernels, or for a stream that has not just been found idle
  bool stalled = false;  ///< another's kernel holds up every stream
  int pool_blocks = 0;
  int loose_blocks = 0;       ///< pinned, or from outside a pool
  int allocations_left = -1;  ///< from the pools, until one fails; negative for no limit
};

pretend_cuda& cuda();

/// A default stream is the current GPU's.
int gpu_of(cudaStream_t stream);
/// Whether work has been started on some stream, and not waited for.
bool any_stream_is_busy();
/// Notes a kernel on the stream.
void note_launch(cudaStream_t stream);

}  // namespace txlane::test
