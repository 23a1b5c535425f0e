// Tells the library that the program has code for a GPU, so that `device::automatic` may choose
// one.
#pragma once

#include <txlane/platform/gpu.hpp>

#ifdef __CUDACC__
namespace txlane::detail {

// Runs before ordinary static constructors, which may make a runtime or a queue.
__attribute__((constructor(101))) inline void announce_device_code() { gpu::note_device_code(); }

}  // namespace txlane::detail
#endif
