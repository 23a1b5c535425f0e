// A batch from the host's side: its memory before the engines run, and its outcome after.
#include "runtime/batch.hpp"

#include <chrono>
#include <utility>

#include <txlane/runtime/batch.hpp>

#include "core/columns.hpp"
#include "platform/traced.hpp"
#include "runtime/on_ranks.hpp"
#include "transport/agreement.hpp"

namespace txlane::detail {
namespace {

const char* name_of(const batch& work) {
  if (!work.has_updates) return "runtime::read_only";
  return work.has_reads ? "runtime::mixed" : "runtime::update";
}

/// A batch's columns on its device. Under `repeatable` they are in the permutation's order.
struct batch_memory {
  buffer inputs;
  buffer results;
  buffer statuses;
  buffer places;

  columns prepare(const site& at) {
    const batch& work = *at.work;
    const auto column_of = [&](size_t size) {
      return buffer(at.device, work.count, size, at.queue);
    };
    results = column_of(work.result_size);
    statuses = column_of(sizeof(status));
    places = column_of(work.options.needs_places() ? sizeof(word) : 0);
    const void* given = inputs_within_reach(at.device, at.queue, work, inputs);
    if (work.options.permuted) {
      inputs = permuted(at, given, work.input_size, false);
      given = inputs.data();
    }
    return {.inputs = given,
            .statuses = statuses.data<status>(),
            .results = results.data(),
            .places = places.data<word>()};
  }

  void complete(const site& at) {
    const batch& work = *at.work;
    buffer blank;
    if (at.stats.failures != 0 && work.result_size != 0) {
      start_blanking(
          *at.device, at.queue, {results.data(), work.count, work.result_size},
          statuses.data<status>(),
          within_reach(at.device, work.blank_result, 1, work.result_size, blank, at.queue));
    }
    at.device->wait(at.queue);
    if (!work.options.permuted) return;
    results = permuted(at, results.data(), work.result_size, true);
    statuses = permuted(at, statuses.data(), sizeof(status), true);
  }

 private:
  static buffer permuted(const site& at, const void* from, size_t size, bool back) {
    buffer to(at.device, at.work->count, size, at.queue);
    start_permuting(*at.device, at.queue, {to.data(), at.work->count, size}, from, back);
    at.device->wait(at.queue);
    return to;
  }
};

}  // namespace

void run_engines(site& at, engine_state& engines, cluster* ranks) {
  const batch& work = *at.work;
  if (ranks != nullptr) return run_on_ranks(at, engines, *ranks);
  if (work.keeps_order()) run_in_order(at, engines);
  else run_in_any_order(at, engines);
  at.stats.lanes.local = at.stats.engines.locking + at.stats.engines.planned;
}

void run_in_turn(const core::turn& turn, const batch& work, outcome<void>& done, buffer& results) {
  cluster* ranks = turn.ranks();
  site at = turn.site_for(work);
  batch_memory memory;
  turn.on_every_rank([&] { at.data = memory.prepare(at); }, collective::batch);
  const std::function<word(word)> input_at =
      work.options.permuted ? std::function<word(word)>(permutation::of(work.count))
                            : std::identity();
  first_exception caught{.order = &input_at};
  at.data.thrown = &caught;
  at.data.first_ticket = turn.engines().tickets;
  turn.engines().tickets += work.count;
  run_engines(at, turn.engines(), ranks);
  memory.complete(at);

  done.stats = at.stats;
  done.stats.commits = work.count - at.stats.cancels - at.stats.failures;
  done.stats.most_conflicts = turn.arrays().most_conflicts(at.conflicts.take());
  done.status = column<status>(std::move(memory.statuses), work.count);
  results = std::move(memory.results);
  if (work.options.throws) {
    const auto raise = [&] {
      if (done.stats.failures != 0) throw_first_failure(done, caught);
    };
    turn.on_every_rank(raise, collective::batch);
  }
  done.order = order_of(work.options, work.count, std::move(memory.places), ranks == nullptr);
}

buffer run_batch(core& owner, const batch& work, outcome<void>& done) {
  const traced call(name_of(work));
  const auto began = std::chrono::steady_clock::now();
  const core::turn turn(owner, work.options.callers_stream);
  turn.report_abandoned();
  buffer results;
  run_in_turn(turn, work, done, results);
  done.stats.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
  return results;
}

}  // namespace txlane::detail
