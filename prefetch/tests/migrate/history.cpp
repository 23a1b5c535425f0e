// What the runtime makes of a series of launches. The calls that a summary would make are written out.
// RUN: %mock
// RUN: txlane-prefetch clang++ -O1 -std=c++20 -I%S/../.. -c %s -o %t.o
// RUN: clang++ %t.o %link-mock -o %t
// RUN: env TXLANE_MIGRATE_TRACE= timeout 60 %t | FileCheck %s --match-full-lines --implicit-check-not=prefetch \
// RUN:   --implicit-check-not=BROKEN
// RUN: env TXLANE_MIGRATE_TRACE=1 timeout 60 %t 2>&1 >/dev/null | FileCheck %s --check-prefix=TRACE
#include <cstdio>
#include <cstring>
#include <thread>

#include "Inputs/mock.h"
#include "runtime/interface.hpp"

using namespace txlane::prefetch;

extern "C" int cudaMemAdvise(const void* start, std::size_t size);

constexpr long kib = 1 << 10;
constexpr long mib = 1 << 20;

const char* kernel;

char* start_case(const char* title, std::size_t size_in_mib = 64) {
  mock_case(kernel = title);
  mock.quiet = 0;
  float* array = mock_managed("x", size_in_mib);
  mock_touch(array, 0, size_in_mib);
  return reinterpret_cast<char*>(array);
}

std::uint64_t address_of(const char* pointer) { return reinterpret_cast<std::uint64_t>(pointer); }

void launch(const char* from, long bytes, certainty known = certainty::certain) {
  const footprint touched{address_of(from), address_of(from), address_of(from + bytes), 4, 0, known};
  txlane_migrate_cuda_2(kernel, &touched, 1, 0);
}

footprint anywhere(const char* from, std::uint64_t accesses) {
  return {address_of(from), address_of(from), UINT64_MAX, 0, accesses, certainty::anywhere};
}

void launch(std::initializer_list<footprint> all) { txlane_migrate_cuda_2(kernel, all.begin(), all.size(), 0); }

/// Prints a letter for each step: M if it migrates. The step then takes one time or the other.
template <class Step>
void print_steps(int steps, long microseconds_with, long microseconds_without, Step step) {
  mock.quiet = 2;
  for (int i = 0; i < steps; ++i) {
    mock.prefetches = 0;
    step(i);
    std::putchar(mock.prefetches != 0 ? 'M' : '.');
    mock_wait(mock.prefetches != 0 ? microseconds_with : microseconds_without);
  }
  std::puts("");
}

