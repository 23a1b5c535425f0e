// How much memory this process could hope to use.
#pragma once

#include <cstdint>

namespace txlane::app {

/// In bytes: the least of the machine's memory, the control group's limit and the process's own.
std::uint64_t memory_limit();

}  // namespace txlane::app
