#include <algorithm>
#include <array>
#include <deque>
#include <future>

#include <fcntl.h>

#include <txlane/checkpoint/reader.hpp>

#include "checkpoint/format.hpp"
#include "platform/traced.hpp"
#include "runtime/process_group.hpp"

namespace txlane::detail {
namespace {

std::string in_words(const stored_type& type) {
  constexpr std::array kinds{"objects", "booleans", "signed integers", "unsigned integers",
                             "floating-point numbers"};
  return std::to_string(type.size) + "-byte " + kinds.at(static_cast<size_t>(type.kind)) +
         (type.description.empty() ? "" : " (" + type.description + ")");
}

std::string in_words(const stored_shape& shape) {
  if (shape.kind == object_kind::array) return "an array of " + in_words(shape.value);
  if (shape.kind == object_kind::pool) return "a pool of " + in_words(shape.value);
  return "a map from " + in_words(shape.key) + " to " + in_words(shape.value);
}

bool matches(const stored_type& a, const stored_type& b) {
  return a.size == b.size && a.kind == b.kind &&
         (a.description.empty() || b.description.empty() || a.description == b.description);
}

/// Any map can be made from any other's entries.
bool matches(const stored_shape& a, const stored_shape& b) {
  return std::min(a.kind, object_kind::hash_map) == std::min(b.kind, object_kind::hash_map) &&
         matches(a.key, b.key) && matches(a.value, b.value);
}

}  // namespace

checkpoint_reader::checkpoint_reader(const runtime& rt, const std::string& path)
    : rt_(runtime_access::another_handle(rt)) {
  const traced call("checkpoint");
  const process_group group(*runtime_access::state(rt_));
  together(
      group.link(),
      [&] {
        check_path(path);
        // Without O_NONBLOCK, a named pipe would wait for a writer before it could be refused.
        file_ = std::make_shared<open_file>(path, O_RDONLY | O_NONBLOCK);
        file_front front = read_front(*file_);
        stamp_ = front.stamp;
        objects_ = std::move(front.objects);
        for (size_t i = 0; i < objects_.size(); ++i) numbers_[objects_[i].name] = i;
      },
      collective::open);
  agree(group.link(), collective::open, {{"the checkpoint to open, by its stamp", stamp_}});
}

const stored_object& checkpoint_reader::find(const std::string& name) const {
  if (const auto found = numbers_.find(name); found != numbers_.end())
    return objects_[found->second];
  constexpr size_t most_listed = 20;
  std::string others = objects_.empty() ? "none" : "";
  for (size_t i = 0; i < std::min(objects_.size(), most_listed); ++i)
    others += (i == 0 ? "\"" : ", \"") + objects_[i].name + '"';
  throw error(file_->path() + " has no object named \"" + name + "\"; it has " + others +
              (objects_.size() > most_listed ? " and more" : ""));
}

const stored_object& checkpoint_reader::checked(const std::string& name,
                                                const stored_shape& wanted) const {
  const traced call("checkpoint::check");
  const process_group group(*runtime_access::state(rt_));
  agree(group.link(), collective::load,
        {{"the checkpoint to load from, by its stamp", stamp_},
         {"the name to load, by its checksum", checksum(std::as_bytes(std::span(name)), 0)}});
  const stored_object& stored = find(name);
  group.each([&] {
    if (!matches(stored.shape, wanted))
      throw error('"' + name + "\" in " + file_->path() + " is " + in_words(stored.shape) +
                  ", not " + in_words(wanted));
    const extent share =
        split{.size = stored.count(), .ranks = group.size()}.of(group.own_number());
    read_range(stored, share.first, share.end(),
               [](word /*first*/, size_t /*count*/, const std::byte* /*records*/) {});
  });
  return stored;
}

storage checkpoint_reader::load_array(const stored_object& array) const {
  const traced call("checkpoint::load");
  const process_group group(*runtime_access::state(rt_));
  storage made(runtime_access::state(rt_), array.count(), array.shape.value.size, nullptr, true,
               std::nullopt);
  group.each([&] {
    read_range(array, made.own_range().first, made.own_range().second,
               [&](word first, size_t count, const std::byte* values) {
                 made.write_own(first, count, values);
               });
  });
  made.replicate();
  return made;
}

void checkpoint_reader::read_records(const stored_object& container,
                                     const std::function<void()>& prepare,
                                     const record_sink& take) const {
  const traced call("checkpoint::load");
  process_group(*runtime_access::state(rt_)).each([&] {
    prepare();
    read_range(
        container, 0, container.count(),
        [&](word /*first*/, size_t count, const std::byte* records) { take(records, count); });
  });
}

void checkpoint_reader::read_range(
    const stored_object& object, word first, word end,
    const std::function<void(word, size_t, const std::byte*)>& take) const {
  const block_layout layout(object.shape);
  const auto read_block = [&](std::vector<std::byte> block, word offset, word held) {
    block.resize(layout.bytes(held));
    file_->read(offset, block);
    const auto records = std::span(block).first(held * layout.record_size);
    if (block_checksum(records, stamp_, offset) != object_at<word>(&block[records.size()]))
      throw_damaged(*file_, "the block of \"" + object.name + "\" at byte " +
                                std::to_string(offset) + " fails its checksum");
    return block;
  };

  // Other threads read and check the next few blocks meanwhile.
  struct coming {
    word first;
    word count;
    word skipped;
    std::future<std::vector<std::byte>> block;
  };
  constexpr word bytes_ahead = word{6} << 20U;
  const word most_ahead = std::max<word>(1, bytes_ahead / (layout.records * layout.record_size));
  const std::launch how = end - first > layout.records ? std::launch::async : std::launch::deferred;
  std::deque<coming> ahead;
  const auto take_oldest = [&] {
    coming& oldest = ahead.front();
    std::vector<std::byte> block = oldest.block.get();
    take(oldest.first, oldest.count, &block[oldest.skipped * layout.record_size]);
    ahead.pop_front();
    return block;
  };

  word before = 0;  // records in earlier runs
  for (const stored_run& run : object.runs) {
    while (first < std::min(end, before + run.count)) {
      const word skipped = (first - before) % layout.records;
      const word start = first - before - skipped;
      const word held = std::min(layout.records, run.count - start);
      const word count = std::min(held - skipped, end - first);
      std::vector<std::byte> room;
      if (ahead.size() == most_ahead) room = take_oldest();
      ahead.push_back({.first = first,
                       .count = count,
                       .skipped = skipped,
                       .block = std::async(how, read_block, std::move(room),
                                           run.offset + layout.bytes(start), held)});
      first += count;
    }
    before += run.count;
  }
  while (!ahead.empty()) take_oldest();
}

}  // namespace txlane::detail
