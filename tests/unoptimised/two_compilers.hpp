// One body type, used from a g++ file and from an nvcc file of the same program.
#pragma once

#include "support/bank.hpp"

namespace txlane::test {

bool pay_from_host_file(runtime& rt, array_ref<std::int64_t> balance);
bool pay_from_cuda_file(runtime& rt, array_ref<std::int64_t> balance);

}  // namespace txlane::test
