// Every process writes its own records into one file, and the first then puts that in place.
#include <exception>
#include <future>
#include <random>
#include <set>

#include <txlane/checkpoint/named_object.hpp>
#include <txlane/containers/anchor.hpp>

#include "checkpoint/draft.hpp"
#include "checkpoint/format.hpp"
#include "platform/traced.hpp"
#include "runtime/process_group.hpp"

namespace txlane {
namespace detail {
namespace {

/// No two processes write to one page, which a network file system may send whole.
constexpr word largest_page = word{1} << 16U;

constexpr word sync_step = word{1} << 22U;

class run_writer {
 public:
  run_writer(const open_file& file, word stamp, const stored_shape& shape, word offset)
      : file_(&file), stamp_(stamp), layout_(shape), offset_(offset) {}

  /// Returns how many records it wrote.
  word write(const saved_source& source) {
    if (!source.visit_own) {
      const auto [first, end] = source.cells->own_range();
      for (word at = first; at < end && !failure_; at += layout_.records) {
        const word count = std::min(layout_.records, end - at);
        source.cells->read_own(at, count, room_for(count));
        end_block();
      }
    } else {
      source.visit_own([&](const std::byte* records, word count) { append(records, count); });
      if (held_ != 0) end_block();
    }
    await_block();
    if (failure_) std::rethrow_exception(failure_);
    return written_;
  }

 private:
  void append(const std::byte* records, word count) {
    while (count != 0) {
      const word some = std::min(count, layout_.records - held_);
      std::memcpy(room_for(some), records, some * layout_.record_size);
      records += some * layout_.record_size;
      count -= some;
      if (held_ == layout_.records) end_block();
    }
  }

  std::byte* room_for(word count) {
    const word start = held_ * layout_.record_size;
    held_ += count;
    const word needed = (held_ * layout_.record_size) + sizeof(word);
    if (needed > block_.size()) {
      const word size = std::min(2 * needed, layout_.bytes(layout_.records));
      block_.reserve(size);  // resize() alone would take up to twice as much
      block_.resize(size);
    }
    return &block_[start];
  }

  /// Another thread writes a whole block while the next is filled.
  void end_block() {
    const word count = std::exchange(held_, 0);
    written_ += count;
    await_block();
    if (failure_) return;
    block_.swap(leaving_);
    writing_ = std::async(count == layout_.records ? std::launch::async : std::launch::deferred,
                          [this, count] { write_block(count * layout_.record_size); });
  }

  /// A failure waits for the end, so that a container's walk stays in step with other processes.
  void await_block() {
    try {
      if (writing_.valid()) writing_.get();
    } catch (const error&) {
      failure_ = std::current_exception();
    }
  }

  void write_block(word bytes) {
    const word sum = block_checksum({leaving_.data(), bytes}, stamp_, offset_);
    std::memcpy(&leaving_[bytes], &sum, sizeof sum);
    file_->write(offset_, {leaving_.data(), bytes + sizeof sum});
    offset_ += bytes + sizeof sum;
    // The last page is yet to be filled, and would be written twice.
    const word settled = offset_ / sync_step * sync_step;
    if (settled > syncing_) file_->start_sync(syncing_, settled - syncing_);
    syncing_ = std::max(syncing_, settled);
  }

  const open_file* file_;
  word stamp_;
  block_layout layout_;
  word offset_;
  word syncing_ = offset_;  ///< earlier bytes are on their way to the disk
  word held_ = 0;
  word written_ = 0;
  std::vector<std::byte> block_;
  std::vector<std::byte> leaving_;
  std::exception_ptr failure_;
  std::future<void> writing_;  ///< the last member, since its destructor waits for the write
};

class saver {
 public:
  explicit saver(const runtime& rt) : rt_(&rt), group_(*runtime_access::state(rt)) {}

  void add(const std::string& name, saved_source source) {
    const std::string cannot = "cannot save \"" + name + "\": ";
    if (source.cells == nullptr || source.cells->owner() == nullptr)
      throw error(cannot + "it has been moved from");
    if (source.cells->owner() != runtime_access::state(*rt_).get())
      throw error(cannot + "it belongs to another runtime");
    if (!names_.insert(name).second) throw error(cannot + "two objects have that name");
    front_.objects.push_back(
        {.name = name, .shape = source.shape, .runs = std::vector<stored_run>(group_.size())});
    numbers_.push_back(source.cells->number_on_ranks());
    sources_.push_back(std::move(source));
  }

