// The part of a source file that `top --source` and the page show of a function.
#pragma once

#include <functional>
#include <set>
#include <span>

#include "base/function.h"

namespace jitinject::profile {

struct SourceFile {
  std::vector<std::string_view> lines;  // empty if it was not found
  std::string found_at;                 // if that is not the path that was asked for
  bool may_have_changed = false;        // It was written after the recording.
};
using ReadSource = std::function<const SourceFile&(const std::string& path)>;

struct ExcerptLine {
  u32 number = 0;
  std::string text;  // printable, and cut if it is very long
};

// From the function's head to its end. Of a long one, only what is near the `sampled` lines.
std::vector<ExcerptLine> excerpt_of(const Function& function, const std::string& path,
                                    const SourceFile& file, const std::set<u32>& sampled);

}  // namespace jitinject::profile
