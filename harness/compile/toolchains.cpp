#include "harness/compile/toolchains.hpp"

#include "harness/base/digest.hpp"
#include "harness/cache/fingerprint.hpp"
#include "harness/compile/compile_variables.hpp"
#include "harness/environment/machine.hpp"

namespace torchgauge {
namespace {

fs::path fingerprint_memos() { return cache_folder() / "fingerprints"; }

}  // namespace

const Json& Toolchains::of(const std::string& backend) {
  Json& known = known_[backend];
  if (!known.is_null()) return known;
  Json code;
  std::set<std::string> variables;
  for (const fs::path& folder : installation_.compiler_folders(backend)) {
    const std::string fingerprint = folder_fingerprint(folder, fingerprint_memos());
    code[folder.filename().string()] = fingerprint;
    variables.merge(
        variables_named_in(code_files(folder), fingerprint_memos() / (fingerprint + ".variables")));
  }

  // Any module can take part: a start-up hook may import it, or it may hide one of torch's needs.
  const protocol::Locate::Reply& python = installation_.python_code();
  NamedFiles others;
  std::vector<fs::path> loose;
  for (const auto& [module, places] : python.modules) {
    if (code.contains(module)) continue;
    for (const fs::path place : places) {
      for (const fs::path& file : code_files(place)) {
        others.emplace(module + file.native().substr(place.native().size()), file);
        if (std::ranges::count(python.loose_modules, module) > 0) loose.push_back(file);
      }
    }
  }
  const std::string rest =
      fingerprint_of(others, fingerprint_memos() / digest(dump_json({python.modules, backend})));
  variables.merge(variables_named_in(
      loose,
      fingerprint_memos() / (digest(dump_json({rest, python.loose_modules})) + ".variables")));
  for (const std::string& line : python.start_up_lines) variables.merge(variables_named_in(line));

  code["other_modules"] = rest;
  code["start_up"] = digest(dump_json(python.start_up_lines));
  known = {{"code", code},
           {"python", installation_.versions().at("python")},
           {"compiler", installation_.versions().at("compiler")},
           {"cpu", describe_machine().cpu},
           {"cpu_features", digest(cpu_features())},
           {"settings", compile_variables(variables)}};
  return known;
}

Json Toolchains::libtorch() const {
  const fs::path torch = installation_.python_code().folders.at("torch");
  Json parts;
  for (const char* part : {"lib", "include"}) {
    if (fs::is_directory(torch / part))
      parts[part] = folder_fingerprint(torch / part, fingerprint_memos());
  }
  return parts;
}

}  // namespace torchgauge
