// Loads from a checkpoint, whatever the types.
#pragma once

#include <map>
#include <memory>

#include <txlane/checkpoint/stored.hpp>
#include <txlane/containers/own_objects.hpp>
#include <txlane/runtime/runtime.hpp>

namespace txlane::detail {

class open_file;

/// The calls that read the file are collective. It keeps the file open, so later saves do not
/// change it.
class checkpoint_reader {
 public:
  checkpoint_reader(const runtime& rt, const std::string& path);

  const runtime& rt() const { return rt_; }
  const std::vector<stored_object>& objects() const { return objects_; }
  /// Throws if there is none of this name.
  const stored_object& find(const std::string& name) const;

  /// Throws unless the object is there, has these types, and passes all its checksums.
  const stored_object& checked(const std::string& name, const stored_shape& wanted) const;

  // These take what checked() has returned.

  storage load_array(const stored_object& array) const;
  /// Every process calls `prepare()`, and then `take(records, count)` until it has them all.
  void read_records(const stored_object& container, const std::function<void()>& prepare,
                    const record_sink& take) const;

 private:
  /// Calls `take(first, count, records)` for the records from `first` up to `end`.
  void read_range(const stored_object& object, word first, word end,
                  const std::function<void(word, size_t, const std::byte*)>& take) const;

  runtime rt_;
  std::shared_ptr<const open_file> file_;
  word stamp_ = 0;
  std::vector<stored_object> objects_;
  std::map<std::string, size_t> numbers_;  ///< in `objects_`, by name
};

}  // namespace txlane::detail
