// What a checkpoint knows of an object, whatever its types. The numbers are those of the format.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include <txlane/platform/config.hpp>

namespace txlane::detail {

enum class type_kind : unsigned char { other, boolean, signed_integer, unsigned_integer, floating };

struct stored_type {
  word size = 0;
  type_kind kind = type_kind::other;
  std::string description;  ///< compared only if the file and the program both have one
};

template <class T>
stored_type stored_type_of() {
  if constexpr (std::is_enum_v<T>) {
    return stored_type_of<std::underlying_type_t<T>>();
  } else if constexpr (sizeof(T) > sizeof(word)) {
    // Whether __int128 is an integer, and what a long double is, depend on the compiler.
    return {.size = sizeof(T), .kind = type_kind::other, .description = {}};
  } else {
    type_kind kind = type_kind::other;
    if (std::is_unsigned_v<T>) kind = type_kind::unsigned_integer;
    if (std::is_signed_v<T>) kind = type_kind::signed_integer;
    // These two have a sign on x86 and none on Arm.
    if (std::is_same_v<T, char> || std::is_same_v<T, wchar_t>) kind = type_kind::signed_integer;
    if (std::is_floating_point_v<T>) kind = type_kind::floating;
    if (std::is_same_v<T, bool>) kind = type_kind::boolean;
    return {.size = sizeof(T), .kind = kind, .description = {}};
  }
}

enum class object_kind : unsigned char {
  array,
  pool,
  hash_map,
  search_tree,
  skip_list,
  sorted_list
};

struct stored_shape {
  object_kind kind = object_kind::array;
  stored_type key;  ///< of size 0 for an array, and a node_link for a pool
  stored_type value;
  word capacity = 0;  ///< 0 for an array, and for a map that grows

  /// A record is a key's bytes and then a value's, with nothing between.
  word record_size() const { return key.size + value.size; }
};

/// Takes some records, and their count.
using record_sink = std::function<void(const std::byte*, size_t)>;

/// The records that one process wrote.
struct stored_run {
  word offset = 0;
  word count = 0;
};

struct stored_object {
  std::string name;
  stored_shape shape;
  std::vector<stored_run> runs;

  word count() const {
    word sum = 0;
    for (const stored_run& run : runs) sum += run.count;
    return sum;
  }
};

}  // namespace txlane::detail
