// Runs one test body on CPU threads and, where there is one, on the GPU.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <txlane/txlane.hpp>

#include "device_vector.hpp"

namespace txlane::test {

using app::device_vector;

/// Skips the GPU's run where there is none, unless TXLANE_REQUIRE_GPU is set.
class on_each_device : public ::testing::TestWithParam<device> {
 protected:
  void SetUp() override {
    const std::string obstacle = on_gpu() ? detail::gpu::why_absent() : "";
    if (!obstacle.empty()) {
      ASSERT_EQ(std::getenv("TXLANE_REQUIRE_GPU"), nullptr) << obstacle;
      GTEST_SKIP() << obstacle;
    }
    // The same tests run again on several ranks, whose link delays and reorders.
    const bool many = std::getenv("TXLANE_TEST_RANKS") != nullptr;
    runtime_ = std::make_unique<runtime>(detail::processes{.scramble_seed = 1, .devices = 1},
                                         options{.device = GetParam(), .ranks = many ? 3 : 1});
    raw_ = std::make_unique<app::plain_device>(GetParam());
  }

  static bool on_gpu() { return GetParam() == device::gpu; }
  runtime& rt() { return *runtime_; }
  /// For plain memory and plain kernels on the same device.
  const app::plain_device& raw() const { return *raw_; }

 private:
  std::unique_ptr<runtime> runtime_;
  std::unique_ptr<app::plain_device> raw_;
};

#define TXLANE_TEST_ON_EACH_DEVICE(suite, on_devices)                        \
  class suite : public ::txlane::test::on_each_device {};                    \
  INSTANTIATE_TEST_SUITE_P(each, suite, on_devices, [](const auto& chosen) { \
    return chosen.param == ::txlane::device::gpu ? "gpu" : "cpu";            \
  })
#define TXLANE_DEVICE_SUITE(suite) \
  TXLANE_TEST_ON_EACH_DEVICE(suite, ::testing::Values(::txlane::device::cpu, ::txlane::device::gpu))
#define TXLANE_GPU_SUITE(suite) \
  TXLANE_TEST_ON_EACH_DEVICE(suite, ::testing::Values(::txlane::device::gpu))

/// Whether the host can do nothing beside a kernel, as under compute-sanitizer.
inline bool launches_are_serialized() {
  return std::getenv("CUDA_LAUNCH_BLOCKING") != nullptr ||
         std::getenv("TXLANE_SERIALIZED") != nullptr;
}

/// Matches a call that throws txlane::error with this text in its message.
inline auto fails_with(const std::string& text) {
  return ::testing::ThrowsMessage<error>(::testing::HasSubstr(text));
}

}  // namespace txlane::test
