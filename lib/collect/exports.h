// Reads a pprof export as the options ask. It can only be narrowed: what it lacks is gone.
#pragma once

#include "collect/options.h"
#include "pprof/reader.h"

namespace jitinject::collect {

// That of an export's format, or 0 for a recording. It reads only a copy of the first bytes, so a
// pipe keeps them.
u64 export_version_of(const std::string& input);

struct Export {
  std::string name;
  pprof::Stored stored;
  profile::Selection selection;  // what is left to apply to it
};

// Throws for options that only a recording allows.
Export read_export(const std::string& path, const Options& options);

// Gives the measure the formula and the unit of --weight, if that was given.
void weigh_as_asked(profile::Measure& measure, const Options& options);

}  // namespace jitinject::collect
