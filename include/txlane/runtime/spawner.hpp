// What a body of until_empty() pushes its tasks to.
//
// The pushes are the transaction's result. So each run overwrites the last one's, they count only
// at the commit, and they travel between ranks, in every engine.
#pragma once

#include <txlane/runtime/transaction.hpp>

namespace txlane {

namespace detail {

inline constexpr word key_of_zero = word{1} << 63U;

/// Keys are in the order of their priorities. All integers share one scale.
template <class Number>
TXLANE_DETAIL_INLINE word priority_key(Number priority) {
  if constexpr (stdx::is_floating_point_v<Number>) {
    const word raw = to_bits(static_cast<double>(priority)).words[0];
    return raw < key_of_zero ? raw | key_of_zero : ~raw;
  } else {
    constexpr word exact = word{1} << 62U;
    const auto raw = static_cast<word>(priority);
    if (priority <= Number{0} || raw < exact) return raw + key_of_zero;
    return key_of_zero + exact + ((raw - exact) / 4);
  }
}

/// A task in a list. The key is its priority's, or else its `spill_room`.
template <class Task>
struct task_entry {
  word key;
  Task task;
};

/// Entries move as whole words, and initcheck would report the rest of one that was never set.
template <class Task>
  requires(sizeof(Task) % sizeof(word) != 0)
struct task_entry<Task> {
  word key;
  Task task;
  unsigned char rest[sizeof(word) - (sizeof(Task) % sizeof(word))] = {};
};

/// Where a task may push that has outgrown its result: | first entry | log2 of the entries: 6 |
struct spill_room {
  word key;

  static TXLANE_DETAIL_INLINE spill_room at(word first, word fewest) {
    spill_room made{first << 6U};
    while (made.entries() < fewest) ++made.key;
    return made;
  }
  TXLANE_DETAIL_INLINE word first() const { return key >> 6U; }
  TXLANE_DETAIL_INLINE word entries() const { return word{1} << (key & 63U); }
};

/// Plain memory for the pushes of a batch of such tasks. In other batches it is null.
struct spill_area {
  void* entries = nullptr;
  word process = 0;  ///< the one that has this memory
};

template <class Task>
class pushes;

}  // namespace detail

template <class Task>
class spawner {
 public:
  spawner(const spawner&) = delete;
  spawner(spawner&&) = delete;
  spawner& operator=(const spawner&) = delete;
  spawner& operator=(spawner&&) = delete;
  ~spawner() = default;

  /// Adds a task if the transaction commits. Lower priorities run first, approximately. Those of
  /// one call are all integers, or all floating-point.
  template <class Number = int>
  TXLANE_DETAIL_INLINE void push(const Task& task, Number priority = 0) {
    static_assert(detail::stdx::is_arithmetic_v<Number>, "txlane: a priority must be a number");
    if (count_ < room_) new (to_ + count_) entry{detail::priority_key(priority), task};
    ++count_;
  }

 private:
  using entry = detail::task_entry<Task>;
  friend class detail::pushes<Task>;

  TXLANE_DETAIL_INLINE spawner(void* to, detail::word room)
      : to_(static_cast<entry*>(to)), room_(room) {}

  entry* to_;
  detail::word room_;
  detail::word count_ = 0;
};

namespace detail {

template <class Task, class Body>
struct task_run {
  const Body* body;
  const spill_area* spill;
  transaction* tx;
  const task_entry<Task>* given;
};

/// A count, and then the entries. Where those have been spilled, it has that area's process
/// instead. A transaction whose count is beyond its room has been cancelled, and has to run again
/// with more.
template <class Task>
class pushes {
  using entry = task_entry<Task>;

 public:
  static constexpr size_t room = larger<size_t>(2, smaller<size_t>(256 / sizeof(entry), 8));

  pushes() = default;

  /// The body runs here, so that it pushes to the result's final place.
  template <class Body>
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only what is pushed gets written
  TXLANE_DETAIL_INLINE explicit pushes(task_run<Task, Body> run) {
    void* own = static_cast<unsigned char*>(entries_);
    auto* spill = static_cast<entry*>(run.spill->entries);
    const spill_room given{run.given->key};
    spawner<Task> more(spill != nullptr ? spill + given.first() : own,
                       spill != nullptr ? given.entries() : room);
    (*run.body)(*run.tx, run.given->task, more);
    const status ending = transaction_reader::outcome(*run.tx, body_end::returned).ending;
    count_ = ending == status::committed ? more.count_ : 0;
    if (spill != nullptr) new (own) word(run.spill->process);
    if (count_ > more.room_) run.tx->cancel();
  }

 private:
  word count_;
  alignas(entry) unsigned char entries_[room * sizeof(entry)];
};

/// A user's body as an update whose result is `pushes`.
template <class Task, class Body>
struct spawning_body {
  Body body;
  spill_area spill;

  // It promises what the body does, so that the program leaves it in the right way.
  TXLANE_DETAIL_INLINE task_run<Task, Body> operator()(transaction& tx,
                                                       const task_entry<Task>& given) const
      noexcept(
          stdx::is_nothrow_invocable_v<const Body&, transaction&, const Task&, spawner<Task>&>) {
    return {&body, &spill, &tx, &given};
  }
};

}  // namespace detail
}  // namespace txlane
