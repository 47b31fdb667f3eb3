// Choosing one of lib/exporters, for `export` and `record`.
#pragma once

#include "exporters/formats.h"
#include "stacks/options.h"

namespace jitinject::cli {

// Throws UsageError if there is none.
const exporters::Format& format_named(const std::string& name);
// Null if there is none.
const exporters::Format* format_by_extension(const std::string& path);

// Asks for what the format needs. Throws UsageError for what it cannot show.
void prepare_for(const exporters::Format& format, stacks::Options& options);

}  // namespace jitinject::cli
