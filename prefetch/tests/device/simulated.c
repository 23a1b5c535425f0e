// Runs the code made for a GPU on the CPU, one thread after another, to check its results, that the
// launch's size decides, and that each prefetch is for the right element.
// Clang takes the PTX version from a CUDA toolkit, so it is named here for machines without one.
// REQUIRES: x86
// RUN: clang --target=nvptx64-nvidia-cuda -march=sm_75 -nogpulib --cuda-feature=+ptx63 -O2 -DDEVICE -S -emit-llvm %s -o %t.ll
// RUN: echo '!llvm.module.flags = !{!0} !0 = !{i32 7, !"openmp-device", i32 51}' | llvm-link %t.ll - -o %t.bc
// DEFINE: %{options} =
// DEFINE: %{simulate} = %opt -passes=txlane-prefetch %{options} -S %t.bc | sed -E -f %S/../Inputs/to_host.sed >%t.host.ll \
// DEFINE:   && clang -O1 -w %t.host.ll %s -o %t && timeout 60 %t
// RUN: %{simulate} | FileCheck %s --check-prefixes=CHECK,AUTO
// REDEFINE: %{options} = -txlane-prefetch-distance=3
// RUN: %{simulate} | FileCheck %s --check-prefixes=CHECK,FORCED

// CHECK-LABEL: 128 threads per SM, large
// CHECK-NEXT:  narrow prefetched{{$}}
// CHECK-NEXT:  wide prefetched{{$}}
// CHECK-NEXT:  chunks prefetched{{$}}
// AUTO-NEXT:   gather plain
// FORCED-NEXT: gather prefetched{{$}}
// CHECK-LABEL: 128 threads per SM, small
// AUTO-COUNT-4:   plain
// FORCED-COUNT-4: prefetched{{$}}
// CHECK-LABEL: 2048 threads per SM, large
// CHECK-COUNT-4: plain

#ifdef DEVICE

#define KERNEL __attribute__((nvptx_kernel)) void
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#define THREADS __nvvm_read_ptx_sreg_ntid_x()
#define BLOCK __nvvm_read_ptx_sreg_ctaid_x()
#define BLOCKS __nvvm_read_ptx_sreg_nctaid_x()
#define GRID_STRIDE(type) \
  for (type i = ((type)BLOCK * THREADS) + THREAD; i < n; i += (type)BLOCKS * THREADS)

KERNEL narrow(long n, const int* x, int* y) { GRID_STRIDE(unsigned) y[i] += x[i]; }
KERNEL wide(long n, const int* x, int* y) { GRID_STRIDE(long) y[i] += x[i]; }
KERNEL gather(long n, const int* x, int* y) { GRID_STRIDE(long) y[i] += x[x[i]]; }

// The form that Clang gives `teams distribute parallel for`.
KERNEL chunks(long n, const int* x, int* y) {
  long last = __builtin_elementwise_min((BLOCK * 128L) + 127, n - 1);
  for (long first = BLOCK * 128L; first < n; first += BLOCKS * 128L) {
#pragma nounroll
    for (long i = first + THREAD; i <= last; i += THREADS) y[i] += x[i];
    last = __builtin_elementwise_min(last + (BLOCKS * 128L), n - 1);
  }
}

#else

#include <stdio.h>
#include <stdlib.h>

enum { multiprocessors = 2, threads = 128, large = 5000011, small = 100003 };

typedef void kernel(long n, const int* x, int* y);
kernel narrow, wide, chunks, gather;

static int thread, block, blocks, x[large], y[large];
static long size, prefetches;

int sreg_tid(void) { return thread; }
int sreg_ntid(void) { return threads; }
int sreg_ctaid(void) { return block; }
int sreg_nctaid(void) { return blocks; }
int sreg_nsmid(void) { return multiprocessors; }
int sreg_one(void) { return 1; }

static void require(int condition, const char* fault) {
  if (condition) return;
  puts(fault);
  exit(1);
}

void record_prefetch(const char* address, long lead) {
  const int* wanted = (const int*)(address + lead);
  const long i = wanted >= x && wanted < x + large ? wanted - x : wanted - y;
  require(i >= 0 && i < size, "a prefetch is outside the arrays");
  require(i % (blocks * threads) == (block * threads) + thread, "a prefetch is for another thread");
  require(y[i] == 1, "a prefetch comes after its load");
  ++prefetches;
}

static void launch(const char* name, kernel* body) {
  prefetches = 0;
  for (int i = 0; i < size; ++i) x[i] = i, y[i] = 1;
  for (block = 0; block < blocks; ++block)
    for (thread = 0; thread < threads; ++thread) body(size, x, y);
  for (int i = 0; i < size; ++i) require(y[i] == i + 1, "a result is wrong");
  printf("%s %s\n", name, prefetches == 0 ? "plain" : prefetches > size * 1.9 ? "prefetched" : "prefetched in part");
}

static void launch_each(int threads_per_sm, long elements) {
  printf("%d threads per SM, %s\n", threads_per_sm, elements == large ? "large" : "small");
  blocks = multiprocessors * threads_per_sm / threads;
  size = elements;
  launch("narrow", narrow);
  launch("wide", wide);
  launch("chunks", chunks);
  launch("gather", gather);
}

int main(void) {
  launch_each(128, large);
  launch_each(128, small);
  launch_each(2048, large);
}

#endif
