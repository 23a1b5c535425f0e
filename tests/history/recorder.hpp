// Runs random transactions and records what each one saw.
#pragma once

#include <cstdint>

#include <txlane/platform/backend.hpp>

#include "history/checker.hpp"

namespace txlane::test {

enum class driver : unsigned char { update_batch, mixed_batch, own_threads, batch_beside_threads };

struct scenario {
  device where = device::cpu;
  driver how = driver::update_batch;
  std::uint32_t objects = 16;
  std::uint32_t most_accesses = 4;  ///< above 4, access sets outgrow the registers
  bool wide = false;                ///< whether odd objects are wide
  int max_versions = 1;             ///< above 1, readers are stale
  bool ordered = false;             ///< whether a batch reports its serial order
  std::uint64_t seed = 1;           ///< of the transactions, and of the delays between ranks
  int ranks = 1;
  int max_replicas = 1000;
  std::uint32_t devices = 1;
  std::uint32_t outbox_capacity = 0;
  std::uint32_t epoch = 0;  ///< as in detail::processes
  std::uint32_t replica_evidence = 0;
  bool members = false;           ///< whether the objects are the members of wide rows
  std::uint32_t gpu_threads = 0;  ///< of `own_threads`; 0 is one for each transaction
};

/// With a GPU thread for each transaction a dropped validation does not show, probably because most
/// strict readers lose until they own their objects. Among this many, fewer objects are owned.
inline constexpr std::uint32_t few_gpu_threads = 128;

history record(const scenario& chosen);

}  // namespace txlane::test
