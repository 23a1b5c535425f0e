// The transport between MPI processes, each with one rank.
//
// Every MPI call here is non-blocking, so that a rank which has died or stalled ends in an error.
#include <algorithm>
#include <deque>
#include <string>
#include <thread>
#include <utility>

#include <txlane/cluster/mpi.hpp>
#include <txlane/platform/error.hpp>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include "cluster/bag_pool.hpp"
#include "cluster/transport.hpp"

namespace txlane {
namespace detail {
namespace {

using clock = std::chrono::steady_clock;
using seconds = std::chrono::duration<double>;

void check(int result) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  throw error("MPI failed: " + std::string(text.data(), static_cast<size_t>(length)));
}

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

bool mpi_reads_gpu_memory() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() == 1;
#else
  return false;
#endif
}

/// Requests under way, with all the memory that they use.
struct transfer {
  std::vector<MPI_Request> requests;
  std::vector<word> outgoing;
  std::vector<word> incoming;
  std::vector<std::byte> bytes;
  std::vector<std::shared_ptr<void>> bags;
  std::vector<parcel> parcels;
  MPI_Comm made = MPI_COMM_NULL;

  MPI_Request* add() { return &requests.emplace_back(MPI_REQUEST_NULL); }
};

/// MPI may yet write to an unfinished transfer, and collectives cannot be cancelled. So it is kept.
struct keep_if_unfinished {
  void operator()(transfer* one) const {
    static auto* const kept =
        new std::vector<transfer*>;  // NOLINT(cppcoreguidelines-owning-memory)
    const bool finished =
        std::ranges::all_of(one->requests, [](MPI_Request r) { return r == MPI_REQUEST_NULL; });
    if (finished) delete one;
    else kept->push_back(one);
  }
};
using owned_transfer = std::unique_ptr<transfer, keep_if_unfinished>;

class mpi_transport final : public transport {
 public:
  mpi_transport(MPI_Comm callers, seconds timeout)
      : timeout_(timeout),
        direct_(mpi_reads_gpu_memory()),
        bags_(direct_ ? bag_pool::place::device : bag_pool::place::host) {
    if (!mpi_is_running())
      throw error("txlane::mpi needs an MPI that the caller has started with MPI_Init");
    if (callers == MPI_COMM_NULL) throw error("txlane::mpi was given MPI_COMM_NULL");
    const owned_transfer joining(new transfer);
    check(MPI_Comm_idup(callers, &joining->made, joining->add()));
    finish(*joining);
    comm_ = joining->made;
    check(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(comm_, &rank_));
    check(MPI_Comm_size(comm_, &ranks_));
  }
  mpi_transport(const mpi_transport&) = delete;
  mpi_transport(mpi_transport&&) = delete;
  mpi_transport& operator=(const mpi_transport&) = delete;
  mpi_transport& operator=(mpi_transport&&) = delete;
  ~mpi_transport() override {
    if (!timed_out_ && mpi_is_running()) MPI_Comm_free(&comm_);
  }

  u32 ranks() const override { return static_cast<u32>(ranks_); }
  extent own_ranks() const override { return {.first = static_cast<word>(rank_), .count = 1}; }
  u32 depth() const override { return 2; }

  std::vector<word> gather(std::span<const word> own) override {
    while (!flying_.empty()) land();  // the last sends of a batch
    const owned_transfer all(new transfer);
    all->outgoing.assign(own.begin(), own.end());
    all->incoming.resize(own.size() * ranks());
    const auto each = static_cast<int>(own.size());
    check(MPI_Iallgather(all->outgoing.data(), each, MPI_UINT64_T, all->incoming.data(), each,
                         MPI_UINT64_T, comm_, all->add()));
    finish(*all);
    return std::move(all->incoming);
  }

  void broadcast(std::span<std::byte> bytes, u32 root) override {
    constexpr size_t most_at_once = size_t{1} << 26U;
    for (size_t done = 0; done < bytes.size(); done += most_at_once) {
      const std::span<std::byte> piece =
          bytes.subspan(done, std::min(most_at_once, bytes.size() - done));
      const owned_transfer one(new transfer);
      one->bytes.assign(piece.begin(), piece.end());
      check(MPI_Ibcast(one->bytes.data(), static_cast<int>(piece.size()), MPI_BYTE,
                       static_cast<int>(root), comm_, one->add()));
      finish(*one);
      std::ranges::copy(one->bytes, piece.begin());
    }
  }

