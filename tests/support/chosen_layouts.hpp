// Lets a run keep to some of a test's layouts: the one that has failed, or those that a GPU has
// time for.
#pragma once

#include <cstdlib>
#include <string>

namespace txlane::test {

/// `TXLANE_TEST_LAYOUTS=02` chooses the first and the third.
inline bool is_chosen(std::size_t layout) {
  const char* digits = std::getenv("TXLANE_TEST_LAYOUTS");  // NOLINT(concurrency-mt-unsafe)
  return digits == nullptr || std::string(digits).find(std::to_string(layout)) != std::string::npos;
}

}  // namespace txlane::test
