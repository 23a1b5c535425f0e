#include "platform/gpu_backend_memory.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

namespace txlane::detail::gpu {
namespace {

constexpr int no_gpu = -1;

int gpu_that_holds(const void* address) {
  const cudaPointerAttributes found = describe(address);
  return found.type == cudaMemoryTypeDevice ? found.device : no_gpu;
}

void start_plain_copy(void* to, const void* from, size_t bytes, stream on) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, on), "copying memory");
}

/// The blocks from outside the pools, whether they are in use or have yet to be freed.
class loose_blocks {
 public:
  using release = cudaError_t (*)(void*);

  /// Never destroyed, since a static runtime may ask later than that.
  static loose_blocks& only() {
    // NOLINTNEXTLINE(cppcoreguidelines-owning-memory,cppcoreguidelines-avoid-non-const-global-variables)
    static auto* const made = new loose_blocks;
    return *made;
  }

  template <class Allocate>
  std::shared_ptr<void> make(size_t bytes, Allocate allocate, release free) {
    block fresh{.free = free, .ordinal = current(), .bytes = bytes};
    check(cudaStreamGetId(cudaStreamLegacy, &fresh.context), "querying the GPU");
    const bool frees = bytes > largest_reused;
    // cudaDeviceReset() has freed the blocks of an earlier context.
    for (const block& unused : take_unused(fresh, frees)) {
      if (unused.context != fresh.context) continue;
      if (frees) check(unused.free(unused.memory), "freeing memory");
      else fresh.memory = unused.memory;
    }
    if (fresh.memory == nullptr) allocate(&fresh.memory);
    std::shared_ptr<void> handle(fresh.memory, [](void* /*memory*/) {});
    fresh.users = handle;
    const std::scoped_lock lock(mutex_);
    blocks_.push_back(std::move(fresh));
    return handle;
  }

 private:
  /// Every runtime asks for such a block, and making one should not wait for kernels.
  static constexpr size_t largest_reused = 64;

  struct block {
    release free;
    int ordinal;
    size_t bytes;
    unsigned long long context = 0;  ///< the id of its default stream, which no other ever has
    void* memory = nullptr;
    std::weak_ptr<void> users;
  };

  /// All those of its GPU, or else one like it.
  std::vector<block> take_unused(const block& wanted, bool all) {
    const std::scoped_lock lock(mutex_);
    auto unused = std::ranges::partition(blocks_, [&](const block& one) {
      const bool alike = one.free == wanted.free && one.bytes == wanted.bytes;
      return one.ordinal != wanted.ordinal || !one.users.expired() || !(all || alike);
    });
    if (!all && !unused.empty()) unused = {unused.begin(), unused.begin() + 1};
    std::vector<block> taken(unused.begin(), unused.end());
    blocks_.erase(unused.begin(), unused.end());
    return taken;
  }

  std::mutex mutex_;
  std::vector<block> blocks_;
};

}  // namespace

owned_stream make_stream(unsigned flags) {
  stream made = nullptr;
  check(cudaStreamCreateWithFlags(&made, flags), "creating a stream");
  return owned_stream(made);
}

int current() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "finding the current GPU");
  return ordinal;
}

bool is_under_way(cudaError_t answer) {
  if (answer != cudaErrorNotReady) return false;
  // Any other error there is the caller's own, who may yet ask for it.
  if (cudaPeekAtLastError() == cudaErrorNotReady) cudaGetLastError();
  return true;
}

selection::selection(int ordinal) noexcept : result_(cudaGetDevice(&before_)) {
  if (result_ != cudaSuccess || before_ == ordinal) return;
  result_ = cudaSetDevice(ordinal);
  changed_ = true;
}

selection::~selection() {
  if (changed_) cudaSetDevice(before_);
}

cudaPointerAttributes describe(const void* address) {
  cudaPointerAttributes found{};
  if (cudaPointerGetAttributes(&found, address) != cudaSuccess) {
    cudaGetLastError();
    found.type = cudaMemoryTypeUnregistered;
  }
  return found;
}

/// A plain copy fails on a pool's memory unless its GPU is the current one (NVIDIA's bug 3446335).
void start_copy(void* to, const void* from, size_t bytes, stream on) {
  static const bool only_gpu = count() == 1;
  if (only_gpu) return start_plain_copy(to, from, bytes, on);

  const int target = gpu_that_holds(to);
  const int source = gpu_that_holds(from);
  const auto start = [&](stream queue) {
    if (target == source || target == no_gpu || source == no_gpu)
      return start_plain_copy(to, from, bytes, queue);
    check(cudaMemcpyPeerAsync(to, target, from, source, bytes, queue), "copying between GPUs");
  };
  const int holder = std::max(target, source);
  const int here = current();
  if (holder == no_gpu || target == here || source == here) return start(on);

  check(cudaStreamSynchronize(on), "waiting for the GPU");
  const selection there(holder);
  there.require();
  const owned_stream its_own = make_stream(cudaStreamNonBlocking);
  start(its_own.get());
  check(cudaStreamSynchronize(its_own.get()), "waiting for the GPU");
}

std::shared_ptr<void> pinned_block(size_t bytes) {
  return loose_blocks::only().make(
      bytes,
      [bytes](void** memory) {
        check(cudaHostAlloc(memory, bytes, cudaHostAllocPortable | cudaHostAllocMapped),
              "pinning host memory");
      },
      cudaFreeHost);
}

std::shared_ptr<void> device_block(size_t bytes) {
  return loose_blocks::only().make(
      bytes, [bytes](void** memory) { check(cudaMalloc(memory, bytes), "allocating GPU memory"); },
      cudaFree);
}

}  // namespace txlane::detail::gpu
