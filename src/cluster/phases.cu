#include <txlane/platform/launch.hpp>

#include "cluster/dispatch.hpp"
#include "cluster/inbox.hpp"
#include "cluster/phases.hpp"

namespace txlane::detail {
namespace {

struct send {
  static constexpr u32 fewest_blocks = 12;

  TXLANE_DETAIL_INLINE void operator()(station here, const segment& /*some*/, u32 item) const {
    dispatch(here, item).run();
  }
};

struct collect {
  word* tails;
  u32 outboxes;
  word* counts;
  u32* figures;

  TXLANE_FN void operator()(size_t i) const {
    word& figure = i < outboxes ? tails[i * outbox::tail_stride] : counts[i - outboxes];
    figures[i] = static_cast<u32>(figure);
    figure = 0;
  }
};

template <class Work>
void start(backend& on, stream queue, const step& plan, const worklist& list) {
  if (list.count != 0) launch(on, queue, list.lanes, phase_of<Work>{plan, list, Work{}});
}

}  // namespace

void start_receiving(backend& on, stream queue, const step& plan, const worklist& list) {
  start<receive>(on, queue, plan, list);
}

void start_serving(backend& on, stream queue, const step& plan, const worklist& list) {
  start<serve>(on, queue, plan, list);
}

void start_sending(backend& on, stream queue, const step& plan, const worklist& list) {
  start<send>(on, queue, plan, list);
}

void start_collecting(backend& on, stream queue, const step& plan, u32 ranks, u32* figures) {
  const collect work{.tails = plan.tails,
                     .outboxes = ranks * plan.outboxes_of_a_rank(),
                     .counts = plan.counts,
                     .figures = figures};
  const u32 count = work.outboxes + (ranks * counter_stride);
  const u32 lanes = on.kind() == device::gpu ? count : 1;
  launch(on, queue, lanes, share_of_indices<collect>{work, count, lanes});
}

}  // namespace txlane::detail
