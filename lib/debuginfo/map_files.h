#pragma once

#include <mutex>
#include <set>

#include "debuginfo/file_finder.h"
#include "debuginfo/source_map.h"

namespace jitinject::debuginfo {

// Why a script's frames are not in the terms of its source.
struct MapProblem {
  std::string script;  // as it was recorded
  std::string map;
  std::string cause;
  bool is_missing = false;  // Otherwise the map is there, and is set aside.

  // Packages are often published without the maps that they name, or with stale ones.
  bool is_serious() const {
    return !is_missing && script.find("/node_modules/") == std::string::npos;
  }
  std::string message() const;

  auto operator<=>(const MapProblem&) const = default;
};

// A source map that has been found and not yet read.
struct MapFile {
  std::filesystem::path path;      // empty if it is in a data: URL
  std::filesystem::path recorded;  // where it was when the program ran, or else its script
  std::string data;

  std::string name() const { return path.empty() ? "in its data: URL" : path.string(); }
};

// Finds and reads source maps, and keeps what was wrong with them. Any thread may use it.
class MapFiles {
 public:
  explicit MapFiles(FileFinder finder) : finder_(std::move(finder)) {}

  const FileFinder& finder() const { return finder_; }

  // The maps that a script may have, the likeliest first. Its `url` may be empty.
  std::vector<MapFile> find(const std::filesystem::path& script, std::string_view url) const;
  // Throws Error.
  SourceMap read(MapFile& file, Position start = {1, 1}) const;

  void note(MapProblem problem);
  // Sorted, so that they do not depend on which thread met them.
  std::vector<MapProblem> problems() const;

 private:
  FileFinder finder_;
  mutable std::mutex mutex_;
  std::set<MapProblem> problems_;
};

}  // namespace jitinject::debuginfo
