// The backend on a CUDA device.
#include <atomic>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <thread>
#include <tuple>

#include <link.h>

#include <txlane/platform/error.hpp>

#include "platform/gpu_backend_memory.hpp"
#include "platform/small_blocks.hpp"

namespace txlane::detail::gpu {
namespace {

/// What the pool keeps between batches, so that their results cost no call to the driver.
constexpr std::uint64_t pooled_bytes = std::uint64_t{1} << 30U;

using owned_pool =
    std::unique_ptr<CUmemPoolHandle_st, destroyer<CUmemPoolHandle_st, cudaMemPoolDestroy>>;

/// Null on a device that has no pools.
owned_pool make_pool(int ordinal) {
  int supported = 0;
  check(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, ordinal),
        "querying the GPU");
  if (supported == 0) return nullptr;
  cudaMemPoolProps where{};
  where.allocType = cudaMemAllocationTypePinned;
  where.location = {.type = cudaMemLocationTypeDevice, .id = ordinal};
  cudaMemPool_t made = nullptr;
  check(cudaMemPoolCreate(&made, &where), "creating a memory pool");
  owned_pool pool(made);
  std::uint64_t keep = pooled_bytes;
  check(cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &keep),
        "creating a memory pool");
  return pool;
}

/// A body that recurses gets only the stack that CUDA's limit gives, and an attempt would take most
/// of the default. With no memory for more, bodies that do not recurse still run.
void deepen_stacks() {
  constexpr size_t wanted = 4096;
  size_t bytes = 0;
  check(cudaDeviceGetLimit(&bytes, cudaLimitStackSize), "querying the GPU");
  if (bytes < wanted && cudaDeviceSetLimit(cudaLimitStackSize, wanted) != cudaSuccess)
    cudaGetLastError();
}

/// It gives up, since the stream may share a hardware queue with a kernel that never ends.
bool drains_soon(stream on) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  cudaError_t state = cudaStreamQuery(on);
  for (; is_under_way(state); state = cudaStreamQuery(on)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  // A pool gives up freed memory only at a synchronisation.
  return state == cudaSuccess && cudaStreamSynchronize(on) == cudaSuccess;
}

class gpu_backend final : public backend {
 public:
  gpu_backend(int ordinal, const allocator& users)
      : backend(users),
        ordinal_(ordinal),
        main_(make_stream(cudaStreamDefault)),
        side_(make_stream(cudaStreamNonBlocking)),
        pool_(make_pool(ordinal)) {
    check(cudaGetDeviceProperties(&properties_, ordinal), "querying the GPU");
    deepen_stacks();
  }
  gpu_backend(const gpu_backend&) = delete;
  gpu_backend(gpu_backend&&) = delete;
  gpu_backend& operator=(const gpu_backend&) = delete;
  gpu_backend& operator=(gpu_backend&&) = delete;
  ~gpu_backend() override {
    const selection own(ordinal_);
    const relaxed_capture destructors_may_run_in_one;
    small_.for_each([this](void* memory) { deallocate_own(memory); });
    // Driver 580 crashes in a later cudaMemPoolDestroy() if a pool's frees outlive their stream.
    if (drains_soon(side_.get())) return;
    std::ignore = side_.release();
    std::ignore = main_.release();
  }

  device kind() const override { return device::gpu; }
  std::string name() const override { return static_cast<const char*>(properties_.name); }
  u32 processors() const override { return static_cast<u32>(properties_.multiProcessorCount); }
  u32 shared_bytes() const override { return static_cast<u32>(properties_.sharedMemPerBlockOptin); }

  u32 siblings() const override { return count(); }
  std::shared_ptr<backend> open_sibling(u32 places) const override {
    const selection sibling(static_cast<int>((static_cast<u32>(ordinal_) + places) % count()));
    sibling.require();
    return make_backend(users_allocator());
  }

  stream enter(std::optional<stream> callers) override {
    check(cudaSetDevice(ordinal_), "selecting the GPU");
    if (callers) return *callers;
    // The main stream is ordered only with the legacy default stream.
    wait(cudaStreamPerThread);
    return main_.get();
  }
  stream side_stream() override { return side_.get(); }

