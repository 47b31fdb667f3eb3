// Finds the programs and libraries that a recording names, and their debug files.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "elf/reader.h"
#include "io/untrusted.h"

namespace jitinject::dso {

struct SearchOptions {
  std::optional<std::filesystem::path> symfs;
  std::optional<std::filesystem::path> cache;  // perf's build-id cache
};

// Where one recording's files may be.
struct SearchPaths {
  SearchOptions options;
  std::filesystem::path beside_input;
  io::Trust trust;
  bool ran_this_kernel = false;               // by the name of its release
  std::optional<io::FileTime> finished_here;  // if it was recorded on this host
};

// What a recording knows of a file.
struct DsoId {
  std::string path;
  Buffer build_id;  // may be empty
  u16 machine = EM_NONE;
  Range mapped;   // offsets
  u64 inode = 0;  // 0 if not known, as is the generation
  u32 generation = 0;
  bool is_ambiguous = false;  // The recording has several build ids for this path.
};

struct Found {
  std::optional<elf::Reader> elf;
  std::filesystem::path path;
  io::FileVersion version;
  bool saw_other_build = false;
  bool is_unverified =
      false;  // It is not the file that was mapped, and no build id vouches for it.
  u32 generation = 0;
};

Found find_binary(const DsoId& wanted, const SearchPaths& places);
Found find_debug_file(const DsoId& wanted, const elf::Reader& binary,
                      const std::filesystem::path& binary_path, const SearchPaths& places);

// The file into which dwz has moved what several files' debug information has in common. `link` is
// the path and build id that `owner`, a file of the DSO, gives for it.
Found find_dwz_file(const DsoId& wanted, const Found& owner, const DsoId& link,
                    const SearchPaths& places);

// A mapped file that is written to shows its new bytes, or zeros, where the old ones were read.
// Throws FileChanged if that may have happened.
void require_unchanged(const Found& found);

// The folders in which the build-id caches would keep the files with this id.
std::vector<std::filesystem::path> cache_entries(Bytes build_id, const SearchPaths& places);

// perf keeps 20 bytes of an id, and older releases pad a shorter one with zeros.
bool is_same_build(Bytes recorded, Bytes actual);

}  // namespace jitinject::dso
