#include <span>
#include <thread>

#include <txlane/txlane.hpp>

#include "bench/random.hpp"
#include "history/recorder.hpp"
#include "support/lengths.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

struct wide_stamp {
  stamp copies[3];
};

struct is_update {
  TXLANE_FN bool operator()(unsigned id) const { return detail::scramble(id) % 3 != 0; }
};

struct actor {
  scenario chosen;
  array_ref<stamp> narrow;
  array_ref<wide_stamp> wide;
  recorded_transaction* records;
  detail::word* clock;  ///< null where its fences could hide a missing one
  recorded_transaction* attempts;
  detail::word* attempt_count;
  std::size_t most_attempts;  ///< later ones are not recorded

  TXLANE_FN std::uint64_t now(std::uint64_t without_clock) const {
    if (clock == nullptr) return without_clock;
    detail::fence_seq_cst();
    const std::uint64_t time = detail::fetch_add(clock, 1) + 1;
    detail::fence_seq_cst();
    return time;
  }

  TXLANE_FN bool is_wide(std::uint32_t object) const { return chosen.wide && object % 2 == 1; }

  static TXLANE_FN stamp whole(const wide_stamp& value) {
    const bool agree = value.copies[0] == value.copies[1] && value.copies[0] == value.copies[2];
    return agree ? value.copies[0] : stamp{.writer = stamp::torn};
  }

  TXLANE_FN member_ref<stamp> member(std::uint32_t object) const {
    return wide[object / 3].field(&wide_stamp::copies)[object % 3];
  }

  TXLANE_FN stamp get(read_transaction& tx, std::uint32_t object) const {
    if (chosen.members) return tx.read(member(object));
    return is_wide(object) ? whole(tx.read(wide[object])) : tx.read(narrow[object]);
  }

  TXLANE_FN void put(transaction& tx, std::uint32_t object, stamp value) const {
    if (chosen.members) tx.write(member(object), value);
    else if (is_wide(object)) tx.write(wide[object], {{value, value, value}});
    else tx.write(narrow[object], value);
  }

  /// Touches distinct objects at random, and lets other threads in between them.
  template <class Visit>
  TXLANE_FN void walk(read_transaction& tx, unsigned id, bool stale, Visit visit) const {
    // An epoch that a user's thread voids has shown its bodies a serial run that is not the
    // history.
    const bool may_be_void = chosen.how == driver::batch_beside_threads && is_update{}(id);
    const detail::word number = may_be_void ? most_attempts : detail::fetch_add(attempt_count, 1);
    recorded_transaction spare;
    recorded_transaction& attempt = number < most_attempts ? attempts[number] : spare;
    attempt = {.loose = stale || (TXLANE_DETAIL_ON_GPU && chosen.how >= driver::own_threads)};
    app::random_stream random(chosen.seed, id);
    recorded_transaction& record = records[id];
    // A replay uses values that were fetched for an earlier run. But ranks on one device first try
    // every input on their own objects, which fetches nothing.
    const bool after_local_try = ++record.runs == 2 && chosen.ranks > 1 && chosen.devices == 1;
    if (record.began == 0 || after_local_try) record.began = now(0);
    record.count = 1 + static_cast<std::uint32_t>(random.below(chosen.most_accesses));
    auto object = static_cast<std::uint32_t>(random.below(chosen.objects));
    const bool backwards = random.below(2) == 0;
    for (std::uint32_t i = 0; i < record.count; ++i) {
      if (stale && i + 1 == record.count) record.last_read = now(0);
      record.accesses[i] = {.object = object, .saw = get(tx, object)};
      attempt.accesses[attempt.count++] = record.accesses[i];
      visit(record.accesses[i], random);
      if (random.below(8) == 0) detail::pause(random.below(2000));
      const auto step =
          1 + static_cast<std::uint32_t>(random.below(chosen.objects / chosen.most_accesses));
      object = (object + (backwards ? chosen.objects - step : step)) % chosen.objects;
    }
    record.body_ended = now(recorded_transaction::never);
  }

  TXLANE_FN void update(transaction& tx, unsigned id) const {
    walk(tx, id, false, [&](recorded_access& access, app::random_stream& random) {
      access.wrote = random.below(4) != 0;
      if (!access.wrote) return;
      put(tx, access.object, {.writer = stamp::intermediate});
      if (get(tx, access.object).writer != stamp::intermediate) access.saw.writer = stamp::torn;
      put(tx, access.object, {.writer = id, .version = access.saw.version + 1});
    });
    records[id].committed = id % 11 != 0;
    if (!records[id].committed) tx.cancel();
  }

  TXLANE_FN void read(read_transaction& tx, unsigned id) const {
    walk(tx, id, chosen.max_versions > 1,
         [](recorded_access& /*access*/, app::random_stream& /*random*/) {});
    records[id].stale = chosen.max_versions > 1;
  }
};

struct update_body {
  actor self;
  TXLANE_FN void operator()(transaction& tx, unsigned id) const { self.update(tx, id); }
};

struct read_body {
  actor self;
  TXLANE_FN void operator()(read_transaction& tx, unsigned id) const { self.read(tx, id); }
};

struct own_thread {
  actor self;
  context ctx;

