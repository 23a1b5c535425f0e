// Checkpoints. A map's keys are stored as they were given, so that C++ can load them too.
#include <cstring>

#include <txlane/checkpoint/reader.hpp>

#include "bindings.hpp"

namespace txlane::detail::python {
namespace {

using type_fields = std::tuple<word, u32, std::string>;
using shape_fields = std::tuple<u32, type_fields, type_fields>;
/// Its offset and size in the key, its `type_kind`, and its word and shift in the code.
using key_part = std::tuple<u32, u32, u32, u32, u32>;

stored_type type_from(const type_fields& given) {
  const auto& [size, kind, description] = given;
  return {.size = size, .kind = static_cast<type_kind>(kind), .description = description};
}

stored_shape shape_from(const shape_fields& given) {
  const auto& [kind, key, value] = given;
  return {.kind = static_cast<object_kind>(kind), .key = type_from(key), .value = type_from(value)};
}

type_fields fields_of(const stored_type& type) {
  return {type.size, static_cast<u32>(type.kind), type.description};
}

/// As decode_keys() in _layout.py.
void decode(const std::vector<key_part>& parts, const std::byte* code, std::byte* key) {
  for (const auto& [offset, size, kind, index, shift] : parts) {
    const word sign = word{1} << ((8 * size) - 1);
    word bits = detail::object_at<word>(code + (index * sizeof(word))) >> shift;
    if (static_cast<type_kind>(kind) == type_kind::floating)
      bits = (bits & sign) != 0 ? bits ^ sign : ~bits;
    else if (static_cast<type_kind>(kind) == type_kind::signed_integer) bits ^= sign;
    std::memcpy(key + offset, &bits, size);
  }
}

/// From records of the map's own types, whose values may be padded, to those of the file.
std::vector<std::byte> decoded(const std::vector<key_part>& parts, const stored_shape& from,
                               const stored_shape& to, const std::byte* records, size_t count) {
  std::vector<std::byte> made(count * to.record_size());
  for (size_t i = 0; i < count; ++i, records += from.record_size()) {
    std::byte* record = &made[i * to.record_size()];
    decode(parts, records, record);
    std::memcpy(record + to.key.size, records + from.key.size, to.value.size);
  }
  return made;
}

named_object name_array(const std::string& name, const storage* cells, const shape_fields& shape) {
  return {name, [=] { return saved_source{.cells = cells, .shape = shape_from(shape)}; }};
}

named_object name_map(const std::string& name, const any_map* map, const shape_fields& shape,
                      const std::vector<key_part>& parts) {
  return {name, [=] {
            const saved_source coded = map->source();
            saved_source made = coded;
            made.shape = shape_from(shape);
            made.visit_own = [=, stored = made.shape](const record_sink& take) {
              coded.visit_own([&](const std::byte* records, size_t count) {
                take(decoded(parts, coded.shape, stored, records, count).data(), count);
              });
            };
            return made;
          }};
}

nb::bytes records_of_map(const checkpoint_reader& from, const std::string& name,
                         const shape_fields& shape) {
  std::vector<std::byte> all;
  {
    const nb::gil_scoped_release no_gil;
    const stored_object& map = from.checked(name, shape_from(shape));
    const word size = map.shape.record_size();
    from.read_records(
        map, [&] { all.reserve(map.count() * size); },
        [&](const std::byte* some, size_t count) {
          all.insert(all.end(), some, some + (count * size));
        });
  }
  return nb::bytes(all.data(), all.size());
}

}  // namespace

void define_checkpoints(nb::module_& module) {
  const nb::class_<named_object> named(module, "Named");
  module.def("name_array", &name_array, nb::keep_alive<0, 2>());
  module.def("name_map", &name_map, nb::keep_alive<0, 2>());
  module.def("save", [](const runtime& rt, const nb::bytes& path,
                        const std::vector<named_object>& objects) {
    const std::string where(path.c_str(), path.size());
    const nb::gil_scoped_release no_gil;
    rt.save(where, objects);
  });
  nb::class_<checkpoint_reader>(module, "Reader")
      .def("__init__",
           [](checkpoint_reader* self, const runtime& rt, const nb::bytes& path) {
             const std::string where(path.c_str(), path.size());
             const nb::gil_scoped_release no_gil;
             new (self) checkpoint_reader(rt, where);
           })
      .def("names",
           [](const checkpoint_reader& from) {
             nb::list all;
             for (const stored_object& one : from.objects()) all.append(one.name);
             return all;
           })
      .def("find",
           [](const checkpoint_reader& from, const std::string& name) {
             const stored_object& one = from.find(name);
             return std::tuple(static_cast<u32>(one.shape.kind), fields_of(one.shape.key),
                               fields_of(one.shape.value), one.count());
           })
      .def(
          "array",
          [](const checkpoint_reader& from, const std::string& name, const shape_fields& shape) {
            return from.load_array(from.checked(name, shape_from(shape)));
          },
          without_gil())
      .def("records", &records_of_map);
}

}  // namespace txlane::detail::python
