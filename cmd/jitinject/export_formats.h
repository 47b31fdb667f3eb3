// The formats of `export` and `record`, and what each needs.
#pragma once

#include "collect/options.h"

namespace jitinject::cli {

struct Format {
  enum Kind : u8 { kPprof, kFolded, kPage, kSysprof };

  Kind kind;
  std::string_view name;
  std::array<std::string_view, 2> extensions;
  std::string_view viewer;  // a command that takes the file

  bool is_binary() const { return kind == kPprof || kind == kSysprof; }
};

// Throws UsageError if there is none.
const Format& format_named(const std::string& name);
// Null if there is none.
const Format* format_by_extension(const std::string& path);

// Asks for what the format needs. Throws UsageError for what it cannot show.
void prepare_for(const Format& format, collect::Options& options);

}  // namespace jitinject::cli