  void deallocate(void* memory, size_t bytes) noexcept override {
    const selection own(ordinal_);
    const relaxed_capture destructors_may_run_in_one;
    if (users_allocator().deallocate) {
      // The pool frees in that stream's order, after its copies. The user's allocator would not.
      if (cudaStreamSynchronize(side_.get()) != cudaSuccess) cudaGetLastError();
    } else if (small_.keep(memory, bytes)) {
      return;
    }
    backend::deallocate(memory, bytes);
  }
  bool reaches(const void* address) const override {
    const cudaPointerAttributes found = describe(address);
    return found.type == cudaMemoryTypeManaged ||
           (found.type == cudaMemoryTypeDevice && found.device == ordinal_);
  }

  void zero(void* memory, size_t bytes, stream on) override {
    check(cudaMemsetAsync(memory, 0, bytes, on), "clearing GPU memory");
  }
  void copy(void* to, const void* from, size_t bytes, stream on) override {
    start_copy(to, from, bytes, on);
    wait(on);
  }
  void start_copy(void* to, const void* from, size_t bytes, stream on) override {
    const selection own(ordinal_);
    own.require();
    const relaxed_capture destructors_may_run_in_one;
    gpu::start_copy(to, from, bytes, on);
  }
  void wait(stream on) override { check(cudaStreamSynchronize(on), "waiting for the GPU"); }

  std::shared_ptr<void> host_memory(size_t bytes) override { return pinned_block(bytes); }
  std::shared_ptr<void> shareable_memory(size_t bytes) override { return device_block(bytes); }

  void run_threads(u32 /*lanes*/, const std::function<void(u32)>& /*work*/) override {
    throw error("a GPU runtime has no CPU threads");
  }

 private:
  void* allocate_own(size_t bytes, stream on) override {
    if (void* kept = small_.take(bytes)) return kept;
    bytes = small_blocks::rounded(bytes);
    void* memory = nullptr;
    // A pool would try to map all of an impossible request before it gave up.
    cudaError_t result = cudaErrorMemoryAllocation;
    if (bytes <= properties_.totalGlobalMem) {
      result = pool_ ? cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), on)
                     : cudaMalloc(&memory, bytes);
    }
    if (result == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw error("out of GPU memory: " + std::to_string(bytes) + " bytes were asked for");
    }
    check(result, "allocating GPU memory");
    return memory;
  }
  void deallocate_own(void* memory) noexcept override {
    if (pool_) cudaFreeAsync(memory, side_.get());
    else cudaFree(memory);
  }

  int ordinal_;
  cudaDeviceProp properties_{};
  owned_stream main_;
  owned_stream side_;
  owned_pool pool_;
  small_blocks small_;
};

/// Without the driver in the process, no address can be the GPU's.
bool driver_loaded() {
  static std::atomic<bool> loaded{false};
  if (!loaded) {
    // Asking by symbol would miss it: the CUDA runtime opens the driver privately.
    dl_iterate_phdr(
        [](dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
          if (std::string_view(library->dlpi_name).find("libcuda.so") != std::string_view::npos)
            loaded = true;
          return 0;
        },
        nullptr);
  }
  return loaded;
}

}  // namespace

void check(int result, const char* call) {
  if (result == cudaSuccess) return;
  cudaGetLastError();
  throw error(std::string("CUDA failed while ") + call + ": " +
              cudaGetErrorString(static_cast<cudaError_t>(result)));
}

std::string why_absent() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result == cudaSuccess) return count > 0 ? "" : "CUDA found no device";
  cudaGetLastError();
  return driver_loaded() ? cudaGetErrorString(result) : "no NVIDIA driver is installed";
}

std::shared_ptr<backend> make_backend(const allocator& users) {
  return std::make_shared<gpu_backend>(current(), users);
}

u32 count() {
  int found = 0;
  check(cudaGetDeviceCount(&found), "counting the GPUs");
  return static_cast<u32>(found);
}

void select_next(u32 places) {
  check(cudaSetDevice(static_cast<int>((static_cast<u32>(current()) + places) % count())),
        "selecting a GPU");
}

bool holds(const void* address) {
  return driver_loaded() && describe(address).type == cudaMemoryTypeDevice;
}

void copy(void* to, const void* from, size_t bytes, stream on) {
  start_copy(to, from, bytes, on);
  check(cudaStreamSynchronize(on), "waiting for the GPU");
}

}  // namespace txlane::detail::gpu
