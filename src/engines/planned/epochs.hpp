// The host's side of the planned engine: it takes one epoch at a time through its steps.
#pragma once

#include <vector>

#include "engines/planned/planning.hpp"
#include "engines/planned/sizing.hpp"

namespace txlane::detail {

/// How an epoch reaches objects that are on ranks. Both take what an object_cache has listed.
class remote_objects {
 public:
  remote_objects() = default;
  remote_objects(const remote_objects&) = delete;
  remote_objects(remote_objects&&) = delete;
  remote_objects& operator=(const remote_objects&) = delete;
  remote_objects& operator=(remote_objects&&) = delete;
  virtual ~remote_objects() = default;

  /// Gives the slots their values, in the memory that it returns.
  virtual buffer fetch(const object_cache::object* listed, u32 count, u32 words) = 0;
  virtual void store(const object_cache::object* listed, u32 count, u32 words) = 0;
};

/// What the engine keeps from batch to batch.
struct epoch_memory {
  scratch counters;
  scratch entries;
  scratch lengths;
  scratch due;
  scratch drafts;
  scratch versions;
  scratch misled;
  scratch unplanned;
  scratch workspaces;
  scratch cache_slots;
  scratch cache_list;
  planner plans;
  word stamp = 0;
  u32 unplanned_in_use = 0;  ///< slots of the table that may not be zero
};

struct epoch_report {
  u32 finished = 0;
  bool blocked = false;    ///< in order: the next input has to run alone
  bool disturbed = false;  ///< a user's thread got in the way, and nothing was done
  bool untypical =
      false;             ///< a container had to grow, or it was given up, so its time says nothing
  bool crowded = false;  ///< some object had many writers
  word chained_accesses = 0;  ///< of such an object's writers, and up to 16 of each
};

struct free_order {
  bool spreads = false;
  /// More room means smaller epochs. So it is given only once one in so many needs it.
  word rare = 1;
};

class epoch_driver {
 public:
  epoch_driver(site& at, epoch_memory& memory, epoch_sizing& sizing,
               remote_objects* homes = nullptr);

  /// Runs the list's first inputs. Those that stray or wait for a container to grow go back to it,
  /// and those that outgrow their room go to `unfit`.
  epoch_report run_in_any_order(worklist& from, worklist& unfit, free_order how);
  /// Commits as many inputs from `first` on as one epoch can settle.
  epoch_report run_in_order(word first, word remaining);

 private:
  struct counters {
    tally counts;
    findings found;
    alignas(128) word cached;
    word most_cached_words;
  };

  bool discover(const selection& inputs, free_order how);
  void lay_out();
  void run_discovery(discovering which);
  void discover_and_fetch(discovering which);
  void fetch_wanted();
  void list(u32 count, bool settled);
  void settle_answers(bool in_order);
  word check_answers(strays counting, bool revise);
  bool run_pass(u32 number, bool in_order);
  void execute();
  bool settle_in_order();
  bool settle_in_any_order();
  template <class Step>
  void run_bodies(Step step);
  word time_since(word began) const;
  bool commit(u32 count);
  template <class Step>
  auto counted(Step step) const;

  u32 lost() const { return static_cast<u32>(any_cause.in(last_.counts)); }
  bool relays() const { return relays_ && !listing_.has_wide(); }
  epoch_report given_up() const { return {.disturbed = !too_deep_, .untypical = true}; }
  bool answering() const { return plan_.answers && listing_.has_asks(); }
  bool disturbed() const { return causes{setback::conflict}.in(last_.counts) != 0; }

  site* site_;
  epoch_memory* memory_;
  epoch_sizing* sizing_;
  remote_objects* homes_;
  epoch plan_;
  counters* on_device_ = nullptr;
  counters last_{};  ///< as of the last run of bodies
  findings listing_{};
  word longest_chain_ = 0;
  word most_writers_ = 0;  ///< of one object, in a chain or a sum
  word misled_ = 0;        ///< as of the last check
  u32 first_misled_ = 0;
  bool relays_ = false;
  bool too_deep_ = false;  ///< it has been given up for a smaller one
  bool sorted_as_run_ = false;
  std::vector<buffer> fetched_;
};

}  // namespace txlane::detail
