#include "cluster/pretend_cuda.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <set>
#include <system_error>

#include <sys/mman.h>

namespace txlane::test {
namespace {

constexpr int on_host = pretend_cuda::gpus;
constexpr std::size_t bytes_of_a_gpu = std::size_t{1} << 30U;

/// A stream or a pool.
struct handle {
  int gpu;
};

struct block {
  std::size_t bytes;
  int gpu;  ///< or `on_host`
  int made_by;
  bool pooled;
};

/// It has already been done, but counts as under way until its stream is waited for.
struct access {
  cudaStream_t stream;
  int gpu;
  const char* first;
  std::size_t bytes;
  bool writes;
};

struct machine {
  machine() {
    void* mapped = mmap(nullptr, used.size() * bytes_of_a_gpu, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) throw std::system_error(errno, std::generic_category());
    memory = static_cast<char*>(mapped);
    for_copies =
        static_cast<char*>(mremap(mapped, 0, used.size() * bytes_of_a_gpu, MREMAP_MAYMOVE));
    for (int gpu = 1; gpu < pretend_cuda::gpus; ++gpu) protect(gpu, PROT_NONE);
  }

  char* memory_of(int gpu) const {
    return memory + (static_cast<std::size_t>(gpu) * bytes_of_a_gpu);
  }
  void protect(int gpu, int rights) const { mprotect(memory_of(gpu), bytes_of_a_gpu, rights); }

