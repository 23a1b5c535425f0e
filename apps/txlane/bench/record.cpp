#include "bench/record.hpp"

#include <array>
#include <cmath>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "io/csv.hpp"

namespace txlane::app {
namespace {

using json = nlohmann::ordered_json;

constexpr std::array csv_fields{"workload", "engine", "device",       "ranks",    "max_versions",
                                "objects",  "ops",    "read_percent", "zipf",     "ops_per_second",
                                "commits",  "aborts", "lanes",        "attempts", "verified"};

/// Whole numbers are written without a fraction.
json number(double value) {
  return value == std::floor(value) ? json(static_cast<std::int64_t>(value)) : json(value);
}

json to_json(const bench_record& record) {
  const bench_point& point = record.point;
  const measurement& measured = record.measured;
  json fields{{"format_version", bench_format_version},
              {"workload", record.workload},
              {"engine", measured.engine},
              {"device", measured.device == device::gpu ? "gpu" : "cpu"},
              {"ranks", point.runtime.ranks},
              {"max_versions", point.runtime.max_versions},
              {"objects", point.objects},
              {"ops", point.ops},
              {"read_percent", number(point.read_percent)},
              {"zipf", number(point.zipf)},
              {"link_gbps", 0},
              {"ops_per_second",
               std::llround(static_cast<double>(measured.operations.value_or(measured.commits)) /
                            measured.seconds)},
              {"seconds", measured.seconds},
              {"commits", measured.commits},
              {"aborts", measured.aborts},
              // One rank has nobody to send to.
              {"messages", 0},
              {"bytes", 0},
              {"refresh_bytes", 0},
              {"verified", measured.fault.empty()}};
  for (const auto& [name, value] : measured.details) fields[name] = number(value);
  fields["seed"] = point.seed;
  fields["hardware"] = measured.hardware;
  fields["command"] = record.command;
  return fields;
}

}  // namespace

std::string to_json_line(const bench_record& record) {
  return to_json(record).dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

std::string csv_header() { return fmt::format("{}\n", fmt::join(csv_fields, ",")); }

std::string to_csv_row(const bench_record& record) {
  const json fields = to_json(record);
  std::vector<std::string> cells;
  for (const char* name : csv_fields) {
    const json value = fields.value(name, json(""));
    cells.push_back(value.is_string() ? csv_text(value.get<std::string>()) : value.dump());
  }
  return fmt::format("{}\n", fmt::join(cells, ","));
}

}  // namespace txlane::app
