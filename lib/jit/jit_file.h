#pragma once

#include <memory>

#include "base/error.h"
#include "io/mapped_bytes.h"
#include "jitdump/dump.h"
#include "jitdump/perf_map.h"
#include "wasm/cwasm.h"

namespace jitinject::jit {

enum class SourceKind : u8 { kJitdump, kPerfMap, kCwasm };

// A .cwasm whose .text was mapped at an address from a time on.
struct LoadedCwasm {
  std::shared_ptr<const wasm::Cwasm> cwasm;
  u64 address = 0;
  u64 time = 0;
};

// A jitdump or perf map, mapped into memory. Whatever is appended to it later is not seen. Or a
// .cwasm, whose symbols are read as a map.
class JitFile {
 public:
  // Throws Error if the file is empty or not of this kind. It may be compressed.
  JitFile(io::File file, SourceKind kind);
  // `entries` are some of its functions.
  JitFile(LoadedCwasm loaded, io::FileVersion version, std::vector<jitdump::MapEntry> entries);

  const std::string& path() const { return path_; }
  io::FileId id() const { return version_.id; }
  const io::MappedBytes& mapped() const { return *mapped_; }  // not of a .cwasm
  const LoadedCwasm* loaded_cwasm() const { return loaded_.cwasm ? &loaded_ : nullptr; }
  const jitdump::Header& dump_header() const { return header_; }

  // Needed before dump() or map(). Does nothing the second time.
  void parse();
  // Null if it is of the other kind.
  const jitdump::Dump* dump() const { return dump_.get(); }
  const jitdump::PerfMap* map() const { return map_.get(); }
  size_t function_count() const { return dump_ ? dump_->loads().size() : map_->entries.size(); }
  Range extent_of(size_t function) const {
    return dump_ ? Range::sized(dump_->loads()[function].address, dump_->loads()[function].size)
                 : Range::sized(map_->entries[function].address, map_->entries[function].size);
  }
  // The addresses of its functions.
  std::span<const u64> sorted_starts();

  bool has_changed() const { return version_.now_at(path_) != version_; }
  void require_unshrunk() const;

 private:
  std::string path_;
  SourceKind kind_;
  io::FileVersion version_;
  std::unique_ptr<io::MappedBytes> mapped_;
  jitdump::Header header_;
  std::unique_ptr<jitdump::Dump> dump_;
  std::unique_ptr<jitdump::PerfMap> map_;
  LoadedCwasm loaded_;
  std::vector<u64> starts_;
};

}  // namespace jitinject::jit
