#pragma once

#include <map>
#include <tuple>

#include "native/file.h"
#include "recording/recording.h"
#include "recording/sources.h"

namespace jitinject::native {

// The file behind each mapping of a recording, by MappingId. Null where memory has none.
using MappedFiles = std::vector<File*>;

Places places_for(const recording::Recording& recording, const recording::SourceOptions& sources,
                  const SearchOptions& search);

// The files of one or more recordings, each once however many processes map it.
class Files {
 public:
  MappedFiles add(const recording::Recording& recording, Target target, const Places& places);
  void require_unchanged() const;

 private:
  // A path, a build id, and for want of one the recording's folder.
  using Key = std::tuple<std::string, std::string, std::string>;
  std::map<Key, File> files_;
};

}  // namespace jitinject::native
