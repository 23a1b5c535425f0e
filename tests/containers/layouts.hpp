// The runtimes that every container is tried on.
#pragma once

#include <array>

#include "support/chosen_layouts.hpp"
#include "support/devices.hpp"

namespace txlane::test {

inline constexpr std::array<options, 6> layouts{{
    {.ranks = 1},
    {.ranks = 1, .max_versions = 8},
    {.ranks = 3},
    {.ranks = 3, .max_versions = 2},
    {.ranks = 4, .max_versions = 8},
    {.ranks = 4, .max_versions = 8, .max_replicas = 1},
}};

/// Calls `test(rt)` for each layout, with a link that delays and reorders.
template <class Test>
void on_each_layout(device where, const Test& test) {
  for (std::size_t i = 0; i < layouts.size() && !::testing::Test::HasFailure(); ++i) {
    if (!is_chosen(i)) continue;
    SCOPED_TRACE("layout " + std::to_string(i));
    options chosen = layouts[i];
    chosen.device = where;
    runtime rt({.scramble_seed = i + 1, .devices = 1}, chosen);
    test(rt);
  }
}

}  // namespace txlane::test
