#include <txlane/platform/launch.hpp>

#include "cluster/dispatch.hpp"
#include "cluster/inbox.hpp"
#include "cluster/phases.hpp"

namespace txlane::detail {
namespace {

struct send {
  TXLANE_DETAIL_INLINE void operator()(station here, const segment& /*some*/, u32 item) const {
    dispatch(here, item).run();
  }
};

struct collect {
  queue_state* outboxes;
  u32 outbox_count;
  word* counts;
  u32* figures;

  TXLANE_FN void operator()(size_t i) const {
    if (i >= outbox_count) {
      figures[i] = static_cast<u32>(counts[i - outbox_count]);
      counts[i - outbox_count] = 0;
      return;
    }
    queue_state& box = outboxes[i];
    figures[i] = ends{box.head_and_tail}.tail();
    box.head_and_tail = ends::empty_at(0).both;
    // One that was full stays wary, until a step leaves it empty or takes it far from its start.
    word& wary = box.wary[static_cast<u32>(side::push)];
    if (wary != 0) wary = figures[i] != 0 ? ticket_office::wary_since(0) : 0;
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
  const collect work{.outboxes = plan.outbox_states,
                     .outbox_count = ranks * plan.outboxes_of_a_rank(),
                     .counts = plan.counts,
                     .figures = figures};
  const u32 count = work.outbox_count + (ranks * counter_stride);
  const u32 lanes = on.kind() == device::gpu ? count : 1;
  launch(on, queue, lanes, share_of_indices<collect>{work, count, lanes});
}

}  // namespace txlane::detail
