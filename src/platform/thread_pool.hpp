// The threads that run a CPU backend's lanes.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include <txlane/platform/config.hpp>

namespace txlane::detail {

/// Every lane of a run gets a thread of its own, since lanes may wait for one another.
class thread_pool {
 public:
  thread_pool() = default;
  thread_pool(const thread_pool&) = delete;
  thread_pool(thread_pool&&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;
  thread_pool& operator=(thread_pool&&) = delete;
  ~thread_pool();

  /// The caller is lane 0. If lanes throw, one of their exceptions follows when all have ended.
  void run(u32 lanes, const std::function<void(u32)>& work);

 private:
  void serve(u32 lane, word last_run);
  void run_lane(u32 lane, std::unique_lock<std::mutex>& lock);

  std::mutex one_run_;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  std::vector<std::thread> threads_;
  const std::function<void(u32)>* work_ = nullptr;
  std::exception_ptr thrown_;
  word run_ = 0;
  u32 lanes_ = 0;
  u32 running_ = 0;
  bool stopping_ = false;
};

}  // namespace txlane::detail