  char* memory;
  char* for_copies;  ///< the same pages, never protected
  std::array<std::size_t, pretend_cuda::gpus + 1> used{};
  std::array<unsigned long long, pretend_cuda::gpus> resets{};
  std::map<const char*, block> blocks;
  std::map<const void*, std::unique_ptr<handle>> handles;
  std::vector<access> under_way;
  std::set<cudaStream_t> freeing;
  std::set<cudaStream_t> found_idle;
  int current = 0;
};

machine& all() {
  static machine only;
  return only;
}

cudaError_t refuse(const char* cause) {
  cuda().refusals.emplace_back(cause);
  return cudaErrorInvalidValue;
}

const block* block_at(const void* address) {
  const auto* at = static_cast<const char*>(address);
  const auto after = all().blocks.upper_bound(at);
  if (after == all().blocks.begin()) return nullptr;
  const auto& [first, found] = *std::prev(after);
  return at < first + found.bytes ? &found : nullptr;
}

int holder_of(const void* address) {
  const block* found = block_at(address);
  return found != nullptr ? found->gpu : on_host;
}

template <class Byte>
Byte* unprotected(Byte* address) {
  if (block_at(address) == nullptr) return address;
  return all().for_copies + (static_cast<const char*>(address) - all().memory);
}

cudaError_t touch(cudaStream_t stream, const void* address, std::size_t bytes, bool writes) {
  const access next{stream, gpu_of(stream), static_cast<const char*>(address), bytes, writes};
  if (next.gpu != all().current) return refuse("a stream of another GPU");
  for (const access& other : all().under_way) {
    if (other.gpu != next.gpu && (other.writes || writes) && other.first < next.first + bytes &&
        next.first < other.first + other.bytes)
      return refuse("memory that a stream of another GPU may still be using");
  }
  all().under_way.push_back(next);
  all().found_idle.erase(stream);
  return cudaSuccess;
}

void end_work(cudaStream_t stream) {
  all().freeing.erase(stream);
  std::erase_if(all().under_way, [&](const access& some) {
    return some.stream == stream && some.gpu == gpu_of(stream);
  });
}

cudaError_t copy(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  if (touch(stream, from, bytes, false) != cudaSuccess ||
      touch(stream, to, bytes, true) != cudaSuccess)
    return cudaErrorInvalidValue;
  std::memcpy(unprotected(to), unprotected(from), bytes);
  return cudaSuccess;
}

/// No address is used twice, and no memory starts as zeros.
cudaError_t allocate(void** made, std::size_t bytes, int gpu, bool pooled) {
  std::size_t& used = all().used.at(static_cast<std::size_t>(gpu));
  if (bytes > bytes_of_a_gpu - used) return cudaErrorMemoryAllocation;
  char* first = all().memory_of(gpu) + used;
  used += (bytes + 255) / 256 * 256;
  all().blocks[first] = {bytes, gpu, all().current, pooled};
  std::memset(unprotected(first), 0xa5, bytes);
  ++(pooled ? cuda().pool_blocks : cuda().loose_blocks);
  *made = first;
  return cudaSuccess;
}

cudaError_t release(const void* memory) {
  const auto found = all().blocks.find(static_cast<const char*>(memory));
  if (found == all().blocks.end()) return refuse("memory that is not allocated");
  --(found->second.pooled ? cuda().pool_blocks : cuda().loose_blocks);
  if (!found->second.pooled) ++cuda().waits;
  all().blocks.erase(found);
  return cudaSuccess;
}

template <class Handle>
cudaError_t open_handle(Handle** made, int gpu) {
  auto one = std::make_unique<handle>(gpu);
  *made = reinterpret_cast<Handle*>(one.get());
  all().handles[*made] = std::move(one);
  return cudaSuccess;
}

cudaError_t close_handle(const void* one) {
  std::erase_if(all().under_way, [&](const access& some) { return some.stream == one; });
  return all().handles.erase(one) == 1 ? cudaSuccess : refuse("a handle that is not open");
}

template <class T>
cudaError_t answer(T* to, T value) {
  *to = value;
  return cudaSuccess;
}

}  // namespace

pretend_cuda& cuda() {
  static pretend_cuda only;
  return only;
}

int gpu_of(cudaStream_t stream) {
  if (stream == nullptr || stream == cudaStreamLegacy || stream == cudaStreamPerThread)
    return all().current;
  return all().handles.at(stream)->gpu;
}

bool any_stream_is_busy() { return !all().under_way.empty(); }

void note_launch(cudaStream_t stream) { touch(stream, nullptr, 0, false); }

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage,readability-named-parameter):
// the linker chooses the names.
extern "C" {

cudaError_t __wrap_cudaGetLastError() { return cudaSuccess; }
cudaError_t __wrap_cudaPeekAtLastError() { return cudaSuccess; }
cudaError_t __wrap_cudaGetDeviceCount(int* count) { return answer(count, pretend_cuda::gpus); }
cudaError_t __wrap_cudaGetDevice(int* gpu) { return answer(gpu, all().current); }
cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr, int) {
  return answer(value, 1);
}
cudaError_t __wrap_cudaDeviceGetLimit(std::size_t* value, cudaLimit) {
  return answer(value, bytes_of_a_gpu);
}
cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp* properties, int) {
  return answer(&properties->totalGlobalMem, bytes_of_a_gpu);
}

cudaError_t __wrap_cudaSetDevice(int gpu) {
  if (gpu < 0 || gpu >= pretend_cuda::gpus) return refuse("a GPU that does not exist");
  if (gpu == all().current) return cudaSuccess;
  all().protect(all().current, PROT_NONE);
  all().protect(gpu, PROT_READ | PROT_WRITE);
  return answer(&all().current, gpu);
}

cudaError_t __wrap_cudaDeviceReset() {
  ++all().resets.at(static_cast<std::size_t>(all().current));
  for (const auto& [first, one] : std::map(all().blocks)) {
    if (one.made_by == all().current) release(first);
  }
  return cudaSuccess;
}

