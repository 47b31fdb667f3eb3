#pragma once

#include <vector>

#include "base/range.h"
#include "base/source_line.h"
#include "jitdump/records.h"

namespace jitinject::jitdump {

// Fills the empty `rows` from a DEBUG_INFO record. `code` is where its entries put the function.
void read_line_table(const Record& record, std::string_view function_name, Range code,
                     std::vector<SourceLine>& rows);

}  // namespace jitinject::jitdump
