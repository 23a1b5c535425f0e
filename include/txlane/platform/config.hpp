// What differs between compilers: function annotations, and where the standard library lives.
#pragma once

#ifdef __CUDACC_RTC__
#include <cuda/std/cstddef>
#include <cuda/std/type_traits>
#else
#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>
#endif

// The light build defines TXLANE_DETAIL_UNOPTIMISED, since no macro of a compiler's tells of -O1 or
// -Ofc=max. It forces no inlining on the host, where that would triple the time to compile a map.
#ifdef __CUDACC__
/// Marks a body, or a function that a body calls, as code for both the GPU and the CPU.
#if defined(__NVCC__) && defined(__CUDA_ARCH__) && !defined(__CUDACC_DEBUG__)
// A transaction stays in registers only if its body is inlined. nvcc judges a body's size before it
// has dropped the code for other engines. For a lambda it ignores this: see late_binder.hpp.
#ifndef TXLANE_DETAIL_UNOPTIMISED
#define TXLANE_DETAIL_BINDS_LATE true
#endif
#define TXLANE_FN __host__ __device__ __attribute__((always_inline))
#pragma nv_diag_suppress 2473  // that the attribute is ignored on a function that is not inline
#else
#define TXLANE_FN __host__ __device__
#endif
#if defined(__CUDACC_DEBUG__) || (defined(TXLANE_DETAIL_UNOPTIMISED) && !defined(__CUDA_ARCH__))
// With -G each inlined copy keeps its own variables, and a few maps would take 100 KiB of stack.
#define TXLANE_DETAIL_INLINE __host__ __device__ inline
#else
#define TXLANE_DETAIL_INLINE __host__ __device__ __forceinline__
#endif
#define TXLANE_DETAIL_COLD __host__ __device__ __attribute__((noinline)) inline
#define TXLANE_DETAIL_APART TXLANE_DETAIL_COLD
#define TXLANE_DETAIL_COMPILER cuda_compiler
#else
#define TXLANE_FN
// nvcc may lay out a lambda's captures in another order than g++. The tag gives the two compilers'
// copies of these functions, and of the lambdas in them, different names for the linker.
#if defined(__OPTIMIZE__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) && \
    !defined(TXLANE_DETAIL_UNOPTIMISED)
#define TXLANE_DETAIL_INLINE __attribute__((always_inline, abi_tag("host"))) inline
#else
// Nothing prunes the inlined code here, and a body that calls a map would take minutes to compile.
#define TXLANE_DETAIL_INLINE __attribute__((abi_tag("host"))) inline
#endif
#define TXLANE_DETAIL_COLD __attribute__((cold, abi_tag("host"))) inline
#define TXLANE_DETAIL_APART __attribute__((noinline, abi_tag("host"))) inline
#define TXLANE_DETAIL_COMPILER host_compiler
#endif

#ifndef TXLANE_DETAIL_BINDS_LATE
#define TXLANE_DETAIL_BINDS_LATE false
#endif

// For a large function: a GPU keeps its object in registers only if it is inlined, and on a CPU
// that would only slow the compiler.
#ifdef __CUDA_ARCH__
#define TXLANE_DETAIL_GPU_INLINE TXLANE_DETAIL_INLINE
#elif defined(__CUDACC__)
#define TXLANE_DETAIL_GPU_INLINE __host__ __device__ inline
#else
#define TXLANE_DETAIL_GPU_INLINE __attribute__((abi_tag("host"))) inline
#endif

#ifdef __CUDA_ARCH__
#define TXLANE_DETAIL_UNROLL _Pragma("unroll")
#define TXLANE_DETAIL_NO_UNROLL _Pragma("unroll 1")
#else
#define TXLANE_DETAIL_UNROLL
#define TXLANE_DETAIL_NO_UNROLL
#endif

#ifdef __CUDACC_RTC__
#define TXLANE_DETAIL_MEMCPY memcpy
#else
#define TXLANE_DETAIL_MEMCPY __builtin_memcpy
#endif

// Lets the next template call a function that exists on one side only.
#ifdef __NVCC__
#define TXLANE_DETAIL_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define TXLANE_DETAIL_EITHER_SIDE
#endif

namespace txlane::detail {

#ifdef __CUDACC_RTC__
namespace stdx = ::cuda::std;
#else
namespace stdx = ::std;
#endif

using u32 = unsigned int;
using word = unsigned long long;  // the type that CUDA's 64-bit atomics take
using stdx::size_t;

#ifdef __CUDA_ARCH__
#define TXLANE_DETAIL_ON_GPU true
#else
#define TXLANE_DETAIL_ON_GPU false
#endif

// A template that launches code compiles differently with and without CUDA. This namespace gives
// the two copies different names; otherwise link order would pick one for both.
inline namespace TXLANE_DETAIL_COMPILER {
struct compiler_tag {};
}  // namespace TXLANE_DETAIL_COMPILER

/// Every compiler's message about a deleted ref() shows this name.
struct a_ref_would_outlive_this_temporary;

template <class T>
TXLANE_DETAIL_INLINE constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
TXLANE_DETAIL_INLINE constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

/// Spreads the bits of `x`, for pauses and probes that should differ from thread to thread.
TXLANE_DETAIL_INLINE constexpr u32 scramble(u32 x) {
  x = (x ^ (x >> 16U)) * 0x9e3779b1U;
  x = (x ^ (x >> 15U)) * 0x85ebca6bU;
  return x ^ (x >> 16U);
}

}  // namespace txlane::detail
