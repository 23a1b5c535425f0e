// Reads a whole text file, however it was encoded.
#pragma once

#include <string>

namespace txlane::app {

struct text_file {
  std::string name;  ///< for messages
  std::string
      text;  ///< UTF-8 without a byte-order mark; bytes of an older code page stay as they are
};

/// `-` is standard input.
text_file read_text_file(const std::string& path);

/// Unpacks gzip, turns UTF-16 into UTF-8, and refuses what is not text.
text_file decode(std::string name, std::string bytes);

}  // namespace txlane::app
