// What `top` and `diff` show. docs/formats.md describes the JSON.
#pragma once

#include "analysis/comparison.h"
#include "analysis/listing.h"
#include "analysis/table.h"

namespace jitinject::analysis {

// Each shows at most `limit` rows, and all regressions.
Table as_table(const Top& top, size_t limit);
Table as_table(const Comparison& comparison, size_t limit);
std::string as_json(const Top& top, size_t limit);
std::string as_json(const Comparison& comparison, size_t limit);
std::string as_json(const Listings& listings);

// What a reader must know before trusting the verdict.
std::vector<Sentence> doubts_about(const Comparison& comparison);
// One for each regression, with that of the total last.
std::vector<Sentence> blame(const Comparison& comparison);

}  // namespace jitinject::analysis
