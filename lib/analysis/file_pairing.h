#pragma once

#include <map>
#include <set>
#include <string_view>

namespace jitinject::analysis {

// Each file of a run, with the names of its functions.
using Files = std::map<std::string_view, std::set<std::string_view>>;

// For each of the `later` files that is one of the `earlier`, that one's path.
std::map<std::string_view, std::string_view> pair_files(const Files& earlier, const Files& later);

}  // namespace jitinject::analysis
