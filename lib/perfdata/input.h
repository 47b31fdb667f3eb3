// Opens a recording in any of its forms, and presents it in one: a header, and plain records.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/passes.h"
#include "base/range.h"
#include "io/file.h"
#include "perfdata/header.h"

namespace jitinject::perfdata {

// A stretch of a file that holds uncompressed records back to back.
struct Segment {
  std::shared_ptr<const io::File> file;
  Range range;
};

// What was wrong with a recording that we could still read.
struct Damage {
  bool recorder_killed = false;
  bool cut_short = false;
  std::vector<u32> dropped_features;
};

struct Input {
  std::string name;
  std::filesystem::path folder;  // where its files would be if they had been moved along with it
  uid_t owner = 0;
  Header header;
  std::vector<Segment> segments;
  Damage damage;
  std::vector<std::filesystem::path> kcore_folders;
};

// `path` is a file, a folder made by --threads or --kcore, or "-" for standard input.
Input open_input(const std::string& path, Passes& passes);
// `file` has what `path` had.
Input open_input(const std::string& path, io::File file, Passes& passes);

// Fills in the header, segments and damage of `input` from a file in file or pipe format.
void read_header(const std::shared_ptr<const io::File>& file, Input& input);

bool is_recording_folder(const std::filesystem::path& path);

// Whether a file that begins with `start` is meant to be a recording.
bool has_magic(Bytes start);

}  // namespace jitinject::perfdata
