#pragma once

#include <map>
#include <tuple>

#include "dso/dso.h"
#include "recording/recording.h"

namespace jitinject::dso {

// The file behind each mapping of a recording, by MappingId. Null where memory has none.
using DsosByMapping = std::vector<Dso*>;

SearchPaths search_paths_for(const recording::Recording& recording, const SearchOptions& search,
                             const io::Trust& trust);

// The files of one or more recordings, each once however many processes map it.
class Dsos {
 public:
  DsosByMapping add(const recording::Recording& recording, Target target,
                    const SearchPaths& places);
  void require_unchanged() const;

 private:
  // A path, a build id, and for want of one the recording's folder and the inode.
  using Key = std::tuple<std::string, std::string, std::string, u64>;
  std::map<Key, Dso> files_;
};

}  // namespace jitinject::dso
