// The rule that picks who drives an asynchronous batch: its GPU, a worker thread, or its caller.
#include "engines/distributed/cluster.hpp"
#include "platform/traced.hpp"
#include "runtime/async/backlog.hpp"
#include "runtime/async/driven_batch.hpp"

namespace txlane::detail {
namespace {

std::shared_ptr<async_batch> run_now(core& owner, const batch& work) {
  auto made = std::make_shared<driven_batch>(owner.ahead().unasked());
  made->run(owner, work);
  return made;
}

std::shared_ptr<async_batch> give_to_worker(core& owner, batch work,
                                            std::shared_ptr<const void> kept) {
  worker& later = owner.ahead().on_cpu();
  if (later.bytes() > backlog::most_bytes) later.wait();
  const std::shared_ptr<backend>& device = owner.device();
  stream queue = device->enter(work.options.callers_stream);
  const auto inputs =
      std::make_shared<buffer>(device, work.counting ? 0 : work.count, work.input_size, queue);
  if (inputs->bytes() != 0) device->copy(inputs->data(), work.inputs, inputs->bytes(), queue);
  work.inputs = inputs->data();
  work.options.callers_stream.reset();
  auto made = std::make_shared<driven_batch>(owner.ahead().unasked());
  later.add([&owner, work, made, inputs, kept = std::move(kept)] { made->run(owner, work); },
            inputs->bytes());
  return made;
}

/// Hot batches and those in order are many times faster in epochs, which need the host.
bool can_be_queued(const core::turn& turn, const batch& work) {
  constexpr size_t fewest_for_an_epoch = 1024;
  if (work.count > queued_orders::most_inputs) return false;
  if (work.keeps_order()) return false;
  const experience& known = turn.engines().experience_of(turn.site_for(work));
  return work.count < fewest_for_an_epoch || !(known.too_hot_to_queue || known.engine.plans());
}

std::shared_ptr<async_batch> give_to_device(core& owner, batch work) {
  backlog& ahead = owner.ahead();
  stream queue = work.options.callers_stream.value_or(ahead.streams()->default_stream());
  work.options.callers_stream = owner.device()->enter(queue);
  const std::shared_ptr<void> capture = ahead.streams()->beside_capture(queue);
  const bool captured = capture != nullptr;
  if (captured && owner.ranks() != nullptr)
    throw error("only a runtime with one rank can have its batches captured in a graph");
  if (captured && work.count > queued_orders::most_inputs)
    throw error("a batch in a graph may have " + std::to_string(queued_orders::most_inputs) +
                " inputs at most, not " + std::to_string(work.count));

  const core::turn turn(owner, queue, captured);
  ahead.unasked()->raise();
  if (captured) turn.share();
  else if (owner.ranks() != nullptr || owner.any_container_grows() || !can_be_queued(turn, work))
    return run_now(owner, work);
  return ahead.queue(turn.site_for(work), turn.engines(), turn.arrays().shared_from_this(),
                     captured);
}

}  // namespace

std::shared_ptr<async_batch> start_batch(core& owner, const batch& work,
                                         std::shared_ptr<const void> kept) {
  const traced call(work.has_updates ? "runtime::update_async" : "runtime::read_only_async");
  {
    const transaction_scope not_in_a_body;
  }
  if (owner.ahead().streams() != nullptr) return give_to_device(owner, work);

  // MPI may allow no other thread, and a container may be destroyed while the worker grows it.
  const cluster* ranks = owner.ranks();
  const bool with_mpi =
      ranks != nullptr && ranks->link().own_ranks().count != ranks->link().ranks();
  const bool waits = with_mpi || owner.any_container_grows();
  if (waits) owner.await_backlog();
  owner.ahead().unasked()->raise();
  return waits ? run_now(owner, work) : give_to_worker(owner, work, std::move(kept));
}

}  // namespace txlane::detail
