#pragma once

#include "collect/load.h"
#include "debuginfo/scripts.h"
#include "profile/excerpt.h"

namespace jitinject::collect {

// Reads the source files that a profile names. No image or export holds their text, so it comes
// from the source maps, which have it as it was built, or else from the files.
class SourceFiles {
 public:
  SourceFiles(const profile::Profile& profile, const Inputs& inputs,
              const session::Options& options);

  const profile::SourceFile& read(const std::string& path);

 private:
  // What the profile knows of a script that had a map.
  struct Script {
    std::vector<debuginfo::ScriptFunction> functions;
    std::vector<u32> declared_lines;  // of each of those
    std::set<std::string_view> sources;
    std::optional<const debuginfo::MappedScript*> map;
  };

  const debuginfo::MappedScript* map_of(const std::string& path, Script& script);
  std::optional<std::string> read_from_map(const std::string& path);
  std::string read_from_disk(const std::string& path, profile::SourceFile& file) const;

  debuginfo::Scripts all_scripts_;
  std::optional<u64> recorded_at_;
  std::map<std::string, Script> scripts_;
  std::deque<debuginfo::SourceText> texts_;
  std::map<std::string, profile::SourceFile> files_;
};

}  // namespace jitinject::collect
