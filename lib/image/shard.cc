#include "image/shard.h"

#include "base/append.h"

namespace jitinject::image {
namespace {

constexpr size_t kReadAhead = 6;

// Joins code that lies close together into one write, and leaves larger gaps as holes.
class CodeWriter {
 public:
  CodeWriter(const io::File& file, Buffer& pending) : file_(file), pending_(pending) {
    pending_.clear();
  }

  void add(u64 address, Bytes code) {
    constexpr u64 kMaxGap = 2 * kPageSize;
    constexpr u64 kMaxWrite = 256 * kKiB;
    if (code.empty()) return;
    if (address - start_ > std::min(kMaxWrite, pending_.size() + kMaxGap)) flush();
    if (pending_.empty()) start_ = address;
    pending_.resize(address - start_);
    append_bytes(pending_, code);
  }

  void flush() {
    file_.write_at(start_, pending_);
    pending_.clear();
  }

 private:
  const io::File& file_;
  Buffer& pending_;
  u64 start_ = 0;
};

}  // namespace

void Shard::gather(const debuginfo::Provider& source, dwarf::EhFrameReader& frame_reader,
                   size_t word_size, const io::File& file, Buffer& scratch) {
  const std::unique_ptr<model::FunctionReader> reader = source.functions().reader();
  CodeWriter code(file, scratch);
  dwarf::CompileUnit unit(word_size);
  Hasher hasher;
  DebugInfo info;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (is_alias(i)) continue;
    const AddressRow& row = rows[i];
    if (i + kReadAhead < rows.size()) reader->prefetch(functions[i + kReadAhead]);
    const model::Function function = reader->read(functions[i]);
    source.read(functions[i], function, *reader, info);
    std::string_view name = info.symbol.empty() ? function.name : info.symbol;
    if (name.empty()) name = kNoSymbolName;
    append_c_string(names, name);
    // A load that runs past the top of the address space is shorter than its code.
    code.add(row.image_address,
             function.code.first(std::min<size_t>(function.code.size(), row.size)));
    hasher.add(function.code);

    const Range original = Range::sized(function.original_address, row.size);
    for (const dwarf::Fde& fde : frame_reader.read(function.eh_frame, original))
      frames.add(fde, row.image_address);
    if (!info.rows.empty())
      unit.add_function(name, Range::sized(row.image_address, row.size), info);
  }
  code.flush();
  lines = std::move(unit).finish();

  hasher.add(array_bytes(rows));
  hasher.add(names);
  hasher.add(frames.entries_at(0));
  hasher.add(lines.line);
  hasher.add(lines.info);
  digest = hasher.digest();
}

}  // namespace jitinject::image
