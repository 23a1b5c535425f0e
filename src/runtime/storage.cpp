#include <string>
#include <vector>

#include <txlane/platform/error.hpp>
#include <txlane/runtime/storage.hpp>

#include "core/values.hpp"
#include "engines/distributed/spread_array.hpp"
#include "platform/traced.hpp"
#include "runtime/core.hpp"
#include "transport/agreement.hpp"

namespace txlane::detail {

storage::storage(std::shared_ptr<core> owner, size_t count, size_t object_size, const void* values,
                 bool repeat, std::optional<stream> on)
    : core_(std::move(owner)), count_(count), object_size_(object_size) {
  const traced call("array");
  const core::turn turn(*core_, on);
  record_ = turn.arrays().enrol(turn.queue());
  if (cluster* ranks = core_->ranks()) {
    spread_ = spread_array::make(*ranks, count, object_size, record_->token, turn.queue());
    if (values != nullptr)
      spread_->copy_in({.first = 0, .count = count}, values, repeat, turn.queue());
  } else if (count != 0) {
    cells_ = buffer(turn.device(), count, cell_stride(object_size) * sizeof(cell), turn.queue());
    turn.device()->zero(cells_.data(), cells_.bytes(), turn.queue());
    if (values == nullptr) turn.device()->wait(turn.queue());
    else put_values({turn.device(), turn.queue(), count, object_size}, cell_at(0), values, repeat);
  }
  turn.arrays().locate(*record_, first().at);
}

storage& storage::operator=(storage&& other) noexcept {
  storage old(std::move(other));
  std::swap(core_, old.core_);
  std::swap(record_, old.record_);
  std::swap(cells_, old.cells_);
  std::swap(spread_, old.spread_);
  count_ = old.count_;
  object_size_ = old.object_size_;
  return *this;
}

storage::~storage() {
  if (core_) core_->await_backlog();
}

array_id storage::id() const { return record_ ? record_->id : array_id::none; }

void storage::join(array_id container) {
  const core::turn turn(*core_, std::nullopt);
  record_->id = container;
}

location storage::first() const {
  return {.at = spread_ ? object_key::address_of_array(spread_->number()) : cell_at(0),
          .token = record_ ? record_->token : 0};
}

int storage::home(size_t index) const {
  check_range(index, 1);
  return spread_ ? static_cast<int>(spread_->home(index)) : 0;
}

void storage::refresh_eagerly() {
  const core::turn turn(*core_, std::nullopt);
  if (spread_) spread_->refresh_eagerly();
}

std::shared_ptr<void> storage::keep_turn() const {
  if (!core_) return nullptr;
  auto turn = std::make_shared<core::turn>(*core_, std::nullopt);
  turn->report_abandoned();
  return turn;
}

void storage::on_cramped(std::function<void()> make_room) {
  const core::turn turn(*core_, std::nullopt);
  turn.arrays().let_grow(*record_, std::move(make_room));
}

cell* storage::nearest() const {
  if (!spread_) return cell_at(0);
  return spread_->part_of(static_cast<u32>(core_->ranks()->link().own_ranks().first)).cells;
}

storage storage::resized(size_t count, const void* fill, std::optional<stream> on) const {
  const traced call("array::resize");
  if (!core_) throw error("this array has been moved from");
  const core::turn turn(*core_, on);
  storage made(core_, count, object_size_, fill, true, on);
  made.join(id());
  const size_t kept = std::min(count, count_);
  if (spread_) {
    // Most objects get another home.
    in_pieces(kept, object_size_, [&](size_t done, size_t piece) {
      std::vector<std::byte> values;
      together(core_->ranks()->link(), [&] { values.resize(piece * object_size_); });
      copy_out(done, piece, values.data(), on);
      made.copy_in(done, piece, values.data(), on);
    });
  } else if (kept != 0) {
    turn.device()->copy(made.cell_at(0), cell_at(0),
                        kept * cell_stride(object_size_) * sizeof(cell), turn.queue());
  }
  return made;
}

void storage::copy_in(size_t first, size_t count, const void* values, std::optional<stream> on) {
  const traced call("array::copy_from");
  if (!core_) return check_range(first, count);
  const core::turn turn(*core_, on);
  agree_on_range(true, first, count);
  if (spread_) {
    turn.device()->wait(turn.queue());
    spread_->copy_in({.first = first, .count = count}, values, false, turn.queue());
  } else {
    put_values({turn.device(), turn.queue(), count, object_size_}, cell_at(first), values, false);
  }
}

void storage::copy_out(size_t first, size_t count, void* values, std::optional<stream> on) const {
  const traced call("array::copy_to");
  if (!core_) return check_range(first, count);
  const core::turn turn(*core_, on);
  agree_on_range(false, first, count);
  turn.report_abandoned();
  if (spread_) spread_->copy_out({.first = first, .count = count}, values, turn.queue());
  else get_values({turn.device(), turn.queue(), count, object_size_}, cell_at(first), values);
}

void storage::agree_on_range(bool inwards, size_t first, size_t count) const {
  if (spread_) {
    agree(core_->ranks()->link(), inwards ? collective::copy_in : collective::copy_out,
          {{"the array to copy", spread_->number()},
           {"the first object to copy", first},
           {"how many objects to copy", count}});
  }
  check_range(first, count);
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
