// The library on three pretend GPUs. Memory and streams are the GPU backend's, on a mock of CUDA,
// and the kernels run on the calling thread.
#include <map>
#include <numeric>
#include <set>

#include "cluster/pretend_cuda.hpp"
#include "support/bank.hpp"
#include "support/devices.hpp"

namespace txlane::test {
namespace {

using detail::backend;
using detail::buffer;
using detail::stream;
using detail::u32;
using balances = std::vector<std::int64_t>;

int current_gpu() { return gpu_of(nullptr); }

class pretend_gpu final : public backend {
 public:
  explicit pretend_gpu(std::shared_ptr<backend> real)
      : backend({}), real_(std::move(real)), ordinal_(gpu_of(real_->side_stream())) {}

  /// So that the library launches through run_threads().
  device kind() const override { return device::cpu; }
  std::string name() const override { return "pretend GPU"; }
  u32 processors() const override { return 1; }
  u32 shared_bytes() const override { return 0; }
  u32 siblings() const override { return real_->siblings(); }
  std::shared_ptr<backend> open_sibling(u32 places) const override {
    return std::make_shared<pretend_gpu>(real_->open_sibling(places));
  }

  stream enter(std::optional<stream> callers) override {
    return entered_ = own(real_->enter(callers));
  }
  stream side_stream() override { return real_->side_stream(); }
  void deallocate(void* memory, size_t bytes) noexcept override {
    real_->deallocate(memory, bytes);
  }
  bool reaches(const void* address) const override { return real_->reaches(address); }
  void zero(void* memory, size_t bytes, stream on) override { real_->zero(memory, bytes, own(on)); }
  void copy(void* to, const void* from, size_t bytes, stream on) override {
    real_->copy(to, from, bytes, own(on));
  }
  void start_copy(void* to, const void* from, size_t bytes, stream on) override {
    real_->start_copy(to, from, bytes, own(on));
  }
  void wait(stream on) override { real_->wait(own(on)); }
  std::shared_ptr<void> host_memory(size_t bytes) override { return real_->host_memory(bytes); }
  std::shared_ptr<void> shareable_memory(size_t bytes) override {
    return real_->shareable_memory(bytes);
  }

  void run_threads(u32 lanes, const std::function<void(u32)>& work) override {
    note_launch(entered_);
    threads_->run_threads(lanes, work);
  }

 private:
  void* allocate_own(size_t bytes, stream on) override { return real_->allocate(bytes, own(on)); }
  void deallocate_own(void* /*memory*/) noexcept override {}

  stream own(stream on) const {
    EXPECT_EQ(gpu_of(on), ordinal_) << "a backend was given the stream of another GPU";
    return on;
  }

  std::shared_ptr<backend> real_;
  std::shared_ptr<backend> threads_ = detail::make_cpu_backend();
  int ordinal_;
  stream entered_ = nullptr;
};

runtime on_pretend_gpus(const options& chosen) {
  const auto open = [](const allocator& users) {
    return std::make_shared<pretend_gpu>(detail::gpu::make_backend(users));
  };
  return runtime({.scramble_seed = 1, .open = open}, chosen);
}

/// Values in the pool of one GPU.
class values_on {
 public:
  values_on(int gpu, const balances& values) : size_(values.size()) {
    const int before = current_gpu();
    cudaSetDevice(gpu);
    const auto owner = detail::gpu::make_backend();
    memory_ = buffer(owner, size_, sizeof values[0], owner->side_stream());
    owner->copy(memory_.data(), values.data(), memory_.bytes(), owner->side_stream());
    cudaSetDevice(before);
  }

  std::span<std::int64_t> span() const { return {memory_.data<std::int64_t>(), size_}; }
  balances to_vector() const {
    balances values(size_);
    detail::gpu::copy(values.data(), memory_.data(), memory_.bytes(), nullptr);
    return values;
  }

