// What `top` and `diff` need to know of an export that pprof's format has no field for, as JSON.
#pragma once

#include "profile/profile.h"

namespace jitinject::pprof {

std::string description_as_json(const profile::Description& description);

// Fills in what the JSON has. The reports are named after `input`. Returns false if it is damaged.
bool read_description(std::string_view text, const std::string& input,
                      profile::Description& description);

}  // namespace jitinject::pprof
