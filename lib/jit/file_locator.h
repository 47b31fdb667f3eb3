#pragma once

#include <map>

#include "io/untrusted.h"
#include "jit/sources.h"

namespace jitinject::jit {

// The folders in which dumps and maps may be, and the files opened from them so far.
class FileLocator {
 public:
  FileLocator(const Recording& recording, const SourceOptions& options, const io::Trust& trust);

  // Spares reading again those of their files that have not changed.
  void reuse(std::span<const Source> earlier);

  enum class Want : u8 { kFirst, kAll };

  // The usable files that `recorded` may have become, best place first. `source` learns where we
  // looked, and what was wrong with a file that we could not use.
  std::vector<std::shared_ptr<JitFile>> find(const std::filesystem::path& recorded, Source& source,
                                             Want want);
  // Where those may be.
  std::vector<std::filesystem::path> places_for(const std::filesystem::path& recorded) const;
  // Null if there is no usable file at exactly this path, compressed or not.
  std::shared_ptr<JitFile> try_path(const std::filesystem::path& path, Source& source);
  // Throws if the file is unusable.
  std::shared_ptr<JitFile> open_named(const std::string& path, SourceKind kind);

  // Every entry of the folders that is named like a dump or map, in any letter case. The first
  // call lists them, which is slow where stock perf has left its files, so avoid it if all is well.
  const std::vector<std::filesystem::path>& listing();
  const std::vector<std::filesystem::path>& folders() const { return folders_; }
  const io::Trust& trust() const { return trust_; }

 private:
  std::shared_ptr<JitFile> adopt(io::File file, SourceKind kind);
  const std::vector<std::filesystem::path>& listed_as(const std::string& name);

  std::vector<std::filesystem::path> folders_;
  io::Trust trust_;
  std::map<std::pair<io::FileId, SourceKind>, std::shared_ptr<JitFile>> opened_;
  std::optional<std::vector<std::filesystem::path>> listing_;
  std::map<std::string, std::vector<std::filesystem::path>> by_plain_name_;
};

// A file's name in lower case, without the ending that compressing it added.
std::string plain_name(const std::filesystem::path& path);

}  // namespace jitinject::jit
