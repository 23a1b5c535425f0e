#include <algorithm>
#include <future>
#include <vector>

#include <txlane/containers/bitmap.hpp>
#include <txlane/containers/own_objects.hpp>

#include "runtime/process_group.hpp"

namespace txlane::detail {
namespace {

/// A piece of 1 MiB is still in the cache when the host looks at it.
size_t objects_in_a_piece(const storage& objects) {
  return std::max<size_t>(1, (size_t{1} << 20U) / objects.object_size());
}

struct referrals {
  size_t note_size;
  std::vector<word> indices;
  std::vector<std::byte> notes;

  void add(size_t index, const void* note) {
    indices.push_back(index);
    const auto* bytes = static_cast<const std::byte*>(note);
    notes.insert(notes.end(), bytes, bytes + note_size);
  }
  const std::byte* note(size_t i) const { return notes.data() + (i * note_size); }
  void resize(size_t count) {
    indices.resize(count);
    notes.resize(count * note_size);
  }
};

class follower {
 public:
  using sink = std::function<void(const std::byte*, const std::byte*)>;

  follower(const storage& targets, size_t note_size, const sink& take)
      : targets_(&targets),
        take_(&take),
        own_(targets.own_range()),
        near_{.note_size = note_size},
        far_{.note_size = note_size} {}

  void refer(size_t index, const void* note) {
    require_that(index < targets_->size(), "every link leads to a node");
    if (!is_own(index)) return far_.add(index, note);
    near_.add(index, note);
    if (near_.indices.size() == objects_in_a_piece(*targets_)) fetch();
  }

  /// Each process in turn tells all the others what it has not found at home.
  void pass_on(const process_group& group) {
    const word own_count = far_.indices.size();
    const std::vector<word> counts = group.link().gather({&own_count, 1});
    for (u32 from = 0; from < counts.size(); ++from) {
      if (counts[from] == 0) continue;
      referrals told{.note_size = far_.note_size};
      if (from == group.own_number()) std::swap(told, far_);
      told.resize(counts[from]);
      group.link().broadcast(std::as_writable_bytes(std::span(told.indices)), from);
      group.link().broadcast(told.notes, from);
      group.each([&] {
        for (size_t i = 0; i < told.indices.size(); ++i) {
          if (is_own(told.indices[i])) refer(told.indices[i], told.note(i));
        }
      });
    }
  }

  void fetch() {
    const size_t count = near_.indices.size();
    fetched_.resize(count * targets_->object_size());
    targets_->read_own_at(near_.indices.data(), count, fetched_.data());
    for (size_t i = 0; i < count; ++i)
      (*take_)(near_.note(i), &fetched_[i * targets_->object_size()]);
    near_.resize(0);
  }

 private:
  bool is_own(size_t index) const { return index >= own_.first && index < own_.second; }

  const storage* targets_;
  const sink* take_;
  std::pair<size_t, size_t> own_;
  referrals near_;
  referrals far_;
  std::vector<std::byte> fetched_;
};

}  // namespace

void for_own_pieces(const storage& objects,
                    const std::function<void(size_t, size_t, const std::byte*)>& take) {
  const auto [first, end] = objects.own_range();
  const size_t most = std::min(objects_in_a_piece(objects), end - first);
  std::vector<std::byte> piece;
  std::vector<std::byte> earlier;
  std::future<void> taking;
  for (size_t at = first; at < end; at += most) {
    const size_t count = std::min(most, end - at);
    piece.resize(count * objects.object_size());
    objects.read_own(at, count, piece.data());
    if (taking.valid()) taking.get();
    if (at + count == end) return take(at, count, piece.data());
    piece.swap(earlier);
    taking = std::async(std::launch::async, std::cref(take), at, count, earlier.data());
  }
}

void follow_own(const storage& sources, const storage& targets, size_t note_size,
                const std::function<void(size_t, const std::byte*, const refer_to&)>& look,
                const std::function<void(const std::byte*, const std::byte*)>& take) {
  const process_group group(*sources.owner());
  follower links(targets, note_size, take);
  const refer_to refer = [&](size_t index, const void* note) { links.refer(index, note); };
  const std::pair<size_t, size_t> own = sources.own_range();
  const size_t most = objects_in_a_piece(sources);
  std::vector<std::byte> piece;
  // All take as many steps as the process with most objects.
  const word own_count = own.second - own.first;
  const word largest = std::ranges::max(group.link().gather({&own_count, 1}));
  for (size_t done = 0; done < largest; done += most) {
    group.each([&] {
      const size_t first = std::min(own.first + done, own.second);
      const size_t count = std::min(most, own.second - first);
      piece.resize(count * sources.object_size());
      sources.read_own(first, count, piece.data());
      for (size_t i = 0; i < count; ++i) look(first + i, &piece[i * sources.object_size()], refer);
    });
    links.pass_on(group);
  }
  group.each([&] { links.fetch(); });
}

}  // namespace txlane::detail
