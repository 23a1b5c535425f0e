// CUDA's events, and its capture of streams.
#include <tuple>

#include "platform/gpu_backend_memory.hpp"
#include "platform/stream_order.hpp"

namespace txlane::detail::gpu {
namespace {

class cuda_event final : public stream_event {
 public:
  cuda_event() {
    cudaEvent_t made = nullptr;
    check(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), "creating an event");
    event_.reset(made);
  }

  void record(stream on) override {
    check(cudaEventRecord(event_.get(), on), "recording an event");
  }
  bool reached() const override {
    const cudaError_t result = cudaEventQuery(event_.get());
    if (is_under_way(result)) return false;
    check(result, "running an asynchronous batch");
    return true;
  }
  void wait() const override {
    const relaxed_capture destructors_may_run_in_one;
    check(cudaEventSynchronize(event_.get()), "running an asynchronous batch");
  }
  void precede(stream later) const override {
    check(cudaStreamWaitEvent(later, event_.get()), "ordering two streams");
  }

 private:
  std::unique_ptr<CUevent_st, destroyer<CUevent_st, cudaEventDestroy>> event_;
};

class cuda_streams final : public stream_order {
 public:
  std::unique_ptr<stream_event> make_event() override { return std::make_unique<cuda_event>(); }
  stream default_stream() const override { return cudaStreamLegacy; }
  void wait_for_device() override { check(cudaDeviceSynchronize(), "waiting for the GPU"); }

  std::shared_ptr<void> beside_capture(stream on) override {
    cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(on, &state), "querying a stream");
    if (state == cudaStreamCaptureStatusNone) return nullptr;
    return std::make_shared<relaxed_capture>();
  }

  void give_to_graph(stream on, std::shared_ptr<void> kept) override {
    using holder = std::unique_ptr<std::shared_ptr<void>>;
    cudaStreamCaptureStatus state = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    check(cudaStreamGetCaptureInfo(on, &state, nullptr, &graph), "capturing a batch");
    holder held = std::make_unique<std::shared_ptr<void>>(std::move(kept));
    const auto let_go = [](void* given) { const holder last(static_cast<holder::pointer>(given)); };
    cudaUserObject_t object = nullptr;
    check(cudaUserObjectCreate(&object, held.get(), let_go, 1, cudaUserObjectNoDestructorSync),
          "capturing a batch");
    std::ignore = held.release();
    const cudaError_t result = cudaGraphRetainUserObject(graph, object);
    cudaUserObjectRelease(object);
    check(result, "capturing a batch");
  }
};

}  // namespace

std::shared_ptr<stream_order> make_stream_order() { return std::make_shared<cuda_streams>(); }

}  // namespace txlane::detail::gpu
