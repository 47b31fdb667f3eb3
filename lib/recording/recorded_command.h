#pragma once

#include "perfdata/header.h"

namespace jitinject::recording {

// `jitinject record` has perf start "jitinject --internal-launcher NUMBERS COMMAND...".
constexpr std::string_view kLauncherWord = "--internal-launcher";

// What follows perf's `--`, without our launcher. If there is no `--`, all of perf's command line.
std::vector<std::string> recorded_command(const perfdata::Header& header);

}  // namespace jitinject::recording
