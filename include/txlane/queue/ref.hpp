// The handle by which a kernel or a CPU thread uses a queue.
#pragma once

#include <txlane/queue/groups.hpp>
#include <txlane/queue/ring.hpp>

namespace txlane {

/// Who shares one atomic. A *collective* call must be made by every thread of the block, on the
/// same queue, and holds a barrier; a thread with nothing to do passes `active = false`.
enum class queue_variant : unsigned char {
  warp,     ///< the lanes that call together; safe anywhere, in divergent code too
  block,    ///< the block; collective
  hybrid,   ///< pushes as `block`, pops as `warp`
  dynamic,  ///< collective; as `block` when many threads are active, and as `warp` when few
};

namespace detail {

/// A queue, whatever its item type.
struct queue_view {
  ticket_office office;
  ring items;

  /// Does what a pop's ticket obliges its holder to. Returns whether there was an item.
  template <class Keep>
  TXLANE_DETAIL_INLINE bool redeem(ticket mine, size_t item_size, Keep keep) const {
    if (mine.is == ticket::kind::valid) items.take(mine.number, item_size, keep);
    else if (mine.is == ticket::kind::voided) items.skip(mine.number, item_size);
    return mine.is == ticket::kind::valid;
  }
};

}  // namespace detail

/// Trivially copyable, and valid on its queue's device while the queue lives. Refs of different
/// variants may use one queue at once. Whoever pops an item sees all that its pusher wrote before.
template <class T, queue_variant Variant = queue_variant::warp>
class queue_ref {
 public:
  queue_ref() = default;
  TXLANE_DETAIL_INLINE explicit queue_ref(const detail::queue_view& view) : view_(view) {}

  /// False if the queue was full at some instant of the call, or is closed.
  TXLANE_DETAIL_INLINE bool try_push(const T& item, bool active = true) const {
    const detail::ticket mine = claim<detail::side::push>(active);
    if (mine.is != detail::ticket::kind::valid) return false;
    const detail::bits<T> parts = detail::to_bits(item);
    view_.items.put(mine.number, sizeof(T), [&](detail::size_t i) { return parts.words[i]; });
    return true;
  }

  /// False, with `item` untouched, if the queue was empty at some instant of the call.
  TXLANE_DETAIL_INLINE bool try_pop(T& item, bool active = true) const {
    detail::bits<T> parts{};
    const auto keep = [&](detail::size_t i, detail::word part) { parts.words[i] = part; };
    if (!view_.redeem(claim<detail::side::pop>(active), sizeof(T), keep)) return false;
    detail::copy_object<T>(&item, &parts);
    return true;
  }

  /// Waits for room. False if the queue is closed first.
  TXLANE_DETAIL_INLINE bool push(const T& item, bool active = true) const {
    return keep_trying<detail::side::push>(active,
                                           [&](bool trying) { return try_push(item, trying); });
  }

  /// Waits for an item. False once the queue is closed and empty.
  TXLANE_DETAIL_INLINE bool pop(T& item, bool active = true) const {
    return keep_trying<detail::side::pop>(active,
                                          [&](bool trying) { return try_pop(item, trying); });
  }

  /// Later pushes fail. One that runs beside this call may succeed, and its item then stays queued.
  TXLANE_DETAIL_INLINE void close() const {
    detail::fence_release();  // Pairs with closed(): the closer's pushes show to whoever sees this.
    detail::store(&view_.office.state->closed, 1);
  }

  TXLANE_DETAIL_INLINE bool closed() const {
    if (!view_.office.closed()) return false;
    detail::fence_acquire();  // Pairs with close().
    return true;
  }

 private:
  template <detail::side Side>
  static constexpr bool collective =
      Variant != queue_variant::warp &&
      (Variant != queue_variant::hybrid || Side == detail::side::push);

  template <detail::side Side>
  TXLANE_DETAIL_INLINE detail::ticket claim(bool active) const {
    if constexpr (collective<Side>)
      return detail::claim_as_block<Side, Variant == queue_variant::dynamic>(view_.office, active);
    else return detail::claim_as_warp<Side>(view_.office, active);
  }

  /// A try that began after the queue was seen closed is the last.
  template <detail::side Side, class Try>
  TXLANE_DETAIL_INLINE bool keep_trying(bool active, Try attempt) const {
    constexpr detail::u32 most_doublings = 9;
    bool done = false;
    bool last = false;
    for (detail::u32 tries = 0;; ++tries) {
      done = attempt(active) || done;
      active = active && !done && !last;
      if (collective<Side> ? detail::block::count(active) == 0 : !active) return done;
      detail::pause(detail::word{64} << detail::smaller(tries, most_doublings));
      last = active && closed();
    }
  }

  detail::queue_view view_;
};

}  // namespace txlane
