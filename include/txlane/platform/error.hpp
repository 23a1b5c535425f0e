// The exception that host calls throw.
#pragma once

#include <stdexcept>

namespace txlane {

class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace txlane
