// Keeps a call out of nvcc's sight until it has inlined the body that makes it.
//
// No attribute before a lambda's parameters forces it inline, and nvcc judges its size with every
// engine's code for each access in it. A large one would stay out of line, and be compiled whole
// for each kernel. A call through a pointer counts for little. Once the body is in a kernel, nvcc
// sees what the pointer is, and inlines that too. Where it never sees that, the call is still
// right.
#pragma once

#include <txlane/platform/config.hpp>

namespace txlane::detail {

class late_binder {
 public:
  /// `Function(object, arguments...)`, which is hidden only if `Late`. It takes no pointer to a
  /// member, since a build that does not optimise leaves a call through one indirect.
  template <auto Function, bool Late = true, class Object, class... Arguments>
  TXLANE_DETAIL_INLINE auto call(const Object& object, const Arguments&... arguments) const {
    if constexpr (Late && TXLANE_DETAIL_BINDS_LATE) {
      const auto function = &apply<Function, Object, Arguments...>;
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      return reinterpret_cast<decltype(function)>(reinterpret_cast<word>(function) + zero_)(
          object, arguments...);
    } else {
      return Function(object, arguments...);
    }
  }

 private:
  /// The object is a copy, so that its owner and `zero_` can stay in registers.
  template <auto Function, class Object, class... Arguments>
  static TXLANE_DETAIL_INLINE auto apply(Object object, const Arguments&... arguments) {
    return Function(object, arguments...);
  }

  unsigned char zero_ = 0;
};

}  // namespace txlane::detail
