// Unpacks a file that was compressed with gzip.
#pragma once

#include <string>
#include <string_view>

namespace txlane::app {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

/// Throws input_error, naming the file, if the data is cut short, damaged or too large for memory.
std::string gunzip(const std::string& name, std::string_view bytes);

}  // namespace txlane::app
