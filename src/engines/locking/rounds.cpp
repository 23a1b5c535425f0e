#include "engines/locking/rounds.hpp"

#include <algorithm>
#include <bit>

#include <txlane/engines/locking/access_set.hpp>

#include "core/statistics_writer.hpp"

namespace txlane::detail {
namespace {

constexpr u32 most_without_census = 4096;
/// On a multiprocessor, in a narrow round.
constexpr u32 most_blocks = 16;

}  // namespace

arena locking_memory::arena_on(const std::shared_ptr<backend>& device, stream queue) {
  // Room for the longest set twice over, and on a GPU for a page in each of many lanes.
  constexpr u32 fewest = 4 * max_objects_per_transaction / arena::page_entries;
  constexpr u32 most = (shadow::owner_mask + 1) / arena::page_entries;
  const u32 pages = std::clamp(std::bit_floor(device->processors() * 1024), fewest, most);
  if (holders_.bytes() == 0) {
    entries_ = buffer(device, pages, arena::page_entries * sizeof(set_entry), queue);
    holders_ = zeroed(device, pages, sizeof(word), queue);
  }
  return {.entries = entries_.data<set_entry>(), .holders = holders_.data<word>(), .pages = pages};
}

void locking_memory::prepare(backend& device) {
  alarm_ = std::static_pointer_cast<word>(device.host_memory(sizeof(word)));
}

tally* locking_memory::counts_on(const std::shared_ptr<backend>& device, stream queue) {
  if (counts_.bytes() == 0) counts_ = buffer(device, 1, sizeof(tally), queue);
  return counts_.data<tally>();
}

const kernel& round_driver::kernel_for(round_kind kind) const {
  const kernel_table& all = *site_->work->kernels;
  if (kind == round_kind::reads_at_rest) return all.reads_at_rest;
  return kind == round_kind::short_updates ? all.short_locking : all.locking;
}

u32 round_driver::resident_lanes(round_kind kind) const {
  return kernel_for(kind).resident_lanes(*site_->device, {.block = 128});
}

u32 round_driver::lanes_that_can_wait(u32 lanes) const {
  if (!site_->on_gpu()) return lanes;
  return std::min(lanes != 0 ? lanes : ~0U, most_blocks * site_->device->processors());
}

launch_shape round_driver::shape_for(round_orders told, u32 count) const {
  const u32 processors = site_->device->processors();
  if (told.lanes == 1) return {.lanes = 1, .block = 1};
  // Waking another CPU thread costs about as much as a few short transactions.
  if (!site_->on_gpu())
    return {.lanes = std::min(told.lanes != 0 ? told.lanes : processors, count)};
  if (told.lanes == 0 && count >= 256 * processors) return {.lanes = count, .block = 256};

  // The lanes of a warp take turns where they diverge, keep their objects meanwhile, and cannot
  // wait for each other. So few are spread over many warps, and more fill theirs.
  const bool narrowed = told.lanes != 0 && told.lanes < count;
  const u32 each = std::max(1U, (narrowed ? told.lanes : count) / processors);
  const u32 blocks = narrowed ? std::clamp(1024 / each, 4U, most_blocks) : most_blocks;
  const u32 block = std::clamp(std::bit_ceil((each + blocks - 1) / blocks), 1U, 256U);
  return {.lanes = count,
          .block = block,
          .blocks_per_processor = narrowed ? std::max(1U, each / block) : 0};
}

round round_driver::plan_for(round_orders told, const selection& inputs, tally* counts) const {
  const site& at = *site_;
  const batch_options& how = at.work->options;
  const launch_shape shape = shape_for(told, inputs.count);
  round plan{.home = at.home,
             .data = at.data,
             .local = at.local,
             .inputs = inputs,
             .counts = counts,
             .first_place = at.next_place,
             // A stale read has no place in a serial order, and a strict one keeps its promise too.
             .lag = how.stale_reads && !how.ordered ? at.home.stale_lag : 0,
             // Large chunks spare the shared counter; small ones even out the threads' shares.
             .chunk = std::clamp(inputs.count / (8 * shape.lanes), 1U, 256U),
             .patience = round_patience(at.on_gpu()),
             .shared = at.shared,
             .serial = told.lanes == 1,
             .irrevocable = told.irrevocable};
  if (told.kind == round_kind::general) plan.home.sets = memory_->arena_on(at.device, at.queue);
  return plan;
}

void round_driver::start(round_orders told, const round& plan) const {
  const site& at = *site_;
  if (told.kind == round_kind::reads_at_rest) at.watch_users();
  launch_shape shape = shape_for(told, plan.inputs.count);
  if (plan.last.lanes != 0 && at.on_gpu())
    shape = {.lanes = plan.last.lanes,
             .block = plan.last.lanes < 256 * at.device->processors() ? warp::most_lanes : 256};
  kernel_for(told.kind).launch(*at.device, at.queue, shape, &plan, at.work->program);
}

tally round_driver::run(round_orders told, selection& inputs, causes retried, ring_tail to) {
  site& at = *site_;
  locking_memory& memory = *memory_;
  round plan = plan_for(told, inputs, memory.counts_on(at.device, at.queue));
  if (!std::exchange(memory.counts_are_zero_, false))
    at.device->zero(plan.counts, sizeof(tally), at.queue);
  // Most small batches need no census, which would take longer than their round.
  const bool small = inputs.count <= most_without_census && inputs.listed == 0 && !plan.serial &&
                     at.data.places == nullptr;
  if (small && memory.quiet_) {
    plan.alarm = memory.alarm_.get();
    *plan.alarm = 0;
  }
  start(told, plan);
  if (plan.alarm != nullptr) at.device->wait(at.queue);
  tally found{};
  if (plan.alarm == nullptr || *plan.alarm != 0) {
    at.start_census(inputs, plan.counts, retried, to,
                    plan.serial ? &plan.counts->claimed : nullptr);
    at.device->copy(&found, plan.counts, sizeof found, at.queue);
  } else {
    memory.counts_are_zero_ = at.on_gpu();  // CPU threads claim their inputs there.
  }
  if (small)
    memory.quiet_ = any_cause.in(found) + found.cancels + found.failures + found.elsewhere == 0;

  if (plan.serial) inputs.count = static_cast<u32>(found.claimed);
  at.next_place += found.places;
  statistics_writer::add(at.stats, found);
  at.stats.engines.locking += inputs.count - any_cause.in(found)-found.elsewhere;
  at.conflicts.add(found);
  if (found.cramped != 0) at.arrays->make_room(found.cramped);
  return found;
}

void round_driver::move(const selection& inputs, const tally& found, causes wanted,
                        worklist& to) const {
  site_->move(inputs, memory_->counts_on(site_->device, site_->queue), found, wanted, to);
}

}  // namespace txlane::detail
