// Linked with two_compilers_cuda.cu in both orders, without optimisation, so nothing is inlined
// away.
#include "unoptimised/two_compilers.hpp"

#include "support/devices.hpp"

namespace txlane::test {

bool pay_from_host_file(runtime& rt, array_ref<std::int64_t> balance) {
  return rt.update(std::vector<transfer>{{0, 1, 1}}, pay{balance}).results[0];
}

namespace {

TXLANE_DEVICE_SUITE(two_compilers);

TEST_P(two_compilers, each_file_runs_its_own_copy_of_the_body) {
  const array<std::int64_t> accounts(rt(), 2, 10);
  EXPECT_TRUE(pay_from_cuda_file(rt(), accounts.ref()));
  if (on_gpu()) {
    EXPECT_THAT([&] { pay_from_host_file(rt(), accounts.ref()); },
                fails_with("compiled without CUDA"));
    EXPECT_EQ(runtime().device(), device::gpu);
  } else {
    EXPECT_TRUE(pay_from_host_file(rt(), accounts.ref()));
  }
  EXPECT_EQ(accounts.to_vector()[0], on_gpu() ? 9 : 8);
}

}  // namespace
}  // namespace txlane::test
