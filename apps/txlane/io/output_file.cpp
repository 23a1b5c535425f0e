#include "io/output_file.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

#include "io/input_error.hpp"

namespace txlane::app {
namespace {

namespace fs = std::filesystem;

bool is_standard(const std::string& path) {
  return path.empty() || path == "-" || path == "/dev/stdout";
}

/// Follows links, even one whose target does not exist yet, so that a link stays a link.
fs::path resolved(fs::path path) {
  std::error_code ignored;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, ignored); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

/// A device or a pipe cannot be replaced, only written to.
bool is_special(const std::string& path) {
  std::error_code ignored;
  return fs::exists(path, ignored) && !fs::is_regular_file(path, ignored);
}

mode_t mode_for(const fs::path& target) {
  struct stat existing{};
  if (stat(target.c_str(), &existing) == 0) return existing.st_mode & 0777U;
  const mode_t mask = umask(0);
  umask(mask);
  return 0666U & ~mask;
}

std::string cannot_write(const std::string& name) {
  return "cannot write " + name + ": " + std::generic_category().message(errno);
}

}  // namespace

output_file::output_file(const std::string& path)
    : name_(is_standard(path) ? "standard output" : path) {
  if (is_standard(path)) {
    stream_ = stdout;
  } else if (is_special(path)) {
    opened_.reset(std::fopen(path.c_str(), "wb"));
    stream_ = opened_.get();
    if (stream_ == nullptr) throw input_error(cannot_write(name_));
  } else {
    // The draft is made at the first write, so that an interrupted run leaves nothing behind.
    target_ = resolved(path);
    const bool file_allows = access(target_.c_str(), W_OK) == 0 || errno == ENOENT;
    if (!file_allows || access(target_.parent_path().c_str(), W_OK) != 0)
      throw input_error(cannot_write(name_));
  }
}

output_file::~output_file() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void output_file::open() {
  std::string pattern = target_.parent_path() / ".txlane-XXXXXX";
  const int descriptor = mkstemp(pattern.data());
  if (descriptor < 0) fail();
  draft_ = pattern;
  opened_.reset(fdopen(descriptor, "wb"));
  stream_ = opened_.get();
  if (stream_ == nullptr) fail();
  fchmod(descriptor, mode_for(target_));  // some file systems have no modes
}

void output_file::write(std::string_view text) {
  if (stream_ == nullptr) open();
  if (std::fwrite(text.data(), 1, text.size(), stream_) != text.size()) fail();
}

void output_file::flush() {
  if (stream_ == nullptr) open();
  if (std::fflush(stream_) != 0 || (!draft_.empty() && fsync(fileno(stream_)) != 0)) fail();
}

void output_file::commit() {
  flush();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail();
  draft_.clear();
}

void output_file::fail() const { throw std::runtime_error(cannot_write(name_)); }

bool same_file(const std::string& a, const std::string& b) {
  return !is_standard(a) && !is_standard(b) && !is_special(a) && resolved(a) == resolved(b);
}

}  // namespace txlane::app
