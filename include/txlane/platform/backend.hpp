// The host's handle on a device, the GPU or the CPU's threads: its memory and its streams.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include <txlane/platform/config.hpp>

struct CUstream_st;  // what cudaStream_t points to, so that this header needs no CUDA

namespace txlane {

enum class device : unsigned char { automatic, gpu, cpu };

namespace detail {

using stream = CUstream_st*;

class backend {
 public:
  backend() = default;
  backend(const backend&) = delete;
  backend(backend&&) = delete;
  backend& operator=(const backend&) = delete;
  backend& operator=(backend&&) = delete;
  virtual ~backend() = default;

  virtual device kind() const = 0;
  virtual std::string name() const = 0;
  /// Multiprocessors, or CPU threads.
  virtual u32 processors() const = 0;

  /// Readies the calling thread for this device, and returns the stream to work on: the caller's,
  /// or else one that is ordered with CUDA's legacy default stream.
  virtual stream enter(std::optional<stream> callers) = 0;
  /// A stream that waits for no other, for data that is already complete.
  virtual stream side_stream() = 0;

  /// Memory aligned to 256 bytes, usable by later work on `on`.
  virtual void* allocate(size_t bytes, stream on) = 0;
  /// No work that uses the memory may still be running.
  virtual void deallocate(void* memory) noexcept = 0;
  /// Whether code on this device can use the address directly.
  virtual bool reaches(const void* address) const = 0;

  virtual void zero(void* memory, size_t bytes, stream on) = 0;
  /// Copies between any two kinds of memory, after the stream's earlier work, and waits for it.
  virtual void copy(void* to, const void* from, size_t bytes, stream on) = 0;
  /// The same with no wait, for memory of a device or from host_memory().
  virtual void start_copy(void* to, const void* from, size_t bytes, stream on) = 0;
  virtual void wait(stream on) = 0;

  /// Host memory that this device can use directly too.
  virtual std::shared_ptr<void> host_memory(size_t bytes) = 0;

  /// Calls `work(0)` to `work(lanes - 1)`, each on a CPU thread of its own, and waits for them.
  virtual void run_threads(u32 lanes, const std::function<void(u32)>& work) = 0;
};

std::shared_ptr<backend> make_cpu_backend();
/// Throws if the GPU is demanded and none can be used.
std::shared_ptr<backend> open_backend(device wanted);

/// Owns a block of a backend's memory.
class buffer {
 public:
  buffer() = default;
  buffer(std::shared_ptr<backend> owner, size_t count, size_t size_of_each, stream on);

  template <class T = void>
  T* data() const {
    return static_cast<T*>(memory_.get());
  }
  size_t bytes() const { return memory_ ? bytes_ : 0; }
  backend& owner() const { return *memory_.get_deleter().owner; }

 private:
  struct deleter {
    std::shared_ptr<backend> owner;
    void operator()(void* memory) const noexcept { owner->deallocate(memory); }
  };

  std::unique_ptr<void, deleter> memory_;
  size_t bytes_ = 0;
};

/// Memory that `owner` can read and that holds these bytes: they themselves, or a copy in `spare`.
const void* within_reach(const std::shared_ptr<backend>& owner, const void* source, size_t bytes,
                         buffer& spare, stream on);

}  // namespace detail
}  // namespace txlane
