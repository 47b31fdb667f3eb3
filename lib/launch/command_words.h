// What can be told about a command from its words alone.
#pragma once

#include <map>

#include "io/file.h"
#include "launch/child_process.h"

namespace jitinject::launch {

// What may get run: the words of the command, also within `sh -c`, and of a script's #! line.
Arguments mentioned_words(const Arguments& command);

// The files that the program may well read or write, each with what it is to the program: those
// that the command names, and those that it inherits open.
std::map<io::FileId, std::string> files_of(const Arguments& command);

}  // namespace jitinject::launch
