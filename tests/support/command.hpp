// Runs the built command as a user would, in a folder of the test's own.
#pragma once

#include <filesystem>
#include <string>

#include "support/devices.hpp"

namespace txlane::test {

struct command_result {
  int status = 0;
  std::string out;
  std::string err;
};

class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder(scratch_folder&&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  scratch_folder& operator=(scratch_folder&&) = delete;
  ~scratch_folder();

  const std::filesystem::path& path() const { return path_; }
  void write(const std::string& name, const std::string& bytes) const;
  std::string read(const std::string& name) const;

  /// A shell line, in which `txlane` is the command that lies beside the test program.
  command_result shell(const std::string& line) const;

 private:
  std::filesystem::path path_;
};

/// A file of the public data in TXLANE_DATA_DIR, or an empty string if it is not there.
std::string public_data(const std::string& name);

inline std::string device_option(device where) {
  return where == device::gpu ? " --device gpu" : " --device cpu";
}

/// Expects status 2, no result, and this text in the message.
void expect_refused(const command_result& result, const std::string& cause);

}  // namespace txlane::test
