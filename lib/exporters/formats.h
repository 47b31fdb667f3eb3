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
  std::string_view viewer{};  // a command that takes the file
  bool is_binary = false;
  bool has_timeline = false;
  bool is_list_of_samples = false;  // It needs their times, and has no room for weights.
  bool marks_cut_stacks = false;
  bool takes_kind_marks = false;
  // What of a profile does not fit the format, or an empty text.
  std::string (*caveat)(const profile::Profile&) = nullptr;
};

inline constexpr std::array kFormats{
    Format{.name = "pprof",
           .extensions = {".pb.gz", ".pprof"},
           .write = write_pprof,
           .viewer = "go tool pprof -top",
           .is_binary = true},
    Format{.name = "folded",
           .extensions = {".folded"},
           .write = write_folded,
           .takes_kind_marks = true},
    Format{.name = "html",
           .extensions = {".html", ".htm"},
           .write = write_flame_graph,
           .viewer = "xdg-open",
           .has_timeline = true,
           .marks_cut_stacks = true},
    Format{.name = "syscap",
           .extensions = {".syscap"},
           .write = write_sysprof,
           .viewer = "sysprof",
           .is_binary = true,
           .has_timeline = true,
           .is_list_of_samples = true,
           .caveat = sysprof_caveat},
};

}  // namespace jitinject::exporters
