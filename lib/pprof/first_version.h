// Exports of version 1 do not store what kind of code a function is, or whether it has a name. Nor
// does a file that `pprof -proto` has rewritten. This is the one place that infers those from text.
#pragma once

#include "profile/records.h"

namespace jitinject::pprof {

// `code` has its symbol. `name` is what pprof shows, and `origin` the text of field 1001. Returns
// whether that is the code's first file.
bool infer_facts(profile::Code& code, const profile::Module& module, u64 address,
                 std::string_view name, std::string_view origin);

}  // namespace jitinject::pprof
