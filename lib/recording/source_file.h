#pragma once

#include <memory>

#include "base/error.h"
#include "io/mapped_bytes.h"
#include "jitdump/dump.h"
#include "jitdump/perf_map.h"

namespace jitinject::recording {

enum class SourceKind : u8 { kDump, kMap };

// A dump, map or library that was truncated or rewritten under us. Reading it again may succeed.
class SourceChanged : public Error {
 public:
  explicit SourceChanged(std::string_view file)
      : Error(file, "the file changed while being read") {}
};

// A jitdump or perf map, mapped into memory. Whatever is appended to it later is not seen.
class SourceFile {
 public:
  // Throws Error if the file is empty or not of this kind. It may be compressed.
  SourceFile(io::File file, SourceKind kind);

  const std::string& path() const { return path_; }
  io::FileId id() const { return version_.id; }
  const io::MappedBytes& mapped() const { return *mapped_; }
  const jitdump::Header& dump_header() const { return header_; }

  // Needed before dump() or map(). Does nothing the second time.
  void parse();
  // Null if it is of the other kind.
  const jitdump::Dump* dump() const { return dump_.get(); }
  const jitdump::PerfMap* map() const { return map_.get(); }
  size_t function_count() const { return dump_ ? dump_->loads().size() : map_->entries.size(); }
  // The addresses of its functions.
  std::span<const u64> sorted_starts();

  void require_unshrunk() const;

 private:
  std::string path_;
  SourceKind kind_;
  io::FileVersion version_;
  std::unique_ptr<io::MappedBytes> mapped_;
  jitdump::Header header_;
  std::unique_ptr<jitdump::Dump> dump_;
  std::unique_ptr<jitdump::PerfMap> map_;
  std::vector<u64> starts_;
};

}  // namespace jitinject::recording
