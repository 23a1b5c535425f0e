#include "window/windows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "cluster/statistics_writer.hpp"

namespace txlane::detail {
namespace {

constexpr u32 shortest_stored_log = 8;
constexpr u32 log_factor = 4;
/// A log is searched from end to end.
constexpr u32 longest_log = 512;
/// With sixteen buckets for each entry, few entries are sorted needlessly.
constexpr u32 spare_mark_bits = 4;
/// But more than these 8 MiB of marks would not stay in a GPU's cache.
constexpr u32 most_mark_bits = 25;

/// A relay passes a value on some thirty times as fast as a wide flow, but takes every transaction
/// through one block. That pays once a chain has more than this share of the window.
constexpr word chain_share_for_relay = 2048;

}  // namespace

windows::windows(window_batch given)
    : given_(std::move(given)),
      plan_{.identity = given_.identity,
            .remote = given_.homes != nullptr,
            .out = given_.out,
            .entries = window::lean_entries,
            .width = 1},
      kernels_{
          .device = given_.device, .queue = given_.queue, .plan = &plan_, .scratch = &scratch_} {}

u32 windows::capacity() const {
  const u32 words = given_.device->kind() == device::gpu ? 1U << 22U : 1U << 16U;
  const u32 most = std::max(64U, std::bit_floor(words / (plan_.entries * ((plan_.width + 3) / 4))));
  return given_.most_transactions != 0 ? std::min(most, given_.most_transactions) : most;
}

bool windows::lengthen_logs() {
  if (given_.work->flow == nullptr || findings_.widest > widest) return false;
  if (findings_.widest > plan_.width) plan_.width = static_cast<u32>(findings_.widest);
  else if (plan_.entries == longest_log) return false;
  else plan_.entries = lean() ? shortest_stored_log : plan_.entries * log_factor;
  plan_.stride = 0;
  return true;
}

void windows::allocate(u32 stride) {
  plan_.stride = 0;
  memory_.clear();
  const auto make = [&]<class T>(T*& memory, size_t count) {
    memory = memory_.emplace_back(given_.device, count, sizeof(T), given_.queue).template data<T>();
  };
  const size_t entries = size_t{stride} * plan_.entries;
  make(plan_.counts, 1);
  make(plan_.posts, entries * (1 + plan_.width));
  make(plan_.befores, entries * plan_.width);
  make(plan_.objects, entries);
  make(plan_.notes, entries);
  make(plan_.sources, entries);
  make(plan_.successors, entries);
  make(plan_.marks, (entries << spare_mark_bits) / window::buckets_in_a_word);
  make(plan_.standings, stride);
  make(plan_.lengths, stride);
  make(listed_, stride);
  make(kernels_.list, entries);
  make(kernels_.flags, entries);
  resident_ = form().resident_lanes(*given_.device);
  given_.device->zero(plan_.posts, entries * (1 + plan_.width) * sizeof(word), given_.queue);
  plan_.stride = stride;
}

void windows::begin(u32 count) {
  const u32 rounded = std::bit_ceil(count);
  if (rounded > plan_.stride) allocate(std::min(4 * rounded, std::bit_ceil(capacity())));
  plan_.count = count;
  plan_.mark_bits =
      std::min(most_mark_bits,
               static_cast<u32>(std::countr_zero(rounded * plan_.entries)) + spare_mark_bits);
  given_.device->zero(plan_.marks, (sizeof(word) << plan_.mark_bits) / window::buckets_in_a_word,
                      given_.queue);
  plan_.discovering = true;
  has_sums_ = false;
  strays_ = 0;
}

void windows::discover(word first_input, u32 count) {
  begin(count);
  plan_.first_input = first_input;
  plan_.listed = nullptr;
  run(0);
}

void windows::discover(const round& source, u32 count) {
  begin(count);
  plan_.listed = listed_;
  kernels_.take_tasks(source);
  run(0);
}

bool windows::flow() {
  plan_.discovering = false;
  linked_ = findings_.listed;
  window_tally links{};
  if (linked_ != 0 || plan_.remote) {
    links = tally_of([&] {
      if (linked_ != 0) kernels_.link(static_cast<u32>(linked_));
      if (plan_.remote) kernels_.list_unknown();
    });
  }
  has_sums_ = links.sums != 0;
  if (links.listed != 0 &&
      !given_.homes->fetch(plan_, kernels_.list, static_cast<u32>(links.listed)))
    return false;
  if (plan_.remote) kernels_.share_fetched();
  if (links.longest_chain != 0 || findings_.unsettled != 0) run(links.longest_chain);
  strays_ += plan_.remote ? 0 : findings_.unsettled;
  return true;
}

/// Where a further flow may follow, it also lists the entries that are to be linked.
void windows::run(word longest_chain) {
  backend& device = *given_.device;
  const bool gpu = device.kind() == device::gpu;
  // A test that sets the windows' size gets both kinds of flow.
  const bool deep = longest_chain * (gpu ? chain_share_for_relay : 128) > plan_.count &&
                    (given_.most_transactions == 0 || ++deep_flows_ % 3 != 0);
  // Lanes beyond those that chains leave room for would only poll.
  const word useful = word{16} * plan_.count / std::max<word>(longest_chain, 1);
  auto lanes =
      static_cast<u32>(std::min<word>({std::max<word>(useful, 256), resident_, plan_.count}));
  if (!gpu && deep) lanes = 1;

  ++plan_.stamp;
  device.zero(plan_.counts, sizeof(window_tally), given_.queue);
  // Lanes that are cut off may leave positions unclaimed.
  bool relay = deep && lean();
  do {
    if (std::exchange(relay, false))
      form().relay(device, given_.queue, plan_, given_.inputs, given_.work->program);
    else form().launch(device, given_.queue, lanes, plan_, given_.inputs, given_.work->program);
    if (plan_.discovering || plan_.listed == nullptr) kernels_.list_contested();
    device.copy(&findings_, plan_.counts, sizeof findings_, given_.queue);
  } while (findings_.claimed < plan_.count);
}

window_tally windows::tally_of(const std::function<void()>& step) const {
  window_tally counts{};
  given_.device->zero(plan_.counts, sizeof counts, given_.queue);
  step();
  given_.device->copy(&counts, plan_.counts, sizeof counts, given_.queue);
  return counts;
}

void windows::commit(u32 end, statistics& stats) {
  statistics_writer::add(stats, abort_reason::validation, strays_);
  if (end == 0) return;
  const window_tally ended = tally_of([&] { kernels_.commit(end, has_sums_); });
  if (ended.listed != 0) given_.homes->store(plan_, kernels_.list, static_cast<u32>(ended.listed));
  stats.cancels += ended.cancels;
  stats.failures += ended.failures;
}

void windows::hand_back(const round& source) {
  if (findings_.unsettled == 0 && plan_.out.places == nullptr) return;
  word* serial = &source.home.shared->serial;
  word first_place = 0;
  if (plan_.out.places != nullptr) {
    given_.device->copy(&first_place, serial, sizeof(word), given_.queue);
    const word next = first_place + plan_.count;
    given_.device->copy(serial, &next, sizeof(word), given_.queue);
  }
  tally_of([&] { kernels_.hand_back(source, first_place); });
}

}  // namespace txlane::detail
