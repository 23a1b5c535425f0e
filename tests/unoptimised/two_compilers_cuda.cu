#include "unoptimised/two_compilers.hpp"

namespace txlane::test {

bool pay_from_cuda_file(runtime& rt, array_ref<std::int64_t> balance) {
  return rt.update(std::vector<transfer>{{0, 1, 1}}, pay{balance}).results[0];
}

}  // namespace txlane::test
