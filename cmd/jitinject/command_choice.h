// What the first argument means: a command, a mistyped one, or a recording to inject.
#pragma once

#include "command.h"

namespace jitinject::cli {

// Null if it names none.
const Subcommand* subcommand_named(const std::string& word);

// Throws UsageError if the word is no file, and close to a command's name.
void refuse_mistyped_command(const std::string& word);

}  // namespace jitinject::cli
