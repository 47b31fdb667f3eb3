#include "analysis/file_pairing.h"

#include <algorithm>
#include <vector>

namespace jitinject::analysis {
namespace {

using Path = std::string_view;
using Paths = std::vector<Path>;

// The last `count` parts of the path, or nothing if it has fewer. A library loses its version.
Path tail_of(Path path, size_t count) {
  size_t start = path.size() + 1;
  for (; count > 0; --count) {
    if (start == 0) return {};
    start = start == 1 ? 0 : path.rfind('/', start - 2) + 1;
  }
  const size_t version = path.find(".so.", path.rfind('/') + 1);
  return path.substr(0, version == Path::npos ? version : version + 3).substr(start);
}

class FilePairer {
 public:
  FilePairer(const Files& earlier, const Files& later) : earlier_(earlier), later_(later) {
    for (const auto& [path, names] : later) {
      if (earlier.contains(path)) pair(path, path);
    }
  }

  // The longest common tail first, so that a/index.js and b/index.js stay apart.
  void pair_by_tails() {
    constexpr size_t kMostParts = 16;
    for (size_t parts = kMostParts; parts > 0; --parts) {
      std::map<Path, std::pair<Paths, Paths>> by_tail;
      for (const Path path : unpaired_earlier())
        by_tail[tail_of(path, parts)].first.push_back(path);
      for (const Path path : unpaired_later()) by_tail[tail_of(path, parts)].second.push_back(path);
      by_tail.erase("");
      for (const auto& [tail, paths] : by_tail) {
        if (paths.first.size() == 1 && paths.second.size() == 1) {
          pair(paths.first.front(), paths.second.front());
        } else {
          pair_by_functions(paths.first, paths.second, 1);
        }
      }
    }
  }

  // A bundle's name may have a hash of its contents.
  void pair_renamed() { pair_by_functions(unpaired_earlier(), unpaired_later(), 2); }

  std::map<Path, Path> result() && { return std::move(pairs_); }

 private:
  void pair(Path earlier, Path later) {
    if (taken_.contains(earlier) || !pairs_.emplace(later, earlier).second) return;
    taken_.insert(earlier);
  }

  Paths unpaired_earlier() const {
    Paths paths;
    for (const auto& [path, names] : earlier_) {
      if (!taken_.contains(path)) paths.push_back(path);
    }
    return paths;
  }

  Paths unpaired_later() const {
    Paths paths;
    for (const auto& [path, names] : later_) {
      if (!pairs_.contains(path)) paths.push_back(path);
    }
    return paths;
  }

  // Goes by the names that only one of the earlier files has.
  void pair_by_functions(const Paths& earlier, const Paths& later, size_t fewest) {
    std::map<std::string_view, Paths> homes;
    for (const Path path : earlier) {
      for (const std::string_view name : earlier_.at(path)) homes[name].push_back(path);
    }
    std::map<std::pair<Path, Path>, size_t> shared;
    for (const Path path : later) {
      for (const std::string_view name : later_.at(path)) {
        const auto found = homes.find(name);
        if (found != homes.end() && found->second.size() == 1)
          ++shared[{found->second.front(), path}];
      }
    }
    std::vector<std::pair<std::pair<Path, Path>, size_t>> ranked(shared.begin(), shared.end());
    std::ranges::stable_sort(ranked, std::greater{},
                             [](const auto& entry) { return entry.second; });
    for (const auto& [paths, count] : ranked) {
      if (count >= fewest) pair(paths.first, paths.second);
    }
  }

  const Files& earlier_;
  const Files& later_;
  std::map<Path, Path> pairs_;
  std::set<Path> taken_;
};

}  // namespace

std::map<Path, Path> pair_files(const Files& earlier, const Files& later) {
  FilePairer pairer(earlier, later);
  pairer.pair_by_tails();
  pairer.pair_renamed();
  return std::move(pairer).result();
}

}  // namespace jitinject::analysis
