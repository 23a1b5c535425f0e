#include <txlane/runtime/runtime.hpp>

#include "runtime/core.hpp"

namespace txlane {

runtime::runtime(const options& chosen) : core_(std::make_shared<detail::core>(chosen)) {}

const std::shared_ptr<detail::core>& runtime::state() const {
  if (!core_) throw error("this runtime has been moved from");
  return core_;
}

context runtime::context() {
  const detail::core::turn turn(*state(), state()->device()->side_stream());
  const detail::domain home = turn.home(true);
  turn.share();
  return {home, device() == txlane::device::gpu};
}

// One rank has no replicas to bring up to date: it is enough that no batch is still running.
void runtime::refresh() { detail::core::turn(*state(), std::nullopt).report_abandoned(); }

const std::shared_ptr<detail::backend>& backend_of(const runtime& rt) {
  return rt.state()->device();
}

device runtime::device() const { return state()->device()->kind(); }

std::string runtime::device_name() const { return state()->device()->name(); }

// NOLINTBEGIN(readability-convert-member-functions-to-static): they describe a runtime's layout.
int runtime::rank() const { return 0; }
int runtime::ranks() const { return 1; }
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace txlane
