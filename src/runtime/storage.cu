// Moves values between plain ranges and an array's cells.
#include <algorithm>
#include <cstdint>
#include <string>

#include <txlane/runtime/storage.hpp>

#include "runtime/core.hpp"

namespace txlane::detail {
namespace {

/// A range that the device cannot reach crosses in pieces of this size.
constexpr size_t staging_bytes = size_t{64} << 20U;

struct put_value {
  cell* cells;
  size_t object_size;
  const char* values;
  size_t step;  ///< bytes from one value to the next

  TXLANE_FN void operator()(size_t i) const {
    cell* at = cells + (i * cell_stride(object_size));
    word* slot = slot_of(at, object_size, at->tag);
    for (size_t done = 0; done < object_size; done += sizeof(word)) {
      copy_up_to_word(slot++, values + (i * step) + done,
                      smaller(sizeof(word), object_size - done));
    }
  }
};

struct get_value {
  cell* cells;
  size_t object_size;
  char* values;

  TXLANE_FN void operator()(size_t i) const {
    const auto keep = [&](size_t index, word value) {
      const size_t done = index * sizeof(word);
      copy_up_to_word(values + (i * object_size) + done, &value,
                      smaller(sizeof(word), object_size - done));
    };
    word entry = 0;
    while (!try_copy(cells + (i * cell_stride(object_size)), object_size, entry, keep)) pause(64);
  }
};

/// Calls `move(done, count)` for each piece of `total` objects.
template <class Move>
void in_pieces(size_t total, size_t object_size, Move move) {
  const size_t piece = std::max<size_t>(1, staging_bytes / object_size);
  for (size_t done = 0; done < total; done += piece) move(done, std::min(piece, total - done));
}

void put(const core::turn& turn, cell* cells, size_t count, size_t object_size, const void* values,
         bool repeat) {
  const size_t step = repeat ? 0 : object_size;
  buffer staging;
  in_pieces(count, object_size, [&](size_t done, size_t piece) {
    const void* source =
        within_reach(turn.device(), static_cast<const char*>(values) + (done * step),
                     repeat ? object_size : piece * object_size, staging, turn.queue());
    for_each_index(*turn.device(), turn.queue(), piece,
                   put_value{.cells = cells + (done * cell_stride(object_size)),
                             .object_size = object_size,
                             .values = static_cast<const char*>(source),
                             .step = step});
  });
}

}  // namespace

storage::storage(std::shared_ptr<core> owner, size_t count, size_t object_size, const void* values,
                 bool repeat, std::optional<stream> on)
    : core_(std::move(owner)), count_(count), object_size_(object_size) {
  if (count == 0) return;
  const core::turn turn(*core_, on);
  cells_ = buffer(turn.device(), count, cell_stride(object_size) * sizeof(cell), turn.queue());
  turn.device()->zero(cells_.data(), cells_.bytes(), turn.queue());
  put(turn, cell_at(0), count, object_size, values, repeat);
}

location storage::first() const {
  return {.at = cell_at(0), .runtime = core_ ? core_->identity() : nullptr};
}

int storage::home(size_t index) const {
  check_range(index, 1);
  return 0;
}

void storage::copy_in(size_t first, size_t count, const void* values, std::optional<stream> on) {
  check_range(first, count);
  if (count != 0) put(core::turn(*core_, on), cell_at(first), count, object_size_, values, false);
}

void storage::copy_out(size_t first, size_t count, void* values, std::optional<stream> on) const {
  check_range(first, count);
  if (count == 0) return;
  const core::turn turn(*core_, on);
  turn.report_abandoned();
  backend& device = *turn.device();
  const bool direct = device.reaches(values);
  in_pieces(count, object_size_, [&](size_t done, size_t piece) {
    char* target = static_cast<char*>(values) + (done * object_size_);
    const buffer staging(turn.device(), direct ? 0 : piece, object_size_, turn.queue());
    for_each_index(device, turn.queue(), piece,
                   get_value{.cells = cell_at(first + done),
                             .object_size = object_size_,
                             .values = direct ? target : staging.data<char>()});
    if (!direct) device.copy(target, staging.data(), staging.bytes(), turn.queue());
  });
}

void storage::check_range(size_t first, size_t count) const {
  if (first <= size() && count <= size() - first) return;
  throw error("out of range: " + std::to_string(count) + " object(s) from index " +
              std::to_string(first) + ", in an array of " + std::to_string(size()));
}

cell* storage::cell_at(size_t index) const {
  return cells_.data<cell>() + (index * cell_stride(object_size_));
}

}  // namespace txlane::detail
