// What a program's epochs have taught about the members that it names.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "engines/planned/planning.hpp"

namespace txlane::detail {

class member_cuts {
 public:
  /// For an epoch. Kernels that are running may not use an earlier one.
  cut_table table_on(const site& at);

  /// After a launch of bodies. It takes effect with the next epoch.
  void note(const cut_wishes& wishes);
  /// Whether there have been new cuts since the last call.
  bool take_news() { return std::exchange(news_, false); }
  /// Gives up the cuts of the arrays whose objects are also used whole. False if there are none.
  bool join();

 private:
  array_cuts& cuts_for(word token);
  void add(array_cuts& to, u32 byte);

  std::vector<array_cuts> arrays_;
  std::vector<word> used_whole_;
  bool news_ = false;
  scratch arrays_on_device_;
  scratch portions_on_device_;
  cut_table table_;
  bool copied_ = true;
};

}  // namespace txlane::detail
