#include "harness/doctor/checks.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge::doctor {
namespace {

struct Source {
  const char* file;
  const char* quiet;
  const char* noisy;
  const char* words;
};

constexpr std::array<Source, 7> kSources{{
    {"sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "performance\n", "powersave\n",
     "\"powersave\""},
    {"sys/devices/system/cpu/intel_pstate/no_turbo", "1\n", "0\n", "boosts"},
    {"sys/devices/system/cpu/cpufreq/boost", "0\n", "1\n", "boosts"},
    {"proc/loadavg", "0.30 9.00 9.00 1/99 7\n", "3.50 0.00 0.00 1/99 7\n", "is 3.5, on 8 cores"},
    {"proc/stat", "cpu  50 0 9 940 0 0 0 1 500 0\n", "cpu  50 0 10 870 0 0 0 70 0 0\n", "given 7%"},
    {"sys/fs/cgroup/cpu.max", "max 100000\n", "250000 100000\n", "2.5 of the 8 cores"},
    {"proc/meminfo", "MemTotal: 8388608 kB\nSwapTotal: 2097152 kB\nSwapFree: 2097000 kB\n",
     "MemTotal: 8388608 kB\nSwapTotal: 2097152 kB\nSwapFree: 1048576 kB\n", "1.00 GiB is swapped"},
}};

class Noise : public InFolder {
 protected:
  Observation only_finding() {
    Findings findings;
    check_noise(path(""), 8, findings);
    EXPECT_EQ(findings.all().size(), 1);
    return findings.all().at(0);
  }
};

TEST_F(Noise, EachSourceIsFoundAloneAndHasAFix) {
  EXPECT_EQ(only_finding().level, Level::kFine);
  for (const Source& source : kSources) write(source.file, source.quiet);
  EXPECT_EQ(only_finding().level, Level::kFine);
  for (const Source& source : kSources) {
    write(source.file, source.noisy);
    EXPECT_THAT(only_finding().text, HasSubstr(source.words));
    EXPECT_TRUE(only_finding().fix);
    write(source.file, source.quiet);
  }
}

}  // namespace
}  // namespace torchgauge::doctor
