// Where a batch's outcome goes, by input.
#pragma once

#include <txlane/platform/unwind.hpp>
#include <txlane/stm/status.hpp>

namespace txlane::detail {

struct outputs {
  status* statuses = nullptr;
  void* results = nullptr;
  size_t result_size = 0;
  word* places = nullptr;  ///< in the serial order; null unless that was asked for
  first_exception* thrown = nullptr;
};

}  // namespace txlane::detail
