// Leaving a body other than by returning: exceptions on the CPU, and the thread's end on the GPU.
#pragma once

#include <txlane/platform/config.hpp>

namespace txlane::detail {

struct first_exception;

namespace host {

/// Keeps the exception being handled, for this thread's next rethrow_kept() or report_kept().
void keep_exception();
[[noreturn]] void rethrow_kept();
void report_kept(first_exception& to, word input);

/// Leaves the running body: by an exception, or by a jump if call_without_unwinding() runs it.
[[noreturn]] void abandon_body();
void call_without_unwinding(void (*body)(void*), void* closure);

/// Marks this thread as running transactions. One that began inside another could only wait for
/// its own thread, so entering twice throws.
void enter_transactions();
void leave_transactions() noexcept;

}  // namespace host

/// Brackets a thread's work on transactions. A GPU thread has nowhere to keep the mark.
class transaction_scope {
 public:
  TXLANE_DETAIL_INLINE transaction_scope() {
#ifndef __CUDA_ARCH__
    host::enter_transactions();
#endif
  }
  TXLANE_DETAIL_INLINE ~transaction_scope() {
#ifndef __CUDA_ARCH__
    host::leave_transactions();
#endif
  }
  transaction_scope(const transaction_scope&) = delete;
  transaction_scope(transaction_scope&&) = delete;
  transaction_scope& operator=(const transaction_scope&) = delete;
  transaction_scope& operator=(transaction_scope&&) = delete;
};

struct body_abandoned {};

/// Leaves a body that will not return. The CPU unwinds to call_body(). A GPU cannot, so there the
/// thread calls `last_words` and ends.
template <class LastWords>
[[noreturn]] TXLANE_DETAIL_INLINE void abandon_body([[maybe_unused]] LastWords last_words) {
#ifdef __CUDA_ARCH__
  last_words();
  asm volatile("exit;" ::: "memory");
  __builtin_unreachable();
#else
  host::abandon_body();
#endif
}

/// Calls `body`, and returns false if it threw. No exception could leave a `noexcept` one.
template <bool Noexcept = false, class Body>
TXLANE_DETAIL_INLINE bool call_body(Body body) {
#ifdef __CUDA_ARCH__
  body();
#else
  if constexpr (Noexcept) {
    host::call_without_unwinding([](void* closure) { (*static_cast<Body*>(closure))(); }, &body);
    return true;
  }
  try {
    body();
  } catch (const body_abandoned&) {
    return true;
  } catch (...) {
    host::keep_exception();
    return false;
  }
#endif
  return true;
}

/// Throws what the last call_body() caught. Nothing is ever caught on a GPU.
TXLANE_DETAIL_INLINE void rethrow_from_body() {
#ifndef __CUDA_ARCH__
  host::rethrow_kept();
#endif
}

/// Hands what the last call_body() caught to the thread that started a batch.
TXLANE_DETAIL_INLINE void report_from_body([[maybe_unused]] first_exception* to,
                                           [[maybe_unused]] word input) {
#ifndef __CUDA_ARCH__
  host::report_kept(*to, input);
#endif
}

}  // namespace txlane::detail
