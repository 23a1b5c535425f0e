// What all backends share.
#include <atomic>
#include <limits>

#include <txlane/platform/error.hpp>
#include <txlane/platform/gpu.hpp>

namespace txlane::detail {

buffer::buffer(std::shared_ptr<backend> owner, size_t count, size_t size_of_each, stream on)
    : bytes_(count * size_of_each) {
  if (size_of_each != 0 && count > std::numeric_limits<std::ptrdiff_t>::max() / size_of_each) {
    throw error("out of memory: " + std::to_string(count) + " items of " +
                std::to_string(size_of_each) + " bytes are more than any device holds");
  }
  void* memory = bytes_ != 0 ? owner->allocate(bytes_, on) : nullptr;
  memory_ = {memory, deleter{std::move(owner)}};
}

const void* within_reach(const std::shared_ptr<backend>& owner, const void* source, size_t bytes,
                         buffer& spare, stream on) {
  if (bytes == 0 || owner->reaches(source)) return source;
  if (spare.bytes() < bytes) spare = buffer(owner, bytes, 1, on);
  owner->copy(spare.data(), source, bytes, on);
  return spare.data();
}

std::shared_ptr<backend> open_backend(device wanted) {
  // A program with no CUDA source has no code that could run on a GPU.
  const bool wants_gpu =
      wanted == device::gpu || (wanted == device::automatic && gpu::program_has_device_code());
  if (!wants_gpu) return make_cpu_backend();
  const std::string obstacle = gpu::why_absent();
  if (obstacle.empty()) return gpu::make_backend();
  if (wanted == device::gpu) throw error("no GPU can be used: " + obstacle);
  return make_cpu_backend();
}

namespace gpu {
namespace {

std::atomic<bool>& device_code_seen() {
  static std::atomic<bool> seen{false};
  return seen;
}

}  // namespace

void note_device_code() noexcept { device_code_seen() = true; }
bool program_has_device_code() noexcept { return device_code_seen(); }

}  // namespace gpu
}  // namespace txlane::detail
