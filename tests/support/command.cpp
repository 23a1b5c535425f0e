#include "support/command.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <sys/wait.h>

namespace txlane::test {

namespace fs = std::filesystem;

scratch_folder::scratch_folder() {
  std::string pattern = fs::temp_directory_path() / "txlane-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
  path_ = pattern;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void scratch_folder::write(const std::string& name, const std::string& bytes) const {
  std::ofstream(path_ / name, std::ios::binary) << bytes;
}

std::string scratch_folder::read(const std::string& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path_ / name, std::ios::binary).rdbuf();
  return bytes.str();
}

command_result scratch_folder::shell(const std::string& line) const {
  const std::string programs = fs::read_symlink("/proc/self/exe").parent_path();
  const std::string script =
      fmt::format("cd '{}' && PATH='{}':$PATH && {{ {}\n}} </dev/null >.out 2>.err", path_.string(),
                  programs, line);
  const int status = std::system(script.c_str());
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .out = read(".out"),
          .err = read(".err")};
}

std::string public_data(const std::string& name) {
  const char* folder = std::getenv("TXLANE_DATA_DIR");
  return folder != nullptr && fs::exists(fs::path(folder) / name)
             ? fs::absolute(fs::path(folder) / name).string()
             : "";
}

void expect_refused(const command_result& result, const std::string& cause) {
  EXPECT_EQ(result.status, 2) << result.err;
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, ::testing::HasSubstr(cause));
}

}  // namespace txlane::test