  TXLANE_FN void operator()(std::size_t index) const {
    const auto id = static_cast<unsigned>(index);
    self.records[id].began = self.now(0);
    const result<void> done =
        is_update{}(id) ? atomically(ctx, [&](transaction& tx) { self.update(tx, id); })
                        : read_only(ctx, [&](read_transaction& tx) { self.read(tx, id); }, stale);
    self.records[id].committed = done.status == status::committed;
    self.records[id].ended = self.now(0);
  }
};

template <class... Options>
std::vector<std::size_t> run_batch(runtime& rt, const actor& self, std::size_t count,
                                   Options... how) {
  if (self.chosen.how == driver::update_batch)
    return rt.update(indices(count), update_body{self}, how...).order;
  return rt.mixed(indices(count), is_update{}, update_body{self}, read_body{self}, stale, how...)
      .order;
}

/// One warp that comes and goes for some milliseconds.
struct late_threads {
  own_thread user;
  std::size_t first;
  std::size_t end;

  TXLANE_FN void operator()(unsigned lane) const {
    for (std::size_t id = first + lane; id < end; id += 32) {
      user(id);
      detail::pause(100'000);
    }
  }
};

/// An eighth of the transactions run in users' threads, with pauses in which the batches get by.
void run_beside_threads(runtime& rt, const app::plain_device& raw, const actor& self,
                        std::size_t count) {
  const own_thread user{.self = self, .ctx = rt.context()};
  const std::vector<unsigned> all = indices(count);
  const std::span batched = std::span(all).first(count - (count / 8));
  std::jthread users;
  if (raw.kind() == device::cpu) {
    users = std::jthread([&] {
      for (std::size_t id = batched.size(); id < count; ++id) {
        user(id);
        detail::pause(id % 16 == 0 ? 200'000 : 0);
      }
    });
  } else {
    detail::launch(*raw.backend(), raw.backend()->side_stream(), 32,
                   late_threads{user, batched.size(), count});
  }
  for (std::size_t first = 0; first < batched.size(); first += 500) {
    rt.mixed(batched.subspan(first, std::min<std::size_t>(500, batched.size() - first)),
             is_update{}, update_body{self}, read_body{self}, stale);
  }
  raw.backend()->wait(raw.backend()->side_stream());
}

}  // namespace

history record(const scenario& chosen) {
  const std::size_t count =
      (chosen.where == device::gpu ? 30'000U : 6'000U / shortened_by) / (chosen.ranks > 1 ? 3 : 1);
  runtime rt(detail::processes{.scramble_seed = chosen.seed,
                               .devices = chosen.devices,
                               .outbox_capacity = chosen.outbox_capacity,
                               .replica_evidence = chosen.replica_evidence,
                               .epoch = chosen.epoch},
             {.device = chosen.where,
              .ranks = chosen.ranks,
              .max_versions = chosen.max_versions,
              .max_replicas = chosen.max_replicas});
  const app::plain_device raw(chosen.where);
  const array<stamp> narrow(rt, chosen.objects);
  const array<wide_stamp> wide(rt, chosen.members ? (chosen.objects + 2) / 3 : chosen.objects);
  const app::device_vector<recorded_transaction> records(raw, count);
  const app::device_vector<detail::word> clock(raw, 1);
  const app::device_vector<recorded_transaction> attempts(raw, 4 * count);
  const app::device_vector<detail::word> attempt_count(raw, 1);
  const bool timed = chosen.how == driver::own_threads || chosen.max_versions > 1;
  const actor self{.chosen = chosen,
                   .narrow = narrow.ref(),
                   .wide = wide.ref(),
                   .records = records.data(),
                   .clock = timed ? clock.data() : nullptr,
                   .attempts = attempts.data(),
                   .attempt_count = attempt_count.data(),
                   .most_attempts = attempts.size()};

  history recorded{.final_values = {},
                   .max_versions = static_cast<std::uint32_t>(chosen.max_versions),
                   .many_ranks = chosen.ranks > 1};
  if (chosen.how == driver::own_threads)
    run_own_threads(raw, count, own_thread{.self = self, .ctx = rt.context()}, chosen.gpu_threads);
  else if (chosen.how == driver::batch_beside_threads) run_beside_threads(rt, raw, self, count);
  else
    recorded.order =
        chosen.ordered ? run_batch(rt, self, count, with_order) : run_batch(rt, self, count);

  recorded.transactions = records.to_vector();
  for (recorded_transaction& t : recorded.transactions) {
    if (t.ended == 0) t.ended = recorded_transaction::never;
  }
  recorded.attempts = attempts.to_vector();
  recorded.attempts.resize(std::min<std::size_t>(attempts.size(), attempt_count.to_vector()[0]));
  recorded.final_values = narrow.to_vector();
  const std::vector<wide_stamp> wide_values = wide.to_vector();
  for (std::uint32_t object = 0; object < chosen.objects; ++object) {
    if (chosen.members) recorded.final_values[object] = wide_values[object / 3].copies[object % 3];
    else if (self.is_wide(object))
      recorded.final_values[object] = actor::whole(wide_values[object]);
  }
  return recorded;
}

}  // namespace txlane::test