 private:
  std::size_t size_;
  buffer memory_;
};

balances counting_from(std::int64_t first, std::size_t count) {
  balances values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

struct stored_balance {
  array_ref<std::int64_t> balance;
  std::int64_t operator()(read_transaction& tx, std::int64_t i) const {
    return tx.read(balance[static_cast<std::size_t>(i)]);
  }
};

/// The runtime's own GPU is not the first, so that no ordinal is right by chance.
class pretend_gpus : public ::testing::Test {
 protected:
  static constexpr int own_gpu = 1;

  void SetUp() override {
    cudaSetDevice(own_gpu);
    cuda() = {.loose_blocks = cuda().loose_blocks};
  }
  void TearDown() override {
    EXPECT_THAT(cuda().refusals, ::testing::IsEmpty());
    EXPECT_EQ(cuda().pool_blocks, 0);
    EXPECT_EQ(current_gpu(), own_gpu);
  }
};

TEST_F(pretend_gpus, refuse_each_others_memory_and_streams) {
  const values_on far(2, {7});
  std::int64_t value = 0;
  EXPECT_NE(cudaMemcpyAsync(&value, far.span().data(), 8, cudaMemcpyDefault, nullptr), cudaSuccess);
  const auto sibling = detail::gpu::make_backend()->open_sibling(1);
  note_launch(sibling->side_stream());
  EXPECT_EQ(std::exchange(cuda().refusals, {}).size(), 2);
  EXPECT_DEATH(*static_cast<volatile std::int64_t*>(far.span().data()) = 1, "");
}

TEST_F(pretend_gpus, a_backend_copies_from_any_gpu_to_any_other) {
  const auto own = detail::gpu::make_backend();
  for (int from = 0; from < pretend_cuda::gpus; ++from) {
    for (int to = 0; to < pretend_cuda::gpus; ++to) {
      const values_on source(from, {from, to});
      const values_on target(to, {-1, -1});
      own->copy(target.span().data(), source.span().data(), 16, own->enter({}));
      EXPECT_THAT(target.to_vector(), ::testing::ElementsAre(from, to));
    }
  }
  EXPECT_EQ(cuda().peer_copies, 6);
}

TEST_F(pretend_gpus, arrays_and_inputs_come_from_any_gpu_and_go_to_any) {
  runtime rt = on_pretend_gpus({.ranks = 4, .max_versions = 2});
  for (int gpu = 0; gpu < pretend_cuda::gpus; ++gpu) {
    const values_on indices(gpu, counting_from(0, 40));
    const values_on later(gpu, counting_from(500, 40));
    array<std::int64_t> accounts(rt, indices.span());
    EXPECT_EQ(accounts.to_vector(), counting_from(0, 40));
    accounts.copy_from(0, later.span());
    const auto seen = rt.read_only(indices.span(), stored_balance{accounts.ref()}, stale);
    EXPECT_THAT(seen.results, ::testing::ElementsAreArray(counting_from(500, 40)));
    accounts.copy_to(0, indices.span());
    EXPECT_EQ(indices.to_vector(), counting_from(500, 40));
  }
}

TEST_F(pretend_gpus, every_kind_of_batch_matches_a_serial_run) {
  runtime rt = on_pretend_gpus({.ranks = 8, .max_versions = 4});
  const array<std::int64_t> accounts(rt, 200, 100);
  balances model(200, 100);
  const auto expect_serial = [&](const std::vector<transfer>& transfers, auto... how) {
    const outcome<bool> done = rt.update(transfers, pay{accounts.ref()}, with_order, how...);
    for (const std::size_t i : done.order)
      ASSERT_EQ(done.results[i], pay_serially(model, {transfers[i]}).front());
    EXPECT_EQ(accounts.to_vector(), model);
  };
  expect_serial(random_transfers(300, 200, 1));
  expect_serial(random_transfers(300, 200, 2), in_order);
  expect_serial(random_transfers(300, 200, 3), repeatable);
  expect_serial(random_transfers(100, 2, 4), stream{nullptr});
  rt.refresh();
  EXPECT_THAT(rt.read_only(counting_from(0, 200), stored_balance{accounts.ref()}, snapshot).results,
              ::testing::ElementsAreArray(model));
  EXPECT_THAT([&] { rt.read_only(counting_from(190, 11), stored_balance{accounts.ref()}); },
              fails_with("input 10 failed"));
  EXPECT_GT(cuda().peer_copies, 0);
}

template <class Map>
void expect_a_map_to_fill() {
  runtime rt = on_pretend_gpus({.ranks = 3, .max_versions = 2});
  const Map map(rt, 64);
  const auto done =
      rt.update(counting_from(0, 30), [ref = map.ref()](transaction& tx, std::int64_t key) {
        return ref.insert(tx, key, -key) == insertion::inserted;
      });
  EXPECT_THAT(done.results, ::testing::Each(true));
  EXPECT_EQ(map.to_vector().size(), 30);
}

TEST_F(pretend_gpus, a_maps_ref_works_on_each) {
  expect_a_map_to_fill<hash_map<std::int64_t, std::int64_t>>();
  expect_a_map_to_fill<search_tree<std::int64_t, std::int64_t>>();
}

TEST_F(pretend_gpus, running_out_of_memory_on_any_leaves_none_busy_and_the_own_one_current) {
  for (int allowed = 0; cuda().allocations_left < 0; ++allowed) {
    cuda().allocations_left = allowed;
    std::optional<runtime> rt;
    std::optional<array<std::int64_t>> accounts;
    try {
      accounts.emplace(rt.emplace(on_pretend_gpus({.ranks = 3})), 60, 100);
      EXPECT_EQ(rt->update(random_transfers(3, 60, 1), pay{accounts->ref()}).stats.commits, 3);
    } catch (const error& problem) {
      ASSERT_THAT(problem.what(), ::testing::HasSubstr("out of GPU memory"));
      ASSERT_EQ(current_gpu(), own_gpu) << allowed;
      ASSERT_FALSE(accounts && any_stream_is_busy()) << allowed;
    }
  }
}

TEST_F(pretend_gpus, destructors_wait_for_nothing_on_whichever_is_current) {
  std::vector<int> left;
  for (int gpu = 0; gpu < pretend_cuda::gpus; ++gpu) {
    {
      runtime rt = on_pretend_gpus({.ranks = 4});
      const array<std::int64_t> accounts(rt, 20, 100);
      const auto done = rt.update(random_transfers(4, 20, 1), pay{accounts.ref()});
      const auto for_mpi = detail::backend_of(rt)->shareable_memory(64);
      cudaSetDevice(gpu);
      cuda().waits = 0;
    }
    EXPECT_EQ(cuda().waits, 0);
    EXPECT_EQ(current_gpu(), gpu);
    left.push_back(cuda().loose_blocks);
    cudaSetDevice(own_gpu);
  }
  EXPECT_THAT(left, ::testing::Each(left.front())) << "what a runtime leaves, the next must free";
}

TEST_F(pretend_gpus, a_stream_outlives_its_frees_even_if_they_are_held_up) {
  for (const bool stalled : {false, true}) {
    {
      const detail::buffer memory(detail::gpu::make_backend(), 1U << 20U, 1, nullptr);
      cudaStreamSynchronize(nullptr);
      cuda().waits = 0;
      cuda().stalled = stalled;
    }
    EXPECT_THAT(cuda().refusals, ::testing::IsEmpty());
    EXPECT_EQ(cuda().waits, 0);
  }
}

TEST_F(pretend_gpus, what_a_reset_has_freed_is_not_freed_again) {
  on_pretend_gpus({.ranks = 3});
  cudaDeviceReset();
  EXPECT_NO_THROW(on_pretend_gpus({.ranks = 3}));
}

TEST_F(pretend_gpus, an_allocator_is_called_with_the_memorys_gpu_current) {
  std::map<void*, int> lent;
  std::set<int> asked;
  const allocator plain{.allocate =
                            [&](std::size_t bytes, std::size_t /*alignment*/, stream on) {
                              void* memory = nullptr;
                              cudaMalloc(&memory, bytes);
                              asked.insert(lent[memory] = gpu_of(on));
                              return memory;
                            },
                        .deallocate =
                            [&](void* memory, std::size_t /*bytes*/, std::size_t /*alignment*/) {
                              EXPECT_EQ(lent.extract(memory).mapped(), current_gpu());
                              cudaFree(memory);
                            }};
  {
    runtime rt = on_pretend_gpus({.ranks = 3, .allocator = &plain});
    const array<std::int64_t> accounts(rt, 20, 100);
    rt.update(random_transfers(4, 20, 1), pay{accounts.ref()});
  }
  EXPECT_EQ(asked.size(), pretend_cuda::gpus);
  EXPECT_THAT(lent, ::testing::IsEmpty());
}

}  // namespace
}  // namespace txlane::test
