// Checks that a queue's history is linearizable. Every pushed value must be distinct.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace txlane::test {

struct queue_call {
  enum class answer : std::uint8_t { pushed, popped, full, empty };

  answer is = answer::empty;
  std::uint32_t value = 0;
  std::uint64_t began = 0;  ///< one call precedes another if it `ended` before that one `began`
  std::uint64_t ended = 0;
};

/// It starts with an empty queue and ends with one.
struct queue_history {
  std::size_t capacity = 0;
  std::vector<queue_call> calls;
};

/// The first fault found, or nothing, in O(n log n). It misses none except in answers of "full" and
/// in the capacity, where it finds those that counting shows.
std::string find_queue_fault(const queue_history& history);

/// Tries every order. It is exact, and quick only while few calls overlap and the queue is short.
bool has_linear_order(const queue_history& history);

}  // namespace txlane::test
