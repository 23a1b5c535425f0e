#include "platform/thread_pool.hpp"

#include <utility>

namespace txlane::detail {

thread_pool::~thread_pool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void thread_pool::run(u32 lanes, const std::function<void(u32)>& work) {
  const std::scoped_lock only(one_run_);
  std::unique_lock lock(mutex_);
  while (threads_.size() + 1 < lanes) {
    threads_.emplace_back(&thread_pool::serve, this, static_cast<u32>(threads_.size() + 1), run_);
  }
  work_ = &work;
  lanes_ = lanes;
  running_ = lanes;
  ++run_;
  if (lanes > 1) started_.notify_all();
  run_lane(0, lock);
  finished_.wait(lock, [this] { return running_ == 0; });
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

void thread_pool::serve(u32 lane, word last_run) {
  std::unique_lock lock(mutex_);
  while (true) {
    started_.wait(lock, [&] { return stopping_ || (run_ != last_run && lane < lanes_); });
    if (stopping_) return;
    last_run = run_;
    run_lane(lane, lock);
  }
}

void thread_pool::run_lane(u32 lane, std::unique_lock<std::mutex>& lock) {
  std::exception_ptr thrown;
  lock.unlock();
  try {
    (*work_)(lane);
  } catch (...) {
    thrown = std::current_exception();
  }
  lock.lock();
  if (thrown) thrown_ = thrown;
  if (--running_ == 0) finished_.notify_one();
}

}  // namespace txlane::detail
