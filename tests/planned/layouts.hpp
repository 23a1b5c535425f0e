// The runtimes that batches in order are tried on.
#pragma once

#include <array>

#include "support/chosen_layouts.hpp"
#include "support/devices.hpp"

namespace txlane::test {

struct epoch_layout {
  options chosen;
  unsigned epoch = 0;  ///< as in detail::processes
  bool shared = false;
};

inline constexpr std::array<epoch_layout, 6> epoch_layouts{{
    {},
    {.epoch = 37},
    {.epoch = 4096},
    {.epoch = 100, .shared = true},
    {.chosen = {.ranks = 3}},
    {.chosen = {.ranks = 4, .max_versions = 2, .max_replicas = 1}, .epoch = 50},
}};

/// Calls `test(rt)` for each layout, with a link that delays and reorders.
template <class Test>
void on_each_epoch_layout(device where, const Test& test) {
  for (std::size_t i = 0; i < epoch_layouts.size() && !::testing::Test::HasFailure(); ++i) {
    if (!is_chosen(i)) continue;
    SCOPED_TRACE("layout " + std::to_string(i));
    epoch_layout layout = epoch_layouts.at(i);
    layout.chosen.device = where;
    runtime rt({.scramble_seed = i + 1, .devices = i == 4 ? 2U : 1U, .epoch = layout.epoch},
               layout.chosen);
    if (layout.shared) rt.context();
    test(rt);
  }
}

}  // namespace txlane::test
