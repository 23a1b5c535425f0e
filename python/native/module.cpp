// txlane._native: the library's type-erased layer, for the package's own use.
//
// Addresses and streams are integers here. A call that may wait for the runtime releases the GIL.
#include <chrono>
#include <cstring>

#include <txlane/platform/gpu.hpp>
#include <txlane/runtime/storage.hpp>

#include "bindings.hpp"
#include "engines/distributed/cluster.hpp"
#include "runtime/core.hpp"
#include "transport/agreement.hpp"

namespace txlane::detail::python {
namespace {

using maybe_stream = std::optional<word>;

template <class T = void>
T* pointer(word address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::optional<stream> stream_of(maybe_stream handle) {
  return handle ? std::optional(pointer<CUstream_st>(*handle)) : std::nullopt;
}

nb::bytes bytes_of(std::span<const word> all) { return nb::bytes(all.data(), all.size_bytes()); }

/// Finished memory on a runtime's device.
struct block {
  column<status> bytes;  ///< of that type so that a batch's statuses can be one
};

/// Another library's kernels may still be reading what it borrowed, when it lets go.
struct loan {
  block lent;
  int gpu;
};

nb::ndarray<nb::array_api> lend(const block& data, int gpu, size_t offset,
                                const std::vector<size_t>& shape,
                                const std::vector<std::int64_t>& strides, std::uint8_t code,
                                std::uint8_t bits) {
  const nb::capsule owner(new loan{.lent = data, .gpu = gpu}, [](void* held) noexcept {
    const std::unique_ptr<loan> ended(static_cast<loan*>(held));
    wait_for_gpu(ended->gpu);
  });
  return {const_cast<status*>(data.bytes.device_data()) + offset,
          shape.size(),
          shape.data(),
          owner,
          strides.data(),
          {.code = code, .bits = bits, .lanes = 1},
          nb::device::cuda::value,
          gpu};
}

/// The first item keeps the memory alive.
nb::tuple borrow(const nb::ndarray<nb::ro>& tensor) {
  nb::list shape;
  nb::list strides;
  for (size_t axis = 0; axis < tensor.ndim(); ++axis) {
    shape.append(tensor.shape(axis));
    strides.append(tensor.stride(axis) * static_cast<std::int64_t>(tensor.itemsize()));
  }
  using held = nb::ndarray<nb::ro>;
  const nb::capsule keeper(new held(tensor),
                           [](void* kept) noexcept { delete static_cast<held*>(kept); });
  return nb::make_tuple(keeper, reinterpret_cast<word>(tensor.data()), nb::tuple(shape),
                        nb::tuple(strides), tensor.dtype().code, tensor.dtype().bits);
}

struct finished : outcome<void> {
  block results;
  std::shared_ptr<backend> device;
  std::shared_ptr<void> faults;
  // Of until_empty().
  word generations = 0;
  u32 first_failure = 0;

  /// Ranks in one process may be on several GPUs, and a code may stay in another process.
  u32* make_fault_log(const runtime& rt, size_t rows, std::optional<stream> on) {
    device = backend_of(rt);
    stream queue = device->enter(on);
    if (rt.ranks() > 1) {
      faults = device->host_memory((rows + 1) * sizeof(u32));
      std::memset(faults.get(), 0, rows * sizeof(u32));
    } else {
      const auto own = std::make_shared<buffer>(device, rows, sizeof(u32), queue);
      faults = {own, own->data()};
    }
    return static_cast<u32*>(faults.get());
  }

  u32 fault(size_t row) const {
    u32 code = 0;
    device->copy(&code, static_cast<u32*>(faults.get()) + row, sizeof code,
                 device->enter(device->side_stream()));
    return code;
  }
};

/// Lets Python's signal handlers run, and so Ctrl-C raise.
std::function<void()> signal_check(const runtime& rt) {
  using clock = std::chrono::steady_clock;
  return [owner = runtime_access::state(rt).get(), last = clock::now()]() mutable {
    if (clock::now() - last < std::chrono::milliseconds(50)) return;
    const nb::gil_scoped_acquire gil;
    owner->run_handlers([] {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    last = clock::now();
  };
}

enum class ordering : unsigned char { any, in_order, repeatable, stale, snapshot };

batch_options options_for(int how, bool with_order, maybe_stream on) {
  const auto order = static_cast<ordering>(how);
  return {.stale_reads = order == ordering::stale,
          .snapshot_reads = order == ordering::snapshot,
          .input_order = order == ordering::in_order || order == ordering::repeatable,
          .permuted = order == ordering::repeatable,
          .ordered = with_order,
          .throws = false,
          .callers_stream = stream_of(on)};
}

std::vector<word> words_from(const nb::bytes& given) {
  std::vector<word> all(given.size() / sizeof(word));
  std::memcpy(all.data(), given.data(), given.size());
  return all;
}

std::unique_ptr<finished> run(const runtime& rt, compiled_body& body, const nb::bytes& arguments,
                              size_t count, word rows, int how, bool with_order, maybe_stream on) {
  std::vector<word> words = words_from(arguments);
  const nb::gil_scoped_release no_gil;
  const std::vector<std::byte> blank(body.shape.result_size);
  batch work{.inputs = pointer(rows),
             .count = count,
             .input_size = body.shape.input_words * sizeof(word),
             .result_size = blank.size(),
             .blank_result = blank.data(),
             .has_reads = !body.shape.updating,
             .has_updates = body.shape.updating,
             .options = options_for(how, with_order, on),
             .between_launches = signal_check(rt)};
  if (work.options.permuted && work.input_size == 0) {
    work.counting = counting_inputs{};
    work.input_size = sizeof(word);
  }
  auto done = std::make_unique<finished>();
  const fault_log faults{.codes = done->make_fault_log(rt, count, work.options.callers_stream),
                         .first_row = static_cast<word>(rt.rank()) << rank_shift,
                         .row_mask = ~word{0}};
  body.bind(work, faults, words, [&](std::span<word> /*arguments*/) {
    done->results = {{run_batch(*runtime_access::state(rt), work, *done), count * blank.size()}};
  });
  if (done->stats.failures == 0) done->faults = {};
  return done;
}

/// The last two words of the arguments are the `spill_area`.
std::unique_ptr<finished> run_tasks(const runtime& rt, compiled_body& body,
                                    const nb::bytes& arguments, size_t count, word seeds, int how,
                                    maybe_stream on) {
  std::vector<word> words = words_from(arguments);
  const nb::gil_scoped_release no_gil;
  const size_t entry_size = body.shape.input_words * sizeof(word);
  task_job job{.seeds = {.inputs = pointer(seeds),
                         .count = count,
                         .input_size = entry_size - sizeof(word),
                         .result_size = body.shape.result_size,
                         .has_updates = true,
                         .options = options_for(how, false, on),
                         .between_launches = signal_check(rt)},
               .entry_size = entry_size,
               .entry_alignment = sizeof(word)};
  auto done = std::make_unique<finished>();
  const fault_log faults{.codes = done->make_fault_log(rt, 1, stream_of(on))};
  body.bind(job.seeds, faults, words, [&](std::span<word> own) {
    job.spill = new (own.last(words_of<spill_area>).data()) spill_area;
    const work_outcome ended = run_until_empty(*runtime_access::state(rt), job);
    done->stats = ended.stats;
    done->generations = ended.generations;
    done->first_failure = static_cast<u32>(ended.first_failure);
  });
  return done;
}

/// Collective: if any process has a problem, this throws in all.
void share_problem(const runtime& rt, const std::optional<std::string>& problem) {
  core& state = *runtime_access::state(rt);
  if (state.ranks() == nullptr) return;
  const core::turn turn(state, std::nullopt);
  together(state.ranks()->link(), [&] {
    if (problem) throw error(*problem);
  });
}

nb::dict figures_of(const statistics& stats) {
  nb::dict all;
  all["commits"] = stats.commits;
  all["cancels"] = stats.cancels;
  all["failures"] = stats.failures;
  all["aborts"] = stats.aborts;
  all["seconds"] = stats.seconds;
  all["most_conflicts"] = static_cast<word>(stats.most_conflicts);
  all["steps"] = stats.steps;
  all["messages"] = stats.messages;
  all["bytes"] = stats.bytes;
  all["refresh_bytes"] = stats.refresh_bytes;
  all["refresh_waits"] = stats.refresh_waits;
  const auto& [locking, planned, distributed] = stats.engines;
  all["engines"] = nb::make_tuple(locking, planned, distributed);
  const auto& [local, forward, slow, replica] = stats.lanes;
  all["lanes"] = nb::make_tuple(local, forward, slow, replica);
  nb::list reasons;
  for (u32 reason = 0; reason < abort_reasons; ++reason)
    reasons.append(stats.aborts_for(static_cast<abort_reason>(reason)));
  all["aborts_for"] = reasons;
  return all;
}

void define_runtime(nb::module_& module) {
  nb::class_<runtime>(module, "Runtime")
      .def(
          "__init__",
          [](runtime* self, bool on_gpu, int ranks, int max_versions, int max_replicas, word join,
             int communicator, double timeout, u32 epoch) {
            processes among;
            if (join != 0)
              pointer<void(processes&, int, double)>(join)(among, communicator, timeout);
            among.epoch = epoch;
            new (self) runtime(among, {.device = on_gpu ? device::gpu : device::cpu,
                                       .ranks = ranks,
                                       .max_versions = max_versions,
                                       .max_replicas = max_replicas});
          },
          without_gil())
      .def_prop_ro("device_name", &runtime::device_name)
      .def_prop_ro("rank", &runtime::rank)
      .def_prop_ro("ranks", &runtime::ranks)
      .def("share_problem", &share_problem, nb::arg().none(), without_gil())
      .def("refresh", &runtime::refresh, without_gil())
      .def("run", &run, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def("run_tasks", &run_tasks, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def(
          "upload",
          [](const runtime& rt, word from, size_t bytes) {
            const std::shared_ptr<backend>& device = backend_of(rt);
            stream queue = device->enter(device->side_stream());
            buffer copy(device, bytes, 1, queue);
            if (bytes != 0) device->copy(copy.data(), pointer(from), bytes, queue);
            return block{{std::move(copy), bytes}};
          },
          without_gil());

  nb::class_<finished>(module, "Finished")
      .def_ro("results", &finished::results)
      .def_ro("generations", &finished::generations)
      .def_ro("first_failure", &finished::first_failure)
      .def_prop_ro("status", [](const finished& done) { return block{done.status}; })
      .def_prop_ro("failures", [](const finished& done) { return done.stats.failures; })
      .def_prop_ro("order",
                   [](const finished& done) {
                     return nb::bytes(done.order.data(), done.order.size() * sizeof(size_t));
                   })
      .def_prop_ro("stats", [](const finished& done) { return figures_of(done.stats); })
      .def("fault", &finished::fault, without_gil());
}

void define_memory(nb::module_& module) {
  nb::class_<block>(module, "Block")
      .def_prop_ro(
          "address",
          [](const block& data) { return reinterpret_cast<word>(data.bytes.device_data()); })
      .def(
          "host_address",
          [](const block& data) { return reinterpret_cast<word>(data.bytes.data()); },
          without_gil())
      .def("lend", &lend);
  module.def("borrow", &borrow);
  module.def(
      "download",
      [](word to, word from, size_t bytes, word on) {
        gpu::copy(pointer(to), pointer(from), bytes, pointer<CUstream_st>(on));
      },
      without_gil());

  nb::class_<storage>(module, "Storage")
      .def(
          "__init__",
          [](storage* self, const runtime& rt, size_t count, size_t size, word values,
             maybe_stream on) {
            new (self) storage(runtime_access::state(rt), count, size, pointer(values), false,
                               stream_of(on));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), without_gil())
      .def("ref",
           [](const storage& cells) {
             const location first = cells.first();
             return bytes_of(std::array<word, 2>{reinterpret_cast<word>(first.at), first.token});
           })
      .def("id", [](const storage& cells) { return static_cast<word>(cells.id()); })
      .def("home", &storage::home)
      .def(
          "resized",
          [](const storage& cells, size_t count, word fill) {
            return cells.resized(count, pointer(fill), std::nullopt);
          },
          without_gil())
      .def(
          "copy_in",
          [](storage& cells, size_t first, size_t count, word values, maybe_stream on) {
            cells.copy_in(first, count, pointer(values), stream_of(on));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), without_gil())
      .def(
          "copy_out",
          [](const storage& cells, size_t first, size_t count, word values) {
            cells.copy_out(first, count, pointer(values), std::nullopt);
          },
          without_gil())
      .def(
          "copy",
          [](const storage& cells, const runtime& rt, size_t size) {
            const std::shared_ptr<backend>& device = backend_of(rt);
            stream queue = device->enter(std::nullopt);
            buffer values(device, cells.size(), size, queue);
            cells.copy_out(0, cells.size(), values.data(), queue);
            return block{{std::move(values), cells.size() * size}};
          },
          without_gil());
}

void define_maps(nb::module_& module, const map_kinds& kinds) {
  nb::class_<any_map>(module, "Map")
      .def("ref", [](const any_map& map) { return bytes_of(map.ref()); })
      .def("id", [](const any_map& map) { return static_cast<word>(map.id()); })
      .def("size", &any_map::size, without_gil())
      .def("reserve", &any_map::reserve, without_gil())
      .def("entries", [](const any_map& map) {
        std::vector<word> all;
        {
          const nb::gil_scoped_release no_gil;
          all = map.entries();
        }
        return bytes_of(all);
      });
  module.def(
      "make_map",
      [&kinds](const runtime& rt, const std::string& kind, word entries, size_t count) {
        return kinds.at(kind).make(rt, pointer(entries), count);
      },
      without_gil());
}

void define_bodies(nb::module_& module, const map_kinds& kinds) {
  const nb::class_<compiled_body> body(module, "Body");
  module.def("cpu_body", [](u32 input_words, u32 result_size, bool updating, word code) {
    return make_cpu_body({input_words, result_size, updating}, pointer<body_function>(code));
  });
  module.def("gpu_body", [](u32 input_words, u32 result_size, bool updating, nb::callable link) {
    return make_gpu_body({input_words, result_size, updating},
                         [link = std::move(link)](const char* engine) {
                           const nb::gil_scoped_acquire gil;
                           const auto cubin = nb::cast<nb::bytes>(link(engine));
                           return std::string(cubin.c_str(), cubin.size());
                         });
  });
  module.def("cpu_verbs", [&kinds] {
    verb_table all = array_verbs();
    for (const auto& [name, kind] : kinds) all.insert(kind.verbs.begin(), kind.verbs.end());
    return all;
  });
  module.attr("most_travelling_words") = most_travelling_words;
  module.attr("map_ref_words") = map_ref_words;
  module.attr("rank_shift") = rank_shift;
  module.attr("max_objects_per_transaction") = max_objects_per_transaction;
}

void define(nb::module_& module) {
  // Objects in reference cycles may outlive the interpreter.
  nb::set_leak_warnings(false);
  const nb::exception<error> errors(module, "Error", PyExc_RuntimeError);
  static const map_kinds kinds = all_map_kinds();
  define_runtime(module);
  define_memory(module);
  define_maps(module, kinds);
  define_checkpoints(module);
  define_bodies(module, kinds);
  module.attr("__version__") = TXLANE_VERSION;
  module.def("why_no_gpu", &gpu::why_absent, without_gil());
  module.def("current_gpu", &current_gpu);
  module.def("gpu_architecture", &gpu_architecture);
}

}  // namespace
}  // namespace txlane::detail::python

NB_MODULE(_native, module) { txlane::detail::python::define(module); }
