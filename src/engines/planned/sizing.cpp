#include "engines/planned/sizing.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace txlane::detail {
namespace {

constexpr u32 longest_shift = 12;
constexpr u32 most_value_words = 1U << 15U;
/// For each entry that an epoch may have.
constexpr u32 version_words = 4;
constexpr u32 smallest_count = 16;
/// Beside this, the cost of starting an epoch's kernels hardly counts.
constexpr word long_enough = 4'000'000;

u32 even(word words) {
  return static_cast<u32>(std::min<word>(words + (words % 2), most_value_words));
}

}  // namespace

epoch_sizing::epoch_sizing(bool on_gpu, u32 processors, u32 forced)
    : most_entries_(on_gpu ? std::min(std::bit_floor(processors << 15U), sorted_entries::most)
                           : 1U << 16U),
      forced_(forced != 0 ? forced : ~0U),
      count_(on_gpu ? 1U << 14U : 1U << 10U) {}

u32 epoch_sizing::count() const {
  return std::min({count_, forced_, most_entries_ >> entry_shift_,
                   most_entries_ / value_words_ * version_words});
}

bool epoch_sizing::grow(const findings& found) {
  roomy_epochs_ = 0;
  if (std::exchange(shrunk_, false))
    epochs_before_shrinking_ = std::min(4 * epochs_before_shrinking_, 512U);
  if (cuts_.join()) return true;
  if (found.wanted_words == 0) return !std::exchange(apart_, true);
  if (found.entries_ran_out != 0 && entry_shift_ < longest_shift) {
    const u32 more = entry_shift_ < 4 ? 4 - entry_shift_ : 1;
    entry_shift_ += more;
    count_ = std::max(smallest_count, count_ >> more);
    value_words_ = even(std::max<word>(found.wanted_words << more, value_words_));
    return true;
  }
  if (found.words_ran_out == 0 || value_words_ == most_value_words) return false;
  value_words_ = even(std::max<word>(found.wanted_words, value_words_ + (value_words_ / 2)));
  return true;
}

void epoch_sizing::note_use(const findings& listing) {
  if (roomy_epochs_ == 0) entries_used_ = words_used_ = short_length;
  entries_used_ = std::max(entries_used_, listing.most_entries());
  words_used_ = std::max(words_used_, static_cast<u32>(listing.most_words));
  if (++roomy_epochs_ < epochs_before_shrinking_) return;
  roomy_epochs_ = 0;
  const std::pair before(entry_shift_, value_words_);
  if (4 * entries_used_ <= 1U << entry_shift_)
    entry_shift_ = static_cast<u32>(std::bit_width(entries_used_ - 1));
  const u32 enough = even(words_used_ + (words_used_ / 8));
  if (4 * enough <= 3 * value_words_) value_words_ = enough;
  shrunk_ = shrunk_ || before != std::pair(entry_shift_, value_words_);
}

bool epoch_sizing::begin_answering() {
  return chained_epochs_ == 0 && !std::exchange(answers_, true);
}

void epoch_sizing::note_answers(bool paid) {
  answers_ = paid;
  chained_epochs_ = last_rest_ = paid ? 0 : std::clamp(2 * last_rest_, 4U, 256U);
}

bool epoch_sizing::shrink_for_chain(u32 count, word chain, bool relays) {
  // These take about half a millisecond.
  const word bearable = relays ? 1024 : 128;
  const bool surprising = chain > 8 * last_chain_;
  if (chain > last_chain_ || count >= this->count()) last_chain_ = chain;
  if (!surprising || chain < 16 * bearable) return false;
  count_ = std::max(smallest_count, static_cast<u32>(count * bearable / chain));
  return true;
}

void epoch_sizing::note_outcome(u32 tried, u32 finished, bool in_order, word nanoseconds) {
  if (chained_epochs_ != 0) --chained_epochs_;
  if (wary_epochs_ != 0) --wary_epochs_;
  if (forced_ != ~0U) nanoseconds = 0;
  const double rate = finished / static_cast<double>(nanoseconds + 1);
  // An epoch takes as long as its longest transaction at least, so a long one may still gain.
  const bool gains = nanoseconds < 4 * long_enough && rate > 1.25 * smaller_rate_;
  const u32 before = count_;
  if (in_order ? finished < tried : 8 * finished < 7 * tried)
    count_ = std::max(smallest_count, std::min(tried / 2, 8 * (finished + 1)));
  else if (nanoseconds < long_enough || gains)
    count_ = std::max(count_, (4 * nanoseconds < long_enough ? 4 : 2) * tried);
  else if (nanoseconds > 16 * long_enough) count_ = std::max(smallest_count, tried / 2);
  if (count_ > before) smaller_rate_ = rate;
}

}  // namespace txlane::detail
