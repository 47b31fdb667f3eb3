#pragma once

#include <span>

#include "io/file.h"
#include "profile/profile.h"

namespace jitinject::exporters {

void write_pprof(const profile::Profile& profile, const io::File& file);
void write_folded(const profile::Profile& profile, const io::File& file);
void write_flame_graph(const profile::Profile& profile, const io::File& file);
void write_sysprof(const profile::Profile& profile, const io::File& file);
std::string sysprof_caveat(const profile::Profile& profile);

struct Format {
  std::string_view name;
  std::array<std::string_view, 2> extensions;
  void (*write)(const profile::Profile&, const io::File&);
  bool is_binary = false;
  bool has_timeline = false;  // and so has samples, where the others have weights
  std::string_view viewer;    // a command that takes the file
  // What of a profile does not fit the format, or an empty text.
  std::string (*caveat)(const profile::Profile&) = nullptr;
};

inline constexpr std::array kFormats{
    Format{"pprof", {".pb.gz", ".pprof"}, write_pprof, true, false, "go tool pprof -top"},
    Format{"folded", {".folded"}, write_folded},
    Format{"html", {".html", ".htm"}, write_flame_graph, false, false, "xdg-open"},
    Format{"syscap", {".syscap"}, write_sysprof, true, true, "sysprof", sysprof_caveat},
};

}  // namespace jitinject::exporters
