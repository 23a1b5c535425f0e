// The backend whose lanes are CPU threads and whose memory is the host's.
#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <tuple>

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <txlane/platform/error.hpp>
#include <txlane/platform/gpu.hpp>

#include "platform/thread_pool.hpp"

namespace txlane::detail {
namespace {

u32 usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    return static_cast<u32>(CPU_COUNT(&allowed));
  return std::max(1U, std::thread::hardware_concurrency());
}

class cpu_backend final : public backend {
 public:
  using backend::backend;
  cpu_backend(const cpu_backend&) = delete;
  cpu_backend(cpu_backend&&) = delete;
  cpu_backend& operator=(const cpu_backend&) = delete;
  cpu_backend& operator=(cpu_backend&&) = delete;
  ~cpu_backend() override {
    if (is_forked()) std::ignore = pool_.release();
  }

  device kind() const override { return device::cpu; }
  std::string name() const override {
    return "CPU, " + std::to_string(threads_) + (threads_ == 1 ? " thread" : " threads");
  }
  u32 processors() const override { return threads_; }
  u32 shared_bytes() const override { return 0; }

  u32 siblings() const override { return 1; }
  std::shared_ptr<backend> open_sibling(u32 /*places*/) const override {
    return make_cpu_backend(users_allocator());
  }

  stream enter(std::optional<stream> callers) override { return callers.value_or(nullptr); }
  stream side_stream() override { return nullptr; }

  bool reaches(const void* address) const override { return !gpu::holds(address); }

  /// On one thread and in small pages, the first touch of a large array takes longer than reading
  /// it from a file.
  void zero(void* memory, size_t bytes, stream /*on*/) override {
    constexpr size_t huge_page = size_t{1} << 21U;
    if (bytes < 2 * huge_page) return static_cast<void>(std::memset(memory, 0, bytes));
    void* start = memory;
    size_t rest = bytes;
    std::align(huge_page, huge_page, start, rest);
    ::madvise(start, rest / huge_page * huge_page, MADV_HUGEPAGE);
    const auto lanes = static_cast<u32>(std::min<size_t>(threads_, rest / huge_page));
    run_threads(lanes, [&](u32 lane) {
      const size_t first = bytes / lanes * lane;
      std::memset(static_cast<char*>(memory) + first, 0,
                  lane + 1 < lanes ? bytes / lanes : bytes - first);
    });
  }
  void copy(void* to, const void* from, size_t bytes, stream on) override {
    if (reaches(to) && reaches(from)) std::memcpy(to, from, bytes);
    else gpu::copy(to, from, bytes, on);
  }
  void start_copy(void* to, const void* from, size_t bytes, stream on) override {
    copy(to, from, bytes, on);
  }
  void wait(stream /*on*/) override {}

  std::shared_ptr<void> host_memory(size_t bytes) override {
    return {allocate_own(bytes, nullptr), [](void* memory) { ::operator delete(memory, aligned); }};
  }
  std::shared_ptr<void> shareable_memory(size_t bytes) override { return host_memory(bytes); }

  void run_threads(u32 lanes, const std::function<void(u32)>& work) override {
    if (lanes > 1 && is_forked()) thread_pool().run(lanes, work);
    else pool_->run(lanes, work);
  }

 private:
  static constexpr std::align_val_t aligned{alignment};

  /// The child of a fork() has none of the pool's threads, and would wait for them for ever.
  bool is_forked() const { return ::getpid() != process_; }

  void* allocate_own(size_t bytes, stream /*on*/) override {
    void* memory = ::operator new(bytes, aligned, std::nothrow);
    if (memory == nullptr) {
      throw error("out of host memory: " + std::to_string(bytes) + " bytes were asked for");
    }
    return memory;
  }
  void deallocate_own(void* memory) noexcept override { ::operator delete(memory, aligned); }

  u32 threads_ = usable_cores();
  pid_t process_ = ::getpid();
  std::unique_ptr<thread_pool> pool_ = std::make_unique<thread_pool>();
};

}  // namespace

std::shared_ptr<backend> make_cpu_backend(const allocator& users) {
  return std::make_shared<cpu_backend>(users);
}

}  // namespace txlane::detail
