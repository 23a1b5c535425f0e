// The error for bad usage or bad input, which ends the command with status 2.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace txlane::app {

class input_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  input_error(const std::string& file, std::size_t line, const std::string& cause)
      : std::runtime_error(file + ", line " + std::to_string(line) + ": " + cause) {}
};

/// A user's text for a message: quoted, cut short, and with nothing that a terminal would obey.
std::string shown(std::string_view text);

}  // namespace txlane::app