void guesses() {
  // CHECK:      == an allocation, if the launch has accesses enough
  // CHECK-NEXT: prefetch x[0, 64) to device 0 on stream 0
  // TRACE: left alone: too few accesses for a guess at so much
  // TRACE-NEXT: migrated as a guess
  char* x = start_case("an allocation, if the launch has accesses enough");
  launch({anywhere(x, 10'000)});
  launch({anywhere(x, 1'000'000)});

  // CHECK:      == an array of a pool ends at the next
  // CHECK-NEXT: prefetch x[8, 20) to device 0 on stream 0
  x = start_case("an array of a pool ends at the next");
  launch({anywhere(x + 8 * mib, 250'000), anywhere(x + 20 * mib, 250'000)});

  // CHECK:      == a guess takes the certain part with it
  // CHECK-NEXT: prefetch x[0, 64) to device 0 on stream 0
  x = start_case("a guess takes the certain part with it");
  launch({{address_of(x), address_of(x), address_of(x + 40 * mib), 4}, anywhere(x, 1'000'000)});
}

void payoffs() {
  // The kernel touches so many MiB of 8.
  const auto refill = [](char* x, certainty known, long touched = 8) {
    return [=](int) {
      std::memset(x, 1, 8 * mib);
      launch(x, 8 * mib, known);
      mock_fault(x, touched * mib);
      txlane_note_launched_2();
    };
  };
  // CHECK:      == a wrong guess is dropped, until it comes right
  // CHECK-NEXT: M.......
  // CHECK-NEXT: {{\.+M+}}
  // TRACE: left alone: as a trial, to measure if its migration pays
  // TRACE-NEXT: left alone: its migration was measured not to pay
  char* x = start_case("a wrong guess is dropped, until it comes right", 8);
  print_steps(8, 3000, 3000, refill(x, certainty::conditional, 1));
  print_steps(20, 3000, 3000, refill(x, certainty::conditional));

  // CHECK:      == a right guess is kept, whatever else takes time
  // CHECK-NEXT: M.{{M{18}$}}
  x = start_case("a right guess is kept, whatever else takes time", 8);
  print_steps(20, 9000, 3000, refill(x, certainty::conditional, 5));

  // CHECK-NEXT: MMMM....
  x = reinterpret_cast<char*>(mock_managed("other data", 8));
  print_steps(8, 3000, 3000, refill(x, certainty::conditional, 1));

  // CHECK:      == a large and certain range needs no trial
  // CHECK-NEXT: {{M+}}
  x = start_case("a large and certain range needs no trial", 8);
  print_steps(30, 1100, 1000, refill(x, certainty::certain));

  // CHECK:      == nor does a small one that comes seldom
  // CHECK-NEXT: {{M+}}
  x = start_case("nor does a small one that comes seldom", 1);
  print_steps(50, 9000, 3000, [&](int) {
    std::memset(x, 1, mib);
    launch(x, mib);
  });

  // CHECK:      == pages that are on their way are not sent twice
  // CHECK-NEXT: M..
  // TRACE: left alone: an earlier launch may still be fetching it
  x = start_case("pages that are on their way are not sent twice", 8);
  mock.stream_is_busy = 1;
  print_steps(3, 300, 300, refill(x, certainty::certain));
  mock.stream_is_busy = 0;

  // CHECK:      == a glance by the host moves nothing, wherever it falls
  // CHECK-NEXT: M{{\.+}}
  x = start_case("a glance by the host moves nothing, wherever it falls", 16);
  print_steps(256, 1000, 1000, [&](int step) {
    std::memset(x + step * 64 * kib, 1, 64 * kib);
    launch(x, 16 * mib);
    mock_fault(x, 16 * mib);
  });
}

void walks() {
  const auto planes = [](char* first, long step, int count) {
    for (int i = 0; i < count; ++i, mock_wait(3)) launch(first + i * step, 128 * kib);
  };
  // CHECK:      == the window ahead of a walk grows
  // CHECK-NEXT: prefetch x[0.25, 2) to device 0 on its own stream
  // CHECK-NEXT: prefetch x[2, 4) to device 0 on its own stream
  // CHECK-NEXT: prefetch x[4, 6) to device 0 on its own stream
  // CHECK-NEXT: prefetch x[6, 10) to device 0 on its own stream
  // CHECK-NEXT: prefetch x[10, 16) to device 0 on its own stream
  // TRACE: migrated ahead of the walk
  // TRACE-NEXT: left alone: dealt with ahead of the walk
  char* x = start_case("the window ahead of a walk grows", 16);
  planes(x, 128 * kib, 128);

  // CHECK:      == downwards
  // CHECK-NEXT: prefetch x[14, 15.75) to device 0 on its own stream
  x = start_case("downwards", 16);
  planes(x + 16 * mib - 128 * kib, -128 * kib, 5);

  // CHECK:      == a repeated walk stops where it did before
  // CHECK-NEXT: prefetch x[0.25, 2) to device 0 on its own stream
  // CHECK-NEXT: prefetch x[0.25, 1) to device 0 on its own stream
  x = start_case("a repeated walk stops where it did before", 16);
  for (int round = 0; round < 2; ++round, mock_wait(10'000)) {
    std::memset(x, 1, 16 * mib);
    planes(x, 128 * kib, 8);
  }

  // CHECK:      == slices for several GPUs
  // CHECK-NEXT: prefetch x[0, 8) to device 0 on stream 0
  // CHECK-NEXT: prefetch x[8, 16) to device 1 on stream 0
  // CHECK-NEXT: prefetch x[16, 24) to device 2 on stream 0
  // CHECK-NEXT: prefetch x[24, 32) to device 3 on stream 0
  x = start_case("slices for several GPUs", 32);
  for (mock.device = 0; mock.device < 4; ++mock.device) launch(x + mock.device * 8 * mib, 8 * mib);
  mock.device = 0;

  const auto fill = [](char* pool, int value) {
    return [=](int step) {
      std::memset(pool + step * 256 * kib, value, 256 * kib);
      launch(pool + step * 256 * kib, 256 * kib);
    };
  };
  // CHECK:      == a pipeline whose host runs ahead is left alone
  // CHECK-NEXT: {{\.+}}
  // TRACE: starts no migration ahead of the walk: the host writes there
  // TRACE-NEXT: the host has not been seen to wait for each
  x = start_case("a pipeline whose host runs ahead is left alone");
  mock.stream_is_busy = 1;
  print_steps(80, 70, 60, fill(x, 2));

  // CHECK:      == a host that writes the same values is found out by the pages that it takes back
  // CHECK-NEXT: ..M{{\.+}}
  x = start_case("a host that writes the same values is found out by the pages that it takes back");
  print_steps(80, 70, 60, fill(x, 1));
  mock.stream_is_busy = 0;

  // CHECK:      == where the host waits, slices migrate one by one
  // CHECK-NEXT: ...{{M{23}\.{16}M+}}
  x = start_case("where the host waits, slices migrate one by one");
  print_steps(80, 90, 200, fill(x, 2));

  // CHECK:      == but only while that pays
  // CHECK-NEXT: ...{{M{23}\.+}}
  x = start_case("but only while that pays");
  print_steps(80, 220, 200, fill(x, 2));
}

void advice() {
  // CHECK:      == advice on parts
  // CHECK-NEXT: prefetch x[0, 3) to device 0 on stream 0
  // CHECK-NEXT: prefetch x[21.5, 40.25) to device 0 on stream 0
  // CHECK-NEXT: prefetch x[40.2539062, 64) to device 0 on stream 0
  // TRACE: 4096 bytes at {{.*}} left alone: the program has given its own advice
  char* x = start_case("advice on parts");
  mock_advise(x + 3 * mib, 37 * mib / 2);
  cudaMemAdvise(x + 40 * mib + 256 * kib, 4096);
  launch(x, 64 * mib);

  // CHECK:      == the rest moves again only if the host has taken it back
  // CHECK-NEXT: the host writes
  // CHECK-NEXT: prefetch x[0, 3) to device 0 on stream 0
  mock_case("the rest moves again only if the host has taken it back");
  launch(x, 64 * mib);
  std::puts("the host writes");
  mock_touch(reinterpret_cast<float*>(x), 0, 3);
  mock_wait(100'000);
  launch(x, 64 * mib);
}

void many_buffers() {
  // CHECK:      == checks of many buffers keep to their share of time
  // CHECK-NEXT: 200 sent, 1% of the time, and then 1
  mock_case(kernel = "checks of many buffers keep to their share of time");
  mock.quiet = 2;
  mock.page_check_microseconds = 1;
  char* buffers[200];
  for (char*& buffer : buffers) buffer = reinterpret_cast<char*>(mock_managed("x", 1));
  constexpr int launches = 100'000;
  for (int i = 0; i < launches; ++i, mock_wait(3)) launch(buffers[i % 200], mib);
  std::printf("%d sent, %d%% of the time, and then ", mock.prefetches, 100 * mock.page_checks / (3 * launches));
  mock.prefetches = 0;
  std::memset(buffers[7], 1, mib);
  mock_wait(4000);
  launch(buffers[7], mib);
  std::printf("%d\n", mock.prefetches);
  mock.page_check_microseconds = 0;
}

void idle_runs() {
  // CHECK:      == a long run of the same launch is checked once a tick
  // CHECK-NEXT: 10 checks
  // TRACE: all left alone: the same launch was checked a moment ago
  char* x = start_case("a long run of the same launch is checked once a tick", 1);
  mock.quiet = 2;
  for (int i = 0; i < 11'000; ++i, mock_wait(4)) {
    if (i == 1000) mock.page_checks = 0;
    launch(x, mib);
  }
  std::printf("%d checks\n", mock.page_checks / 2);
}

void reads() {
  // CHECK:      == a value in managed memory
  // CHECK-NEXT: 7 7 9, and 0 in device memory
  char* x = start_case("a value in managed memory", 1);
  const auto read = [](const char* at) { return static_cast<int>(txlane_read_managed_2(address_of(at), 1)); };
  *x = 7;
  const int first = read(x);
  mock_fault(x, mib);
  mock_wait(1000);
  const int from_copy = read(x);
  *x = 9;
  mock_wait(1000);
  char* plain = reinterpret_cast<char*>(mock_device_memory("plain", 1));
  *plain = 5;
  std::printf("%d %d %d, and %d in device memory\n", first, from_copy, read(x), read(plain));

  // CHECK:      == none where the host may not touch it
  // CHECK-NEXT: 0
  x = start_case("none where the host may not touch it", 1);
  mock.concurrent_access = 0;
  std::printf("%d\n", read(x));
  mock.concurrent_access = 1;
}

int main() {
  guesses();
  payoffs();
  walks();
  advice();
  many_buffers();
  idle_runs();
  reads();

  // CHECK:      == another thread
  // CHECK-NEXT: prefetch x[0, 64) to device 0 on stream 0
  std::thread([] { launch(start_case("another thread"), 64 * mib); }).join();
}
