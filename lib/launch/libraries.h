// The libraries that other processes load. The program holds them, so that it needs no other file.
#pragma once

#include <filesystem>

#include "io/file.h"

namespace jitinject::launch {

extern const Bytes kPreloadLibrary;
// Empty if the program was built without a JDK.
extern const Bytes kAgentLibrary;

// Any user who can reach the file may read it.
void create_readable(const std::filesystem::path& path, Bytes contents);

// An agent that is loaded from this folder writes for as long as the result is open.
io::File put_agent_in(const std::filesystem::path& folder);

}  // namespace jitinject::launch
