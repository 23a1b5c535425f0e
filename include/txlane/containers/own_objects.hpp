// Walks this process's part of a container's arrays on the host, in bounded memory.
#pragma once

#include <cstddef>
#include <cstring>
#include <functional>

#include <txlane/runtime/storage.hpp>

namespace txlane::detail {

/// What checkpoints ask of the maps.
struct map_access {
  /// Null once the map has been moved from.
  template <class Map>
  static const auto* table(const Map& map) {
    return map.table_.get();
  }
  /// Collective, for a caller that keeps the turn. For each entry, in no set order, one process
  /// calls `take(key, value)` with their addresses.
  template <class Map, class Take>
  static void visit_own(const Map& map, const Take& take) {
    map.visit_own(take);
  }
};

/// The bytes need not be aligned.
template <class T>
T object_at(const std::byte* bytes) {
  bits<T> raw{};
  std::memcpy(&raw, bytes, sizeof(T));
  return from_bits(raw);
}

/// Calls `take(first, count, objects)` for each piece in turn, on any thread, and meanwhile fetches
/// the next. So `take` may not use the runtime.
void for_own_pieces(const storage& objects,
                    const std::function<void(size_t, size_t, const std::byte*)>& take);

/// Calls `visit(index, object)`.
template <class T, class Visit>
void for_each_own(const storage& objects, Visit visit) {
  for_own_pieces(objects, [&](size_t first, size_t count, const std::byte* piece) {
    for (size_t i = 0; i < count; ++i) visit(first + i, object_at<T>(piece + (i * sizeof(T))));
  });
}

/// Takes the index of a target, and a note to go with it.
using refer_to = std::function<void(size_t, const void*)>;

/// Collective. Calls `look(index, object, refer)` for each own object of `sources`. For each target
/// that it refers to, the process that has the target calls `take(note, target)`.
void follow_own(const storage& sources, const storage& targets, size_t note_size,
                const std::function<void(size_t, const std::byte*, const refer_to&)>& look,
                const std::function<void(const std::byte*, const std::byte*)>& take);

}  // namespace txlane::detail