  void save(const std::string& path, const std::function<void()>& add_all) {
    word stamp = 0;
    together(
        group_.link(),
        [&] {
          group_.turn().report_abandoned();
          add_all();
          std::random_device entropy;
          stamp = std::uniform_int_distribution<word>()(entropy);
        },
        collective::save);
    const std::vector<std::byte> outline = encode(front_);
    front_size_ = outline.size();
    front_.stamp = agree(group_.link(), collective::save,
                         {{"the names and types to save, by their checksum", checksum(outline, 0)},
                          {"the objects to save, by a checksum",
                           checksum(std::as_bytes(std::span(numbers_)), 0)}},
                         {stamp})
                       .front();

    const bool first = group_.own_number() == 0;
    std::unique_ptr<draft> next;
    for (const bool creates : {true, false}) {
      group_.each([&] {
        if (first == creates) next = std::make_unique<draft>(path, front_.stamp, creates);
      });
    }
    if (group_.size() == 1) write_alone(next->file());
    else write_among_others(next->file());
    group_.each([&] {
      if (!first) return;
      next->file().write(0, encode(front_));
      next->replace_target();
    });
  }

 private:
  word write_run(const open_file& file, size_t object, word offset) const {
    return run_writer(file, front_.stamp, sources_[object].shape, offset).write(sources_[object]);
  }

  /// Returns the run's end.
  word place_run(size_t object, u32 process, word offset, word count) {
    front_.objects[object].runs[process] = {.offset = offset, .count = count};
    const word end = offset + block_layout(sources_[object].shape).bytes(count);
    if (count != 0) front_.file_size = end;
    return end;
  }

  void write_alone(const open_file& file) {
    without_users(*rt_, [&] {
      file.clear();  // of an attempt that users' threads disturbed
      word offset = front_.file_size = front_size_;
      for (size_t i = 0; i < sources_.size(); ++i)
        offset = place_run(i, 0, offset, write_run(file, i, offset));
    });
  }

  /// Where a process starts depends on how much the earlier ones have, so all count first.
  void write_among_others(const open_file& file) {
    const size_t objects = sources_.size();
    std::vector<word> own(objects);
    for (size_t i = 0; i < objects; ++i) {
      group_.each([&] {
        const auto [first, end] = sources_[i].cells->own_range();
        if (!sources_[i].visit_own) own[i] = end - first;
        else
          sources_[i].visit_own([&](const std::byte* /*records*/, word count) { own[i] += count; });
      });
    }
    const std::vector<word> counts = group_.link().gather(own);
    word offset = front_.file_size = front_size_;
    for (u32 process = 0; process < group_.size(); ++process) {
      for (size_t i = 0; i < objects; ++i)
        offset = place_run(i, process, offset, counts[(process * objects) + i]);
      offset = (offset + largest_page - 1) / largest_page * largest_page;
    }
    for (size_t i = 0; i < objects; ++i) {
      group_.each([&] {
        const word written = write_run(file, i, front_.objects[i].runs[group_.own_number()].offset);
        if (written != own[i])
          throw error('"' + front_.objects[i].name + "\" changed while it was saved");
      });
    }
    group_.each([&] { file.sync(); });
  }

  const runtime* rt_;
  process_group group_;
  std::set<std::string> names_;
  std::vector<saved_source> sources_;
  std::vector<word> numbers_;
  file_front front_;
  word front_size_ = 0;
};

}  // namespace
}  // namespace detail

void runtime::save(const std::string& path, const std::vector<named_object>& objects) const {
  const detail::traced call("runtime::save");
  detail::saver job(*this);
  try {
    job.save(path, [&] {
      for (const named_object& one : objects) job.add(one.name_, one.source_());
    });
  } catch (const std::filesystem::filesystem_error& problem) {
    throw error("cannot save to " + path + ": " + problem.code().message());
  }
}

}  // namespace txlane
