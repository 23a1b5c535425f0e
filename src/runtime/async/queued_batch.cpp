#include "runtime/async/queued_batch.hpp"

#include <algorithm>
#include <span>

#include "core/columns.hpp"
#include "core/statistics_writer.hpp"
#include "platform/traced.hpp"
#include "runtime/outcomes.hpp"

namespace txlane::detail {

queued_batch::queued_batch(const site& at, experience& known,
                           std::shared_ptr<array_directory> arrays,
                           std::shared_ptr<slot_pool> slots,
                           std::shared_ptr<unasked_failures> unasked, bool captured)
    : device_(at.device),
      arrays_(std::move(arrays)),
      slots_(std::move(slots)),
      unasked_(std::move(unasked)),
      known_(&known),
      count_(at.work->count),
      result_size_(at.work->result_size),
      options_(at.work->options),
      captured_(captured) {
  if (!captured_) {
    slot_ = slots_->take(at.queue);
    return;
  }
  slot_.counts = buffer(device_, 1, sizeof(queued_counts), device_->side_stream());
  graphs_signals_ = zeroed(device_, 1, sizeof(batch_signals), device_->side_stream());
}

queued_batch::~queued_batch() {
  if (captured_) return;
  const batch_signals told = *slot_.signals;
  if (told.failure != 0 && options_.throws && !ended_) unasked_->add(told.failure);
  slot_.counts_are_zero = slot_.counts_are_zero && told.counted == 0;
  slots_->give_back(std::move(slot_));
}

void queued_batch::find_inputs(const site& at, stream allocating) {
  const batch& work = *at.work;
  if (work.counting) {
    inputs_ = buffer(device_, count_, work.input_size, allocating);
    data_.inputs = inputs_.data();
  } else {
    // A copy on the batch's own stream would wait for that stream's earlier work.
    data_.inputs = within_reach(device_, work.inputs, count_, work.input_size, inputs_,
                                device_->side_stream());
  }
}

void queued_batch::find_blank(const batch& work) {
  const std::span blank(static_cast<const std::byte*>(work.blank_result), result_size_);
  if (std::ranges::all_of(blank, [](std::byte one) { return one == std::byte{0}; })) return;
  blank_ = buffer(device_, 1, result_size_, device_->side_stream());
  device_->copy(blank_.data(), blank.data(), result_size_, device_->side_stream());
}

void queued_batch::start(site& at, engine_state& engines) {
  const batch& work = *at.work;
  // What a capturing stream allocates would be the graph's, and be made anew for each replay.
  stream allocating = captured_ ? device_->side_stream() : at.queue;
  const auto provide = [&](buffer& memory, size_t count, size_t size) {
    const bool fits = memory.bytes() == count * size && size <= backend::alignment;
    if (!fits) memory = buffer(device_, count, size, allocating);
    bytes_ += memory.bytes();
  };
  provide(slot_.statuses, count_, sizeof(status));
  provide(slot_.results, count_, result_size_);
  provide(places_, count_, options_.needs_places() ? sizeof(word) : 0);
  provide(lists_, queued_orders::list_items(work), sizeof(u32));
  data_ = {.statuses = slot_.statuses.data<status>(),
           .results = slot_.results.data(),
           .places = places_.data<word>(),
           .thrown = &caught_,
           .first_ticket = std::exchange(engines.tickets, engines.tickets + count_)};
  find_inputs(at, allocating);
  bytes_ += inputs_.bytes();
  find_blank(work);
  engines.locking.arena_on(device_, device_->side_stream());
  if (captured_) device_->wait(allocating);

  if (!std::exchange(slot_.counts_are_zero, false) && !captured_)
    device_->zero(slot_.counts.data(), slot_.counts.bytes(), at.queue);
  if (work.counting)
    start_counting(*device_, at.queue, {inputs_.data(), count_, work.input_size}, *work.counting);
  at.data = data_;
  const bool skips_short = known_->batches_without_short != 0;
  if (skips_short) --known_->batches_without_short;
  queue_rounds(
      at, engines.locking,
      {.counts = slot_.counts.data<queued_counts>(),
       .lists = lists_.data<u32>(),
       .close = {.signals = captured_ ? graphs_signals_.data<batch_signals>() : slot_.signals.get(),
                 .any_failure = captured_ ? &at.home.shared->replay_failed : nullptr,
                 .blank = blank_.data<unsigned char>(),
                 .result_size = result_size_},
       .replayed = captured_,
       .skips_short = skips_short,
       .spreads = known_->order.spreads()});
  // Places and the claims of CPU threads are counted with no signal.
  slot_.counts_are_zero = at.on_gpu() && !options_.ordered;
}

void queued_batch::retire() {
  inputs_ = {};
  lists_ = {};
  blank_ = {};
  if (slot_.signals->crowded != 0) known_->too_hot_to_queue = true;
  if (slot_.signals->outgrew != 0)
    known_->batches_without_short = experience::batches_between_trials;
}

untyped_outcome queued_batch::describe(buffer statuses, buffer results, buffer places,
                                       bool counted) const {
  untyped_outcome made{.results = std::make_shared<mirrored>(std::move(results))};
  made.done.status = column<status>(std::move(statuses), count_);
  statistics& stats = made.done.stats;
  if (counted) {
    tally found{};
    device_->copy(&found, slot_.counts.data(), sizeof found, device_->side_stream());
    statistics_writer::add(stats, found);
    conflict_record conflicts;
    conflicts.add(found);
    stats.most_conflicts = arrays_->most_conflicts(conflicts.take());
  }
  stats.commits = count_ - stats.cancels - stats.failures;
  stats.engines.locking = stats.lanes.local = count_;
  made.done.order = order_of(options_, count_, std::move(places), true);
  stats.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count();
  return made;
}

untyped_outcome queued_batch::get() {
  const traced call("pending::get");
  device_->enter(device_->side_stream());
  if (captured_) return latest_replay();
  if (!ended_) {
    end().wait();
    ended_ = describe(std::move(slot_.statuses), std::move(slot_.results), std::move(places_),
                      slot_.signals->counted != 0);
  }
  if (options_.throws && ended_->done.stats.failures != 0)
    throw_first_failure(ended_->done, caught_);
  return *ended_;
}

buffer queued_batch::copy_of(const buffer& column, size_t size_of_each) const {
  if (column.bytes() == 0) return {};
  buffer made(device_, count_, size_of_each, device_->side_stream());
  device_->copy(made.data(), column.data(), column.bytes(), device_->side_stream());
  return made;
}

untyped_outcome queued_batch::latest_replay() {
  slots_->streams().wait_for_device();
  batch_signals told{};
  device_->copy(&told, graphs_signals_.data(), sizeof told, device_->side_stream());
  if (told.counted == 0)
    throw error("this batch was captured in a graph that has not been launched");
  untyped_outcome made =
      describe(copy_of(slot_.statuses, sizeof(status)), copy_of(slot_.results, result_size_),
               copy_of(places_, sizeof(word)), true);
  const word failure = take_replays_failure();
  if (options_.throws && made.done.stats.failures != 0) throw_first_failure(made.done, caught_);
  if (failure != 0) throw error("in an earlier replay " + signalled(failure));
  return made;
}

word queued_batch::take_replays_failure() {
  if (!options_.throws) return 0;
  word* kept = &graphs_signals_.data<batch_signals>()->failure;
  word failure = 0;
  device_->copy(&failure, kept, sizeof failure, device_->side_stream());
  const word none = 0;
  if (failure != 0) device_->copy(kept, &none, sizeof none, device_->side_stream());
  return failure;
}

void queued_batch::hand_in_failure() {
  if (const word failure = take_replays_failure(); failure != 0) unasked_->add(failure);
}

}  // namespace txlane::detail
