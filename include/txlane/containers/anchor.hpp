// The one array of a container that never moves. It holds the refs of the others.
#pragma once

#include <functional>

#include <txlane/containers/anchor_ref.hpp>
#include <txlane/runtime/array.hpp>

namespace txlane::detail {

/// Under MPI its constructor and the calls that change it are collective.
class anchor {
 public:
  /// A batch calls `make_room` between its rounds, when a body has asked for room.
  anchor(const runtime& rt, size_t table_size, bool grows, std::function<void()> make_room);

  const runtime& rt() const { return rt_; }
  array_id id() const { return tables_.id(); }
  const storage& tables() const { return tables_; }
  /// For reading the container as of one moment between batches.
  std::shared_ptr<void> keep_turn() const { return tables_.keep_turn(); }

  template <class Table>
  anchor_ref<Table> ref() const {
    return {tables_.first(), near()};
  }

  /// The first table, before any ref is handed out.
  void publish(const void* table);

  /// Publishes the table that `build` returns. That makes new arrays from the old ones, which the
  /// caller may drop afterwards. It is called again if users' own threads have got in its way.
  void replace(const std::function<const void*()>& build);

 private:
  word* near() const;

  runtime rt_;
  size_t table_size_;
  storage tables_;  ///< one for each rank
};

/// Calls `work` again until no transaction in a user's own thread has run beside it. Neither
/// it nor a `build` may run a batch, whose watch of the gate would hide an earlier disturbance.
void without_users(const runtime& rt, const std::function<void()>& work);

}  // namespace txlane::detail
