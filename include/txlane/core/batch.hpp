// A batch with its types erased, as the engines' compiled host code takes it.
#pragma once

#include <optional>

#include <txlane/platform/backend.hpp>
#include <txlane/platform/launch_shape.hpp>

namespace txlane::detail {

struct batch_options {
  bool stale_reads = false;
  bool snapshot_reads = false;
  bool input_order = false;
  bool permuted = false;  ///< the order is that of `repeatable`
  bool ordered = false;   ///< it reports its serial order
  bool throws = true;
  std::optional<stream> callers_stream;

  bool needs_places() const { return ordered && !input_order; }
};

/// One engine's kernel around one program. `plan` is of the type that the engine names.
struct kernel {
  u32 (*resident_lanes)(const backend&, launch_shape) = nullptr;
  void (*launch)(backend&, stream, launch_shape, const void* plan, const void* program) = nullptr;
};

/// All the code that is compiled for a program. Its address is the program's identity.
struct kernel_table {
  kernel reads_at_rest;  ///< only of a program with reads
  kernel locking;
  kernel distributed;
  // Only a program with updates has these.
  kernel short_locking;
  kernel discovery;
  kernel execution;
  kernel relay;
};

/// Consecutive integers that the device makes for itself.
struct counting_inputs {
  word first = 0;
};

struct batch {
  const void* inputs = nullptr;
  std::optional<counting_inputs> counting;
  size_t count = 0;
  size_t input_size = 0;
  size_t result_size = 0;
  const void* blank_result = nullptr;  ///< on the host
  const void* program = nullptr;
  const kernel_table* kernels = nullptr;
  bool has_reads = false;
  bool has_updates = false;
  bool serves_epoch = false;
  /// Each write stands for many commits, so the replicas must have it before any stale read.
  bool collapses_versions = false;
  batch_options options;
  /// Unless empty, it is called between rounds, epochs, steps and generations of
  /// tasks. It may throw to stop the batch. The transactions that have committed stay so.
  std::function<void()> between_launches;

  /// Reads alone give the same results in any order.
  bool keeps_order() const { return options.input_order && has_updates; }
};

}  // namespace txlane::detail
