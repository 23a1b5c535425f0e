// A queue's memory and its host side, whatever its item type.
#pragma once

#include <memory>
#include <optional>

#include <txlane/platform/backend.hpp>
#include <txlane/queue/ref.hpp>

namespace txlane::detail {

class queue_storage {
 public:
  queue_storage() = default;
  /// `first_ticket` lets a test start just under the wrap.
  queue_storage(const std::shared_ptr<backend>& owner, size_t capacity, size_t item_size,
                std::optional<stream> on, u32 first_ticket = 0);

  const queue_view& view() const;
  size_t capacity() const { return state_.bytes() != 0 ? view_.office.capacity : 0; }
  device where() const { return owner().kind(); }

  size_t size(std::optional<stream> on) const;
  /// Pushes or pops in order, until the queue is full or empty. Returns how many.
  size_t fill(const void* items, size_t count, std::optional<stream> on);
  size_t drain(void* items, size_t count, std::optional<stream> on);
  /// With no stream, it waits for no other work.
  void close(std::optional<stream> on);
  bool closed() const;

 private:
  backend& owner() const { return *shared_owner(); }
  const std::shared_ptr<backend>& shared_owner() const;
  word read(const word* at, stream on) const;

  std::shared_ptr<backend> owner_;
  buffer state_;
  buffer slots_;
  queue_view view_;
  size_t item_size_ = 0;
};

}  // namespace txlane::detail
