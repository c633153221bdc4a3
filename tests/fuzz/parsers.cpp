#include "tests/fuzz/parsers.hpp"

#include <fstream>

#include "harness/accuracy/expected_file.hpp"
#include "harness/cli/run_formats.hpp"
#include "harness/io/safetensors.hpp"
#include "harness/measure/reply_checks.hpp"
#include "harness/process/worker_line.hpp"
#include "harness/protocol/tools.hpp"
#include "harness/pytorch_compat/importer.hpp"
#include "harness/results/run_documents.hpp"
#include "harness/results/run_json.hpp"
#include "harness/suite/suite.hpp"

namespace torchgauge::fuzz {
namespace {

/// Whether `read` takes a file of these bytes. A refusal must name the file, or its folder.
bool reads_file(std::string_view name, std::string_view bytes,
                const std::function<void(const fs::path&)>& read) {
  static const TemporaryFolder folder(fs::temp_directory_path());
  const fs::path path = folder.path() / name;
  fs::remove(path);
  std::ofstream(path, std::ios::binary) << bytes;
  try {
    read(path);
    return true;
  } catch (const InputError& error) {
    const std::string message = error.what();
    require(message.find(folder.path()) != std::string::npos, "names no file: " + message);
    return false;
  }
}

/// What was imported must print in every format, and its own document must give it back.
void import_and_print(const fs::path& path) {
  Importer importer({}, [](const Run& run) {
    for (const std::string_view format : run_format_names()) {
      try {
        find_run_format(format).write(run);
      } catch (const InputError& error) {
        require(format.starts_with("pytorch"), error.what());  // These hold only some runs.
      }
    }
    const Json document = Json::parse(dump_run(run));
    const Json again = Json::parse(dump_run(read_run_document({"its own document", document})));
    require(document == again,
            "changed on its way back: " + dump_json(Json::diff(document, again)));
  });
  importer.read(path);
  importer.finish();
}

template <typename... Requests>
bool is_a_reply(const Json& result) {
  const auto reads = [&]<typename Request>(const Request*) {
    try {
      const auto reply = read_reply<Request>(result);
      if constexpr (std::is_same_v<Request, protocol::TakeSample>) {
        LaunchPlan plan;
        plan.load.phases = {"ttft_ms"};
        plan.backend.spec.series.backend = kEager;
        check_times(reply, plan.load, Seconds(1));
        check_counters(reply.evidence, 1, plan);
      }
      return true;
    } catch (const Error&) {
      return false;
    } catch (const CaseFailure&) {
      return false;
    }
  };
  return (static_cast<int>(reads(static_cast<const Requests*>(nullptr))) + ...) > 0;
}

}  // namespace

bool csv(std::string_view input) {
  const bool expected = reads_file("expected.csv", input, [](const fs::path& path) {
    const CsvTable table = parse_csv(read_text(path, 1 << 20), path.string(), "name");
    const std::string written = format_csv(table);
    require(format_csv(parse_csv(written, "its own text", "name")) == written,
            "changed once saved");
    const ExpectedFile read(path);
  });
  return reads_file("inductor.csv", input, import_and_print) || expected;
}

bool run_json(std::string_view input) { return reads_file("run.json", input, import_and_print); }

bool safetensors(std::string_view input) {
  // A bare header is given its length and some data, which chance would not get right.
  const std::uint64_t length = input.size();
  std::string file(input);
  if (input.starts_with('{'))
    file.insert(0, reinterpret_cast<const char*>(&length), sizeof length).append(24, 'x');
  return reads_file("model.safetensors", file, [&](const fs::path& path) {
    const Safetensors opened = Safetensors::open(path);
    const std::span<const std::byte> mapped = opened.mapping()->bytes();
    std::size_t size = sizeof length + *reinterpret_cast<const std::uint64_t*>(mapped.data());
    for (const auto& [name, tensor] : opened.tensors()) {
      require(tensor.bytes.begin().base() >= mapped.data() &&
                  tensor.bytes.end().base() <= mapped.end().base(),
              "a tensor is outside the file");
      size += tensor.bytes.size();
    }
    require(size == file.size(), "the tensors do not tile the data");
  });
}

bool suite(std::string_view input) {
  return reads_file("suite.yaml", input, [](const fs::path& path) {
    for (const Case& spec : expand(read_suite(path), {}, [] { return Device::kCuda; })) {
      label(spec.series);
      flags_of(spec);
    }
  });
}

bool worker_messages(std::string_view input) {
  using namespace protocol;  // NOLINT(google-build-using-namespace)
  const std::optional<WorkerLine> line = parse_worker_line(input);
  if (!line || !line->result) return line.has_value();
  return is_a_reply<Hello, ReadConfig, TryKeys, Inspect, Describe, Load, TakeSample, Capture,
                    MeasureMemory, MeasureLimits, Score, Fetch, Encode, Decode, Compile, CountWork,
                    Split, Locate>(*line->result);
}

}  // namespace torchgauge::fuzz
