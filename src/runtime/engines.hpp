// What the engines keep from batch to batch, and the two ways of driving them on one rank.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "engines/locking/admission.hpp"
#include "engines/locking/rounds.hpp"
#include "engines/planned/epochs.hpp"
#include "runtime/chooser.hpp"
#include "runtime/spreading.hpp"

namespace txlane::detail {

/// What earlier batches have taught about one program, in order or not.
struct experience {
  static constexpr u32 batches_between_trials = 32;

  epoch_sizing sizing;
  epoch_sizing long_sizing;  ///< for the unordered transactions that outgrow the others' room
  chooser engine;
  chooser long_engine;
  rescue_record rescues;
  spreading order;
  std::array<std::optional<round_admission>, 2> widths;  ///< of short rounds, and of general ones
  /// While most updates outgrow the short kernel, this many more batches pass it by.
  u32 batches_without_short = 0;
  bool too_hot_to_queue = false;
};

struct engine_state {
  u32 forced_epoch = 0;  ///< as `processes::epoch`
  word tickets = 0;      ///< the inputs of all batches so far
  locking_memory locking;
  epoch_memory planned;
  std::array<buffer, 4> rings;
  std::map<std::pair<const kernel_table*, bool>, experience> programs;

  experience& experience_of(const site& at) { return experience_of(at, at.work->keeps_order()); }
  experience& experience_of(const site& at, bool in_order) {
    constexpr word trial_nanoseconds = 1'000'000;
    const std::pair key(at.work->kernels, in_order);
    if (const auto known = programs.find(key); known != programs.end()) return known->second;
    const auto least = [&] {
      return epoch_sizing(at.on_gpu(), at.device->processors(), forced_epoch);
    };
    experience none{.sizing = least(),
                    .long_sizing = least(),
                    .engine = {in_order && at.on_gpu(), trial_nanoseconds},
                    .long_engine = {true, trial_nanoseconds}};
    return programs.emplace(key, std::move(none)).first->second;
  }
};

void run_in_any_order(site& at, engine_state& engines);
/// The outcome is that of a serial run in input order.
void run_in_order(site& at, engine_state& engines);

}  // namespace txlane::detail
