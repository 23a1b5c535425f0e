// The epoch's kernels that run no body: listing, sorting, linking and installing.
//
// On a GPU each returns before it has finished. What they find is in the epoch's counters.
#pragma once

#include <txlane/engines/planned/epoch.hpp>

#include "core/site.hpp"

namespace txlane::detail {

/// Memory that grows as epochs need it, and is kept from batch to batch.
class scratch {
 public:
  /// `cleared` memory is zero when it is new.
  template <class T>
  T* at_least(const site& at, size_t count, bool cleared = false) {
    if (memory_.bytes() < count * sizeof(T)) grow(at, count * sizeof(T), cleared);
    return memory_.data<T>();
  }
  size_t bytes() const { return memory_.bytes(); }

 private:
  void grow(const site& at, size_t bytes, bool cleared);
  buffer memory_;
};

/// What a sum takes of a position that has lost in the last pass.
enum class strays : unsigned char { left_out, as_drafted };

class planner {
 public:
  /// Lists the entries of the first `count` positions; with `settled`, only of those that have not
  /// lost.
  void list(const site& at, const epoch& plan, u32 count, bool settled);
  /// Sorts them, which fills `plan.sorted`.
  void sort(const site& at, epoch& plan, const findings& listing);
  /// Gives each its source, and marks the positions that have any as due. The first sample of
  /// conflicts is then not 0, and each of the others stands for an equal share of the entries.
  static void link(const site& at, const epoch& plan);
  /// After that.
  const u32* list_due(const site& at, const epoch& plan);

  /// Marks and counts the positions that have run on a wrong answer. With `revise` the entries get
  /// the right ones.
  void check_answers(const site& at, const epoch& plan, strays counting, bool revise);
  /// These two act on the marks.
  static void drop_misled(const site& at, const epoch& plan);
  static void make_misled_due(const site& at, const epoch& plan, word last_stamp);

  /// Gives each sorted object its last version. With `users` it is all or nothing, and says which.
  void install(const site& at, const epoch& plan, bool has_sums, gate* users);
  static void number_places(const site& at, const selection& inputs);

 private:
  const word* sum_up(const site& at, const epoch& plan, strays counting);

  scratch starts_;
  scratch due_;
  scratch sums_;
  scratch objects_[2];
  scratch items_[2];
  scratch runs_;
  scratch observed_;
  scratch temporary_;
};

}  // namespace txlane::detail
