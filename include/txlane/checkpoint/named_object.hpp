// What runtime::save() takes: an object and its name.
#pragma once

#include <txlane/checkpoint/stored.hpp>
#include <txlane/containers/own_objects.hpp>

namespace txlane {

namespace detail {

/// An object to save, whatever its types.
struct saved_source {
  /// An array's elements, or any one array of a container. Null if that has been moved from.
  const storage* cells = nullptr;
  stored_shape shape;
  /// For all but arrays, and collective. It gives each entry to one process, and to the same one
  /// when called again.
  std::function<void(const record_sink&)> visit_own;
};

/// Each kind of object that can be saved has its own, in records.hpp.
template <class Object>
struct records_of {};

template <class Object>
concept can_be_saved = requires { records_of<Object>::shape(); };

}  // namespace detail

/// Refers to an array, a map or a pool, which must outlive it.
class named_object {
 public:
  template <detail::can_be_saved Object>
  named_object(std::string name, const Object& object)
      : named_object(std::move(name),
                     [&object] { return detail::records_of<Object>::source(object); }) {}

  /// save() calls `source` once it has the runtime's turn.
  named_object(std::string name, std::function<detail::saved_source()> source)
      : name_(std::move(name)), source_(std::move(source)) {}

 private:
  friend class runtime;

  std::string name_;
  std::function<detail::saved_source()> source_;
};

}  // namespace txlane
