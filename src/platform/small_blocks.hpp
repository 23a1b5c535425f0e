// A few small blocks of a device's memory, kept for reuse. Four calls to the driver for a batch's
// two columns would take as long as a small batch does.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <span>
#include <utility>

#include <txlane/platform/backend.hpp>

namespace txlane::detail {

/// For any thread. No work may still be using a block that it is given.
class small_blocks {
 public:
  /// The size of the block to allocate for a request.
  static size_t rounded(size_t bytes) {
    return bytes <= largest ? std::bit_ceil(std::max(bytes, backend::alignment)) : bytes;
  }

  /// Null if it has none.
  void* take(size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto kept = std::span(blocks_).first(count_);
    const auto found = std::ranges::find(kept, rounded(bytes), &block::bytes);
    if (found == kept.end()) return nullptr;
    return std::exchange(*found, kept[--count_]).memory;
  }

  /// False if the caller has to free it.
  bool keep(void* memory, size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto kept = std::span(blocks_).first(count_);
    if (bytes > largest || std::ranges::count(kept, rounded(bytes), &block::bytes) == of_a_size)
      return false;
    blocks_.at(count_++) = {memory, rounded(bytes)};
    return true;
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const block& one : std::span(blocks_).first(count_)) visit(one.memory);
  }

 private:
  static constexpr size_t largest = size_t{1} << 16U;
  static constexpr int of_a_size = 4;

  struct block {
    void* memory;
    size_t bytes;
  };

  std::mutex mutex_;
  std::array<block, of_a_size * std::bit_width(largest / backend::alignment)> blocks_{};
  size_t count_ = 0;
};

}  // namespace txlane::detail
