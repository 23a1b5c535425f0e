// Drives a batch's rounds until every transaction has ended.
#pragma once

#include "runtime/core.hpp"

namespace txlane::detail {

/// `inputs` is the batch's inputs within the device's reach.
statistics run_rounds(const core::turn& turn, const batch& work, const void* inputs,
                      const outputs& out);

}  // namespace txlane::detail
