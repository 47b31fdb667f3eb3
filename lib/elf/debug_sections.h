// Gives libdw a file whose debug sections are not compressed. Left to itself, it would inflate all
// that it knows of, with zlib, which is slower, and before release 0.189 none compressed with zstd.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "base/big_array.h"
#include "elf/reader.h"

namespace jitinject::elf {

// Some sections of a file, which must outlive this, as must their names.
class DebugSections {
 public:
  // A name such as .debug_line also stands for GNU's older .zdebug_line.
  DebugSections(const Reader& file, std::span<const std::string_view> names);
  // For those of `sections` that have one of the names, and are from a file that is not ELF.
  DebugSections(Target target, const std::map<std::string_view, Bytes>& sections,
                std::span<const std::string_view> names);

  // The file itself, or if any of the sections is compressed, one in memory that has only these.
  Elf* handle() const { return copy_ ? copy_->handle() : original_; }
  // Of the one in memory. libelf lets only one thread at a time use a handle.
  std::optional<Reader> open_again() { return Reader::in_memory(memory_); }
  // Empty if it is absent. The bytes are private, and may be changed before the handle is used.
  MutableBytes bytes_of(std::string_view name) const;
  // Why a section that the file has is absent here. Null if none is.
  const char* damage() const { return damage_; }

 private:
  struct Packed;

  std::optional<Packed> find(const Reader& file, std::string_view name);
  void inflate_into_copy(Target target, std::span<const Packed> sections);

  Elf* original_ = nullptr;
  BigArray<u8> memory_;
  std::optional<Reader> copy_;
  std::map<std::string_view, MutableBytes> bytes_;
  const char* damage_ = nullptr;
};

}  // namespace jitinject::elf
