// `top --source`: the text of functions, with each line's cost beside it.
#pragma once

#include "analysis/hot_spots.h"
#include "profile/excerpt.h"
#include "profile/pattern.h"

namespace jitinject::analysis {

// The lines that a function has in one file.
struct Listing {
  struct Line {
    u32 number = 0;
    std::optional<std::string> text;  // nothing if the file was not found, or has no such line
    u64 cost = 0;
  };

  std::string file;
  std::string found_at;  // These two are as in profile::SourceFile.
  bool may_have_changed = false;
  std::vector<Line> lines;
};

// The result of `top --source`. It refers to its profile.
struct Listings {
  struct Entry {
    profile::FunctionId function{};
    u64 cost = 0;
    std::vector<Listing> files;
  };

  const profile::Profile& profile;
  std::vector<Entry> entries;  // in the order of `top`
};

// Lists at most `limit` of the functions that have a cost and a line, and whose name or file has a
// match if there is a pattern.
Listings list_sources(const Top& top, const std::optional<profile::Pattern>& pattern, size_t limit,
                      const profile::ReadSource& read);

std::string as_text(const Listings& listings);
std::string as_markdown(const Listings& listings);

}  // namespace jitinject::analysis