  /// One all-to-all carries the report and each parcel's sizes. The messages follow it.
  std::vector<word> exchange(std::vector<parcel> parcels, std::span<const word> report,
                             const std::shared_ptr<backend>& device) override {
    const size_t each = sizes_words + report.size();
    const owned_transfer headers(new transfer);
    headers->outgoing.resize(each * ranks());
    headers->incoming.resize(each * ranks());
    for (size_t to = 0; to < ranks(); ++to)
      std::ranges::copy(report, &headers->outgoing[(to * each) + sizes_words]);
    for (const parcel& sent : parcels) {
      word* sizes = &headers->outgoing[sent.to * each];
      for (const std::span<const word> some : sent.messages) *sizes++ = some.size();
      *sizes = sent.acknowledgements;
    }
    check(MPI_Ialltoall(headers->outgoing.data(), static_cast<int>(each), MPI_UINT64_T,
                        headers->incoming.data(), static_cast<int>(each), MPI_UINT64_T, comm_,
                        headers->add()));
    transfer& payload = *flying_.emplace_back(new transfer);
    start_sends(payload, parcels, device);
    finish(*headers);

    std::vector<word> reports;
    for (u32 from = 0; from < ranks(); ++from) {
      const std::span<const word> header = std::span(headers->incoming).subspan(from * each, each);
      start_receive(payload, from, header.first(sizes_words), device);
      reports.insert(reports.end(), header.begin() + sizes_words, header.end());
    }
    return reports;
  }

  std::vector<parcel> arrivals(word patience) override {
    while (flying_.size() >= depth()) land();
    if (!flying_.empty() && finishes_within(*flying_.front(), std::chrono::nanoseconds(patience)))
      land();
    return std::exchange(arrived_, {});
  }

  bool congested() const override { return !flying_.empty(); }

 private:
  /// The words of each kind, and the acknowledgements.
  static constexpr size_t sizes_words = mail_kinds + 1;

  void start_sends(transfer& payload, std::vector<parcel>& parcels,
                   const std::shared_ptr<backend>& device) {
    size_t words = 0;
    for (const parcel& sent : parcels) words += sent.words();
    if (words == 0) return;
    stream on = device->side_stream();
    auto* next = static_cast<word*>(payload.bags.emplace_back(bags_.take(device, words, on)).get());
    for (parcel& sent : parcels) {
      sent.move_to(next, *device, on);
      next += sent.words();
    }
    device->wait(on);
    for (const parcel& sent : parcels) {
      if (sent.words() == 0) continue;
      check(MPI_Isend(sent.messages.front().data(), static_cast<int>(sent.words()), MPI_UINT64_T,
                      static_cast<int>(sent.to), 0, comm_, payload.add()));
    }
  }

  void start_receive(transfer& payload, u32 from, std::span<const word> sizes,
                     const std::shared_ptr<backend>& device) {
    const size_t words = std::accumulate(sizes.begin(), sizes.end() - 1, size_t{0});
    if (words == 0 && sizes.back() == 0) return;
    parcel& coming = payload.parcels.emplace_back();
    coming.from = from;
    coming.to = static_cast<u32>(rank_);
    coming.acknowledgements = static_cast<u32>(sizes.back());
    if (words == 0) return;
    coming.memory = direct_ ? device.get() : nullptr;
    coming.keeps[0] = bags_.take(device, words, device->side_stream());
    if (direct_) device->wait(device->side_stream());
    auto* next = static_cast<word*>(coming.keeps[0].get());
    check(MPI_Irecv(next, static_cast<int>(words), MPI_UINT64_T, static_cast<int>(from), 0, comm_,
                    payload.add()));
    for (size_t kind = 0; kind < mail_kinds; next += sizes[kind++])
      coming.messages.at(kind) = {next, sizes[kind]};
  }

  void land() {
    finish(*flying_.front());
    std::ranges::move(flying_.front()->parcels, std::back_inserter(arrived_));
    flying_.pop_front();
  }

  void finish(transfer& one) {
    timed_out_ = timed_out_ || !finishes_within(one, timeout_);
    if (!timed_out_) return;
    throw error("another rank has not answered for " +
                std::to_string(std::chrono::round<std::chrono::milliseconds>(timeout_).count()) +
                " ms: it has died or stalled, or has not made the same call");
  }

  static bool finishes_within(transfer& one, seconds limit) {
    constexpr std::chrono::milliseconds spinning{10};
    const clock::time_point began = clock::now();
    while (true) {
      // The time is read first, so that a process which was itself suspended looks once more.
      const clock::duration waited = clock::now() - began;
      int finished = 0;
      check(MPI_Testall(static_cast<int>(one.requests.size()), one.requests.data(), &finished,
                        MPI_STATUSES_IGNORE));
      if (finished != 0 || waited > limit) return finished != 0;
      if (waited < spinning) std::this_thread::yield();
      else std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  seconds timeout_;
  bool direct_;
  bag_pool bags_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int ranks_ = 1;
  bool timed_out_ = false;
  std::deque<owned_transfer> flying_;
  std::vector<parcel> arrived_;
};

}  // namespace
}  // namespace detail

detail::processes mpi(MPI_Comm comm, std::chrono::duration<double> timeout) {
  if (!(timeout.count() > 0)) throw error("txlane::mpi needs a timeout above 0");  // NaN too
  return {
      .join = [comm, timeout] { return std::make_unique<detail::mpi_transport>(comm, timeout); }};
}

}  // namespace txlane