cudaError_t __wrap_cudaStreamCreateWithFlags(cudaStream_t* made, unsigned) {
  return open_handle(made, all().current);
}
cudaError_t __wrap_cudaStreamDestroy(cudaStream_t stream) {
  all().found_idle.erase(stream);
  if (all().freeing.erase(stream) != 0) return refuse("destroying a stream that has yet to free");
  return close_handle(stream);
}
cudaError_t __wrap_cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  const auto gpu = static_cast<std::size_t>(gpu_of(stream));
  return answer(id, (all().resets.at(gpu) * pretend_cuda::gpus) + gpu);
}
cudaError_t __wrap_cudaStreamSynchronize(cudaStream_t stream) {
  if (!all().found_idle.contains(stream)) ++cuda().waits;
  end_work(stream);
  return cudaSuccess;
}
/// Work ends just after the first look.
cudaError_t __wrap_cudaStreamQuery(cudaStream_t stream) {
  if (cuda().stalled) return cudaErrorNotReady;
  const bool idle = !all().freeing.contains(stream);
  end_work(stream);
  if (idle) all().found_idle.insert(stream);
  return idle ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t __wrap_cudaMemPoolCreate(cudaMemPool_t* made, const cudaMemPoolProps* where) {
  return open_handle(made, where->location.id);
}
cudaError_t __wrap_cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) {
  return cudaSuccess;
}
cudaError_t __wrap_cudaMemPoolDestroy(cudaMemPool_t pool) { return close_handle(pool); }

cudaError_t __wrap_cudaMallocFromPoolAsync(void** made, std::size_t bytes, cudaMemPool_t pool,
                                           cudaStream_t stream) {
  if (all().handles.at(pool)->gpu != gpu_of(stream)) return refuse("a pool of another GPU");
  if (cuda().allocations_left-- == 0) return cudaErrorMemoryAllocation;
  const cudaError_t result = allocate(made, bytes, gpu_of(stream), true);
  return result != cudaSuccess ? result : touch(stream, *made, bytes, true);
}
cudaError_t __wrap_cudaFreeAsync(void* memory, cudaStream_t stream) {
  if (holder_of(memory) != gpu_of(stream)) return refuse("freeing the memory of another GPU");
  if (touch(stream, memory, block_at(memory)->bytes, true) == cudaSuccess)
    all().under_way.pop_back();
  all().freeing.insert(stream);
  return release(memory);
}
cudaError_t __wrap_cudaMalloc(void** made, std::size_t bytes) {
  return allocate(made, bytes, all().current, false);
}
cudaError_t __wrap_cudaFree(void* memory) { return release(memory); }
cudaError_t __wrap_cudaHostAlloc(void** made, std::size_t bytes, unsigned) {
  return allocate(made, bytes, on_host, false);
}
cudaError_t __wrap_cudaFreeHost(void* memory) { return release(memory); }

cudaError_t __wrap_cudaPointerGetAttributes(cudaPointerAttributes* found, const void* address) {
  const block* held = block_at(address);
  if (held == nullptr) return answer(&found->type, cudaMemoryTypeUnregistered);
  found->device = held->made_by;
  return answer(&found->type, held->gpu == on_host ? cudaMemoryTypeHost : cudaMemoryTypeDevice);
}

cudaError_t __wrap_cudaMemsetAsync(void* memory, int value, std::size_t bytes,
                                   cudaStream_t stream) {
  if (holder_of(memory) != all().current) return refuse("clearing the memory of another GPU");
  std::memset(memory, value, bytes);
  return touch(stream, memory, bytes, true);
}
cudaError_t __wrap_cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind,
                                   cudaStream_t stream) {
  for (const block* end : {block_at(to), block_at(from)}) {
    if (end != nullptr && end->pooled && end->gpu != all().current)
      return refuse("a plain copy of memory from another GPU's pool");
  }
  return copy(to, from, bytes, stream);
}
cudaError_t __wrap_cudaMemcpyPeerAsync(void* to, int target, const void* from, int source,
                                       std::size_t bytes, cudaStream_t stream) {
  if (holder_of(to) != target || holder_of(from) != source)
    return refuse("a peer copy that names the wrong GPU");
  ++cuda().peer_copies;
  return copy(to, from, bytes, stream);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage,readability-named-parameter)

}  // namespace txlane::test
