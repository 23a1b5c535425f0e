// The engines' kernels on a GPU: each is compiled, with the body, when a batch first needs it.
#include <array>
#include <atomic>
#include <mutex>
#include <vector>

#include <cuda_runtime_api.h>

#include <txlane/platform/announce.hpp>
#include <txlane/platform/launch.hpp>

#include "programs.hpp"

namespace txlane::detail::python {
namespace {

class gpu_body final : public compiled_body {
 public:
  gpu_body(body_shape sizes, std::function<std::string(const char*)> cubin_for)
      : compiled_body(sizes), cubin_for_(std::move(cubin_for)), kernels_(new_identity(table())) {}

  void bind(batch& work, fault_log faults, std::span<word> arguments,
            const std::function<void(std::span<word>)>& run) override {
    // As kernel.hpp's gpu_body.
    std::vector<word> parameter(words_of<fault_log>);
    give(parameter.data(), faults);
    parameter.insert(parameter.end(), arguments.begin(), arguments.end());
    const call now{.body = this, .parameter = parameter.data()};
    work.program = &now;
    // What a runtime has timed with a compiler in between is of no use to it.
    if (has_compiled_.exchange(false)) kernels_ = new_identity(table());
    work.kernels = kernels_;
    running = this;
    run(std::span(parameter).last(arguments.size()));
  }

 private:
  struct call {
    gpu_body* body;
    word* parameter;
  };

  /// kernel::resident_lanes is not told the program. It is called on the batch's own thread.
  static inline thread_local gpu_body* running = nullptr;

  static constexpr std::array names{"read_at_rest", "locking",   "distributed", "short_locking",
                                    "discovery",    "execution", "relay"};

  static kernel_table table() {
    return {.reads_at_rest = entry<round_kernel<read_at_rest>, 0>(),
            .locking = entry<round_kernel<attempt>, 1>(),
            .distributed = entry<step_kernel, 2>(),
            .short_locking = entry<round_kernel<short_attempt>, 3>(),
            .discovery = entry<discovery_kernel, 4>(),
            .execution = entry<execution_kernel, 5>(),
            .relay = entry<relay_kernel, 6>()};
  }

  template <class Engine, size_t Which>
  static kernel entry() {
    const auto resident = [](const backend& on, launch_shape shape) {
      return resident_lanes_of(running->function<Engine>(Which), on, shape);
    };
    const auto start = [](backend& on, stream queue, launch_shape shape, const void* plan,
                          const void* program) {
      const call& now = *static_cast<const call*>(program);
      std::array<void*, 3> arguments{const_cast<void*>(plan), now.parameter, &shape.lanes};
      launch_function(now.body->function<Engine>(Which), on, queue, shape, arguments.data());
    };
    return {.resident_lanes = resident, .launch = start};
  }

  /// The code is never unloaded: that would wait for every kernel on the GPU.
  template <class Engine>
  gpu_function function(size_t which) {
    const std::scoped_lock lock(mutex_);
    cudaKernel_t& loaded = loaded_.at(which);
    if (loaded == nullptr) {
      const std::string cubin = cubin_for_(names.at(which));
      cudaLibrary_t library = nullptr;
      gpu::check(
          cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
          "loading a compiled body");
      gpu::check(cudaLibraryGetKernel(&loaded, library, "txlane_kernel"),
                 "loading a compiled body");
      has_compiled_ = true;
    }
    return {.address = loaded,
            .block_lanes = Engine::most_block_lanes,
            .lane_bytes = Engine::shared_bytes_for_a_lane};
  }

  std::function<std::string(const char*)> cubin_for_;
  std::mutex mutex_;
  std::array<cudaKernel_t, names.size()> loaded_{};
  std::atomic<const kernel_table*> kernels_;
  std::atomic<bool> has_compiled_{false};
};

}  // namespace

std::unique_ptr<compiled_body> make_gpu_body(body_shape shape,
                                             std::function<std::string(const char*)> cubin_for) {
  return std::make_unique<gpu_body>(shape, std::move(cubin_for));
}

int current_gpu() {
  int ordinal = 0;
  gpu::check(cudaGetDevice(&ordinal), "querying the GPU");
  return ordinal;
}

int gpu_architecture() {
  cudaDeviceProp found{};
  gpu::check(cudaGetDeviceProperties(&found, current_gpu()), "querying the GPU");
  return (10 * found.major) + found.minor;
}

void wait_for_gpu(int ordinal) noexcept {
  int before = 0;
  if (cudaGetDevice(&before) != cudaSuccess || cudaSetDevice(ordinal) != cudaSuccess) return;
  cudaDeviceSynchronize();
  cudaSetDevice(before);
}

}  // namespace txlane::detail::python
