// The reader takes what docs/checkpoints.md defines, and refuses all else with the cause.
#include <numeric>

#include "checkpoint/checksum.hpp"
#include "checkpoint/sample.hpp"
#include "support/command.hpp"
#include "support/counted_memory.hpp"

namespace txlane::test {
namespace {

using detail::word;

word xxh64(std::string_view bytes, word seed) {
  return detail::checksum(std::as_bytes(std::span(bytes)), seed);
}

std::string bytes_of(const std::vector<word>& numbers) {
  std::string bytes;
  for (const word one : numbers) {
    for (unsigned shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(one >> shift);
  }
  return bytes;
}

/// A file written from the manual alone. Its fields may be false, and its checksums are true.
struct forged_file {
  static constexpr word stamp = 0xffff'ffff'ffff'ff00;
  static constexpr word data_start = 512;
  /// The only name, which is as long as a number.
  static constexpr word name = 0x7374'6e75'6f63'6361;

  word version = 1;
  /// One array of 8-byte unsigned integers, with one run of two.
  std::vector<word> index{1, 8, name, 0, 0, 0, 0, 8, 3, 0, 0, 1, data_start, 2};
  std::vector<std::vector<word>> blocks{{5, 6}};
  std::optional<word> index_size;

  std::string bytes() const {
    std::string data;
    for (const std::vector<word>& block : blocks) {
      const std::string records = bytes_of(block);
      data += records + bytes_of({xxh64(records, stamp + data_start + data.size())});
    }
    const std::string listed = bytes_of(index);
    std::string file =
        "\x89txlane\n" + bytes_of({version, stamp, data_start + data.size(),
                                   index_size.value_or(listed.size()), xxh64(listed, 0)});
    file += bytes_of({xxh64(file, 0)}) + listed;
    file.resize(data_start);
    return file + data;
  }
};

class stored_file : public ::testing::Test {
 protected:
  std::string path() const { return folder_.path() / "run.txl"; }
  const runtime& rt() const { return rt_; }
  counted_memory& memory() { return memory_; }
  std::string saved_bytes() const { return folder_.read("run.txl"); }

  checkpoint open(const std::string& bytes) const {
    // A file system may sync a file that is written over.
    std::filesystem::remove(path());
    folder_.write("run.txl", bytes);
    return {rt_, path()};
  }
  std::vector<word> accounts_in(const std::string& bytes) const {
    return open(bytes).load<array<word>>("accounts").to_vector();
  }

  /// The bytes of an array, a map and a pool. After this the runtime can allocate nothing.
  std::string small_file() {
    rt_.save(path(), {{"accounts", array<word>(rt_, 3, 7)},
                      {"map", hash_map<int, int>(rt_, {{1, 2}})},
                      {"pool", pool<int>(rt_, 2, {{{1, 1}, 3}})}});
    memory_.allow(0);
    return saved_bytes();
  }

 private:
  scratch_folder folder_;
  counted_memory memory_{device::cpu};
  runtime rt_{{.device = device::cpu, .allocator = memory_.functions()}};
};

TEST(the_checksum, agrees_with_the_reference_xxh64) {
  std::string bytes;
  for (int i = 0; i < 200; ++i) bytes += static_cast<char>((i * 7) + 3);
  EXPECT_EQ(xxh64("", 0), 0xef46db3751d8e999);
  EXPECT_EQ(xxh64(bytes.substr(0, 7), 1), 0xd8b4a941715fee31);
  EXPECT_EQ(xxh64(bytes.substr(0, 31), (word{1} << 63U) + 5), 0x48f13afe7ce2d647);
  EXPECT_EQ(xxh64(bytes.substr(0, 32), 0), 0x23c3c17ef790fd97);
  EXPECT_EQ(xxh64(bytes.substr(0, 111), 12345), 0xf12b814e800f3e1b);
  EXPECT_EQ(xxh64(bytes, ~word{0}), 0x9a3430329ce82c6f);
}

TEST(version_1, opens_in_every_release) {
  const std::string path = std::filesystem::path(__FILE__).replace_filename("version-1.txl");
  for (const int ranks : {1, 3}) expect_sample(checkpoint(cpu_runtime(ranks), path), {5, 1});
}

TEST_F(stored_file, may_have_runs_of_several_blocks_in_any_place) {
  constexpr word full = 131'072;
  std::vector<word> values(full + 5);
  std::iota(values.begin(), values.end(), word{10});
  forged_file file;
  // The last three values come first in the file, and an empty run lies between.
  file.blocks = {{values.end() - 3, values.end()},
                 {values.begin(), values.begin() + full},
                 {values.begin() + full, values.end() - 3}};
  file.index.resize(11);
  file.index.insert(file.index.end(),
                    {3, forged_file::data_start + 32, full + 2, 0, 0, forged_file::data_start, 3});
  EXPECT_EQ(accounts_in(file.bytes()), values);
}

TEST_F(stored_file, is_refused_when_cut_anywhere) {
  const std::string whole = small_file();
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT([&] { open(whole.substr(0, size)); },
                fails_with("is cut short: it has " + std::to_string(size) + " bytes"));
  const checkpoint opened = open(whole);
  std::filesystem::resize_file(path(), whole.size() - 1);
  EXPECT_THAT([&] { opened.load<pool<int>>("pool"); }, fails_with("cut short since it was opened"));
}

TEST_F(stored_file, is_refused_before_any_allocation_when_any_bit_is_wrong) {
  const std::string whole = small_file();
  // The records come last: 24, 8 and 12 bytes, each with its checksum.
  const std::size_t pool_start = whole.size() - 20;
  const std::size_t map_start = pool_start - 16;
  for (std::size_t bit = 0; bit < 8 * whole.size(); ++bit) {
    std::string bytes = whole;
    const std::size_t at = bit / 8;
    bytes[at] = static_cast<char>(static_cast<unsigned char>(bytes[at]) ^ (1U << (bit % 8)));
    const auto load = [&] {
      if (at >= pool_start) open(bytes).load<pool<int>>("pool");
      else if (at >= map_start) open(bytes).load<hash_map<int, int>>("map");
      else accounts_in(bytes);
    };
    ASSERT_THAT(load, fails_with(at < 8 ? "is not a txlane checkpoint" : "is damaged")) << bit;
  }
}

TEST_F(stored_file, still_gives_the_objects_that_are_not_damaged) {
  std::string bytes = small_file();
  memory().allow_all();
  ++bytes.back();
  EXPECT_THAT([&] { open(bytes).load<pool<int>>("pool"); },
              fails_with("the block of \"pool\" at byte"));
  EXPECT_THAT(accounts_in(bytes), ::testing::ElementsAre(7, 7, 7));
}

TEST_F(stored_file, is_refused_with_blocks_that_are_zero_or_from_elsewhere) {
  const array<word> accounts(rt(), 262'144, 7);
  rt().save(path(), {{"accounts", accounts}});
  const std::string earlier = saved_bytes();
  rt().save(path(), {{"accounts", accounts}});
  const std::string whole = saved_bytes();
  memory().allow(0);
  constexpr std::size_t block = (1U << 20U) + 8;
  const std::size_t last = whole.size() - block;
  for (const std::string& other :
       {std::string(block, '\0'), whole.substr(last - block, block), earlier.substr(last)})
    EXPECT_THAT([&] { accounts_in(whole.substr(0, last) + other); },
                fails_with("at byte " + std::to_string(last) + " fails its checksum"));
}

TEST_F(stored_file, is_refused_after_a_transfer_as_text) {
  const std::string whole = small_file();
  EXPECT_THAT([&] { open(whole + "\n"); }, fails_with("1 byte(s) after its end"));
  EXPECT_THAT([&] { open(whole + whole); }, fails_with("after its end"));
  for (const std::string& bytes : {"\xef\xbb\xbf" + whole, "\x89txlane\r" + whole.substr(7),
                                   "\xc2" + whole, '\x09' + whole.substr(1), std::string("a,b\n")})
    EXPECT_THAT([&] { open(bytes); }, fails_with("is not a txlane checkpoint"));
}

TEST_F(stored_file, is_refused_if_it_is_newer) {
  EXPECT_THAT([&] { open(forged_file{.version = 2}.bytes()); },
              fails_with("is from a newer txlane: its format has version 2"));
  EXPECT_THAT([&] { open(forged_file{.version = 0}.bytes()); }, fails_with("is damaged"));
}

TEST_F(stored_file, is_refused_if_its_index_is_false) {
  ASSERT_THAT(accounts_in(forged_file().bytes()), ::testing::ElementsAre(5, 6));
  memory().allow(0);
  constexpr word huge = word{1} << 61U;
  struct lie {
    std::size_t field;
    word value;
    const char* cause;
  };
  for (const lie& one : std::vector<lie>{{0, huge, "ends within"},
                                         {0, 0, "goes on after"},
                                         {1, huge, "ends within"},
                                         {3, 6, "unknown kind"},
                                         {3, 2, "impossible size"},
                                         {4, 8, "impossible size"},
                                         {7, 0, "impossible size"},
                                         {7, huge, "impossible size"},
                                         {8, 5, "unknown kind"},
                                         {9, ~word{0}, "ends within"},
                                         {10, 1, "more entries than"},
                                         {11, huge, "ends within"},
                                         {12, 0, "do not fit"},
                                         {12, 513, "do not fit"},
                                         {12, ~word{0}, "do not fit"},
                                         {13, 3, "do not fit"},
                                         {13, huge, "do not fit"},
                                         {13, ~word{0}, "do not fit"},
                                         {13, 1, "fails its checksum"}}) {
    forged_file file;
    file.index.at(one.field) = one.value;
    EXPECT_THAT([&] { accounts_in(file.bytes()); }, fails_with(one.cause)) << one.field;
  }
  EXPECT_THAT([&] { open(forged_file{.index_size = huge}.bytes()); },
              fails_with("index is longer"));

  const std::vector<word> once = forged_file().index;
  forged_file twice;
  twice.index.insert(twice.index.end(), once.begin() + 1, once.end());
  twice.index[0] = 2;
  EXPECT_THAT([&] { open(twice.bytes()); }, fails_with("has a name twice"));

  // Runs that share their records could claim any number of them.
  forged_file shared{.blocks = {std::vector<word>(100)}};
  shared.index.back() = 100;
  shared.index[11] = 2;
  shared.index.insert(shared.index.end(), {forged_file::data_start, 100});
  EXPECT_THAT([&] { open(shared.bytes()); }, fails_with("do not fit"));
}

TEST_F(stored_file, is_refused_if_its_records_are_false) {
  const auto container = [&](word kind, word capacity, const std::vector<word>& records) {
    return open(forged_file{.index = {1, 8, forged_file::name, kind, 8, kind == 1 ? 0U : 3U, 0, 8,
                                      3, 0, capacity, 1, forged_file::data_start, 2},
                            .blocks = {records}}
                    .bytes());
  };
  using map = hash_map<word, word>;
  constexpr word first_life = word{1} << 32U;
  EXPECT_EQ(container(2, 0, {1, 5, 2, 6}).load<map>("accounts").size(), 2);
  EXPECT_THAT([&] { container(2, 0, {1, 5, 1, 6}).load<map>("accounts"); },
              fails_with("have the same key"));
  EXPECT_THAT([&] { container(2, word{1} << 50U, {1, 5, 2, 6}).load<map>("accounts"); },
              fails_with("capacity must be from 1 to"));
  EXPECT_EQ(container(1, 2, {first_life, 5, first_life + 1, 6}).load<pool<word>>("accounts").size(),
            2);
  for (const word second : {first_life, first_life + 2})
    EXPECT_THAT([&] { container(1, 2, {first_life, 5, second, 6}).load<pool<word>>("accounts"); },
                fails_with("an index of its own below the capacity"));
}

}  // namespace
}  // namespace txlane::test
