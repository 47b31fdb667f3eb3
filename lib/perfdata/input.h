// Opens a recording in any of its forms, and presents it in one: a header, and plain records.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/passes.h"
#include "base/range.h"
#include "io/decompressor.h"
#include "io/input_file.h"
#include "io/stream.h"
#include "perfdata/header.h"

namespace jitinject::perfdata {

// A stretch of a file that holds uncompressed records back to back.
struct Segment {
  std::shared_ptr<io::InputFile> file;
  Range range;
  bool may_end_in_junk = false;    // Its recorder was killed.
  bool is_of_later_piece = false;  // see pieces.h
};

// What was wrong with a recording that we could still read.
struct Damage {
  std::string file;
  bool recorder_killed = false;
  bool cut_short = false;
  std::vector<u32> dropped_features;

  bool any() const { return recorder_killed || cut_short || !dropped_features.empty(); }
};

// The last segment's file has only its front. From `offset` on, its bytes are still in `stream`.
struct Unread {
  std::shared_ptr<io::Stream> stream;  // null if all has been read
  u64 offset = 0;
};

struct Input {
  std::string name;
  // Where its files would be if they had been moved along with it. Each piece may have its own.
  std::vector<std::filesystem::path> folders;
  uid_t owner = 0;
  io::FileTime finished;  // when it was last written to
  Header header;
  std::vector<Segment> segments;
  Unread unread;
  bool holds_walks = false;  // in place of its user stacks: see session/stack_forms.h
  bool is_joined = false;    // from several pieces
  Damage damage;
  std::vector<std::filesystem::path> kcore_folders;
};

// Whether the caller will take a recording's records from read_in_order(). It is asked only about
// one that has user stacks, since those make a spool large.
using TakesInOrder = std::function<bool(const Header&)>;

// Reads the header. `path` is a file, a folder made by --threads or --kcore, or "-" for standard
// input. A pipe or compressed file is spooled, unless the caller takes it in order.
Input begin_opening(const std::string& path, Passes& passes, const TakesInOrder& in_order = {});
// Decompresses the records, if need be. `stream` is as the piece before this one left it.
using ZstdStream = std::unique_ptr<io::Decompressor>;
void finish_opening(Input& input, ZstdStream& stream, Passes& passes);
// Both, for a `file` that has what `path` had.
Input open_input(const std::string& path, io::File file, Passes& passes);

// Fills in the header, segments and damage of `input` from a file in file or pipe format.
void read_header(const std::shared_ptr<io::InputFile>& file, Input& input);

// For a header that has been read.
void drop_damaged_features(Input& input);

bool is_recording_folder(const std::filesystem::path& path);

// Whether a file that begins with `start` is meant to be a recording.
bool has_magic(Bytes start);

}  // namespace jitinject::perfdata
