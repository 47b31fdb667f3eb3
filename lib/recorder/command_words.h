// What can be told about a command from its words alone.
#pragma once

#include <map>

#include "io/file.h"
#include "recorder/child_process.h"

namespace jitinject::recorder {

// What may get run: the words of the command, also within `sh -c`, and of a script's #! line.
Words mentioned_words(const Words& command);

// The files that the program may well read or write, each with what it is to the program: those
// that the command names, and those that it inherits open.
std::map<io::FileId, std::string> files_of(const Words& command);

}  // namespace jitinject::recorder
