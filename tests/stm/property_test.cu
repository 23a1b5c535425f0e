// Seeded random programs, whose addresses depend on what they read, against a serial model.
#include "bench/random.hpp"
#include "support/devices.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(random_programs);

struct triple {
  std::uint64_t a, b, c;
  bool operator==(const triple&) const = default;
};

/// Written once for both the library and the model.
struct random_program {
  std::uint64_t seed;
  std::uint32_t objects;
  std::uint32_t longest;

  TXLANE_DETAIL_EITHER_SIDE
  template <class Memory>
  TXLANE_FN std::uint64_t run(Memory& memory, unsigned input) const {
    app::random_stream random(seed, input);
    std::uint64_t carry = input;
    for (std::uint64_t steps = 1 + random.below(longest); steps > 0; --steps) {
      const std::size_t at = (carry + random.next()) % objects;
      switch (random.below(4)) {
        case 0:
          carry += memory.narrow(at);
          break;
        case 1:
          memory.set_narrow(at, static_cast<std::uint32_t>(carry));
          break;
        case 2:
          carry ^= memory.wide(at).b;
          break;
        default:
          memory.set_wide(at, {.a = carry, .b = carry + memory.wide(at).c, .c = random.next()});
      }
    }
    if (carry % 9 == 0) memory.cancel();
    return carry;
  }
};

struct in_transaction {
  transaction* tx;
  array_ref<std::uint32_t> narrows;
  array_ref<triple> wides;

  TXLANE_FN std::uint32_t narrow(std::size_t i) const { return tx->read(narrows[i]); }
  TXLANE_FN triple wide(std::size_t i) const { return tx->read(wides[i]); }
  TXLANE_FN void set_narrow(std::size_t i, std::uint32_t value) const {
    tx->write(narrows[i], value);
  }
  TXLANE_FN void set_wide(std::size_t i, triple value) const { tx->write(wides[i], value); }
  TXLANE_FN void cancel() const { tx->cancel(); }
};

struct model {
  std::vector<std::uint32_t> narrows;
  std::vector<triple> wides;
  bool cancelled = false;

  std::uint32_t narrow(std::size_t i) const { return narrows[i]; }
  triple wide(std::size_t i) const { return wides[i]; }
  void set_narrow(std::size_t i, std::uint32_t value) { narrows[i] = value; }
  void set_wide(std::size_t i, triple value) { wides[i] = value; }
  void cancel() { cancelled = true; }
};

struct body {
  random_program program;
  array_ref<std::uint32_t> narrows;
  array_ref<triple> wides;

  TXLANE_FN std::uint64_t operator()(transaction& tx, unsigned input) const {
    const in_transaction memory{.tx = &tx, .narrows = narrows, .wides = wides};
    return program.run(memory, input);
  }
};

void expect_serial(device where, const random_program& program) {
  runtime rt({.device = where});
  const array<std::uint32_t> narrows(rt, program.objects);
  const array<triple> wides(rt, program.objects);
  const auto done = rt.update(
      indices(1500), body{.program = program, .narrows = narrows.ref(), .wides = wides.ref()},
      with_order);

  model serial{.narrows = std::vector<std::uint32_t>(program.objects),
               .wides = std::vector<triple>(program.objects)};
  for (const std::size_t input : done.order) {
    model next = serial;
    ASSERT_EQ(done.results[input], program.run(next, static_cast<unsigned>(input)));
    ASSERT_EQ(done.status[input], next.cancelled ? status::cancelled : status::committed);
    if (!next.cancelled) serial = next;
  }
  EXPECT_EQ(narrows.to_vector(), serial.narrows);
  EXPECT_EQ(wides.to_vector(), serial.wides);
}

TEST_P(random_programs, match_a_serial_run_in_the_reported_order) {
  std::uint64_t seed = 0;
  for (const std::uint32_t objects : {1U, 3U, 40U, 700U}) {
    for (const std::uint32_t longest : {2U, 4U, 9U, 50U}) {
      SCOPED_TRACE(++seed);
      expect_serial(GetParam(), {.seed = seed, .objects = objects, .longest = longest});
    }
  }
}

}  // namespace
}  // namespace txlane::test
