#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/untrusted.h"

namespace jitinject::debuginfo {

struct Options {
  std::vector<std::filesystem::path> folders;  // that the user named
  bool uses_source_maps = true;
};

// Decompressed, in UTF-8, and without a byte order mark. Throws Error.
std::string read_text(const io::File& file);
// Whether that would give just the bytes of the file.
bool is_plain_text(const io::File& file);

// Finds scripts, source maps and sources by the paths that they had when the program ran. Any
// thread may use it.
class FileFinder {
 public:
  // Throws Error if a folder of `options` is none.
  FileFinder(const Options& options, std::span<const std::filesystem::path> input_folders,
             const io::Trust& trust);

  bool uses_source_maps() const { return uses_source_maps_; }

  // The files that may be this one, the likeliest first: under the user's folders, at that path,
  // and under the input's folders. Each may have one of the `endings` added.
  std::vector<std::filesystem::path> find(const std::filesystem::path& recorded,
                                          std::span<const std::string_view> endings = {}) const;
  // The same, for a name in any letter case. It lists folders, and so is a last resort.
  std::vector<std::filesystem::path> find_in_any_case(const std::filesystem::path& recorded) const;
  // For a TypeScript module, the JavaScript that deno may have made of it.
  std::vector<std::filesystem::path> find_transpiled(const std::filesystem::path& recorded) const;

  // These two throw Error.
  io::File open(const std::filesystem::path& path) const;
  std::string read(const std::filesystem::path& path) const { return read_text(open(path)); }

 private:
  std::vector<std::filesystem::path> folders_for(const std::filesystem::path& recorded) const;

  bool uses_source_maps_;
  io::Trust trust_;
  std::vector<std::filesystem::path> named_folders_;
  std::vector<std::filesystem::path> input_folders_;
};

}  // namespace jitinject::debuginfo
