// Carries an exception from a batch's CPU threads to the thread that started it.
#pragma once

#include <exception>
#include <mutex>

#include <txlane/platform/unwind.hpp>

namespace txlane::detail {

/// The exception of the lowest input that threw.
struct first_exception {
  std::mutex mutex;
  std::exception_ptr thrown;
  word input = 0;
};

}  // namespace txlane::detail
