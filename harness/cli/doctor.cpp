#include "harness/cli/common.hpp"
#include "harness/doctor/checks.hpp"
#include "harness/environment/machine.hpp"
#include "harness/process/interrupt.hpp"

namespace torchgauge::cli {
namespace {

struct Flags {
  std::string device = "auto";
  std::string format = "table";
};

int examine(const Flags& flags) {
  const bool json = find_name("--format", flags.format, {"table", "json"}) == 1;
  const std::optional<DeviceChoice> wanted = parse_device(flags.device);
  catch_interrupts();
  doctor::Findings findings;
  doctor::check_setup(wanted, findings);
  doctor::check_caches(findings);
  doctor::check_noise("/", describe_machine().cores, findings);
  const bool usable = findings.count(doctor::Level::kProblem) == 0;
  print(json ? dump_json({{"usable", usable}, {"findings", findings.all()}}, 2) + "\n"
             : findings.table());
  return usable ? kExitFine : kExitBadEnvironment;
}

}  // namespace

Action declare_doctor(CLI::App& app) {
  const auto flags = std::make_shared<Flags>();
  app.description("Check torch, the devices, compilers, caches and sources of noise");
  app.add_option("--device", flags->device, "Exit 3 unless this device is here, as in cuda:1");
  app.add_option("--format", flags->format, "table, json")->capture_default_str();
  return [flags](const Invocation& /*invocation*/) { return examine(*flags); };
}

}  // namespace torchgauge::cli
