// Inputs and results of an over-aligned type. Joined with its neighbours, this file takes nvcc most
// of an hour.
#include <cstdint>
#include <vector>

#include "support/devices.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(aligned_types);

// A light build inlines little, and ptxas returns nothing from a call that is aligned further.
#ifdef TXLANE_LIGHT
constexpr std::size_t page_alignment = 128;
#else
constexpr std::size_t page_alignment = 4096;
#endif

struct alignas(page_alignment) page {
  int first = -1;
};

struct turn_page {
  array_ref<std::int64_t> balance;

  TXLANE_FN page operator()(read_transaction& tx, const page& input) const {
    const bool aligned = reinterpret_cast<std::uintptr_t>(&input) % alignof(page) == 0;
    return {aligned ? static_cast<int>(tx.read(balance[static_cast<std::size_t>(input.first)]))
                    : 0};
  }
};

TEST_P(aligned_types, keep_their_alignment_and_a_failed_result_has_the_default_value) {
  const array<std::int64_t> accounts(rt(), 1, 9);
  for (std::size_t count = 2; count < 6; ++count) {
    std::vector<page> inputs(count, {0});
    inputs[1].first = 1;
    const auto done = rt().read_only(inputs, turn_page{accounts.ref()}, std::nothrow);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(done.results.data()) % alignof(page), 0);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(done.results.device_data()) % alignof(page), 0);
    EXPECT_EQ(done.results[0].first, 9);
    EXPECT_EQ(done.results[1].first, -1);
  }
}

}  // namespace
}  // namespace txlane::test
