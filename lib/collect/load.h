// Makes a profile of recordings and of pprof exports.
#pragma once

#include "collect/options.h"
#include "profile/profile.h"
#include "session/sample_walker.h"

namespace jitinject::collect {

using Inputs = std::vector<std::string>;

// One profile of all inputs. Throws if no sample is left.
profile::Profile load(const Inputs& inputs, const Options& options, Passes& passes);

// For a recording that is open already. The profile may have no samples. If its user stacks have
// been replaced by call chains, `walks` says how that went.
profile::Profile load(session::Session& session, const Options& options,
                      const std::optional<unwind::Statistics>& walks, Passes& passes);

}  // namespace jitinject::collect
