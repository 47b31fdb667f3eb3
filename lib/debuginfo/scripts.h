#pragma once

#include "debuginfo/mapped_script.h"

namespace jitinject::debuginfo {

// Finds the scripts that V8 ran, and their source maps. Of several files that could be one, it
// takes the first that fits the functions. Any thread may use it.
class Scripts {
 public:
  explicit Scripts(FileFinder finder) : files_(std::move(finder)) {}

  const MapFiles& files() const { return files_; }

  // Null if the script has no map, or none that fits.
  const MappedScript* find_map(const std::string& path, ScriptFunctions functions);
  // Null if no file fits.
  std::shared_ptr<const SourceText> find_text(const std::string& path,
                                              ScriptFunctions functions) const;

 private:
  class Search;

  MapFiles files_;
  std::mutex mutex_;  // One map is read at a time, which bounds the peak of memory.
  // The workers of a cluster each have a dump, and share these.
  std::multimap<std::string, std::unique_ptr<MappedScript>> found_;
};

}  // namespace jitinject::debuginfo
