// Where results go: standard output, or a file that is replaced only when all went well.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace txlane::app {

class output_file {
 public:
  /// An empty path or `-` is standard output. Throws input_error if the path cannot be written.
  explicit output_file(const std::string& path);
  output_file(const output_file&) = delete;
  output_file(output_file&&) = delete;
  output_file& operator=(const output_file&) = delete;
  output_file& operator=(output_file&&) = delete;
  ~output_file();

  void write(std::string_view text);
  /// Pushes what was written to the disk or the pipe, so that a full disk shows before commit().
  void flush();
  /// Puts the file in place. Without this call, the old one stays as it was.
  void commit();

 private:
  void open();
  [[noreturn]] void fail() const;

  std::string name_;
  std::filesystem::path target_;  ///< empty unless a regular file is being replaced
  std::string draft_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened_{nullptr, &std::fclose};
  std::FILE* stream_ = nullptr;
};

/// Whether two paths name one regular file, or would once it is made.
bool same_file(const std::string& a, const std::string& b);

}  // namespace txlane::app
