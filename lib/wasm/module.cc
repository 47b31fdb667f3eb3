#include "wasm/module.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "wasm/instructions.h"

namespace jitinject::wasm {
namespace {

constexpr std::string_view kMagic{"\0asm", 4};
constexpr u8 kCustomSection = 0;
constexpr u8 kImportSection = 2;
constexpr u8 kCodeSection = 10;
// These two are a component's.
constexpr u8 kModuleSection = 1;
constexpr u8 kComponentSection = 4;

Bytes read_sized(Cursor& cursor) { return cursor.take(cursor.read_uleb()); }

void skip_limits(Cursor& cursor) {
  constexpr u8 kHasMaximum = 1;
  constexpr u8 kHasPageSize = 8;
  const u8 flags = cursor.read<u8>();
  cursor.read_uleb();
  if (flags & kHasMaximum) cursor.read_uleb();
  if (flags & kHasPageSize) cursor.read_uleb();
}

u32 count_imported_functions(Cursor& imports) {
  enum Kind : u8 { kFunction, kTable, kMemory, kGlobal, kTag };
  u32 functions = 0;
  for (u64 left = imports.read_uleb(); left > 0 && imports.ok(); --left) {
    read_sized(imports);  // the name of its module
    read_sized(imports);
    const u8 kind = imports.read<u8>();
    if (kind > kTag) imports.fail();
    if (kind == kTable || kind == kGlobal) skip_type(imports);
    if (kind == kTable || kind == kMemory) skip_limits(imports);
    if (kind == kGlobal || kind == kTag) imports.skip(1);
    if (kind == kFunction || kind == kTag) imports.read_uleb();
    functions += kind == kFunction ? 1 : 0;
  }
  return functions;
}

class FileReader {
 public:
  FileReader(Bytes file, const std::string& name) : file_(file), name_(name) {}

  std::vector<Module> read() && {
    if (!has_magic(file_)) throw Error(name_, "not a WebAssembly module or component");
    open(file_);
    while (!components_.empty()) {
      if (components_.back().remaining() == 0) {
        components_.pop_back();
      } else if (const auto [id, contents] = read_section(components_.back());
                 id == kModuleSection || id == kComponentSection) {
        open(contents);
      }
    }
    return std::move(modules_);
  }

 private:
  u64 offset_of(Bytes part) const { return part.data() - file_.data(); }

  void count_against(u64 limit, u64& count, u64 more, std::string_view what) const {
    count = saturating_add(count, more);
    if (count > limit) throw Error(name_, fmt::format("more {} than the limit of {}", what, limit));
  }

  std::pair<u8, Bytes> read_section(Cursor& sections) const {
    const u64 offset = offset_of(sections.rest());
    const u8 id = sections.read<u8>();
    const Bytes contents = read_sized(sections);
    if (!sections.ok()) throw Error(name_, offset, "a section is cut short");
    return {id, contents};
  }

  void open(Bytes bytes) {
    constexpr u32 kModuleVersion = 1;
    constexpr u32 kComponentLayer = 1;  // in the upper half of the version
    count_against(limits::kWasmModules, opened_, 1, "modules");
    Cursor cursor(bytes);
    cursor.skip(kMagic.size());
    const u32 version = cursor.read<u32>();
    if (!cursor.ok()) throw Error(name_, offset_of(bytes), "a header is cut short");
    if (has_magic(bytes) && version == kModuleVersion) {
      read_module(cursor, modules_.emplace_back(Module{bytes, offset_of(bytes)}));
    } else if (has_magic(bytes) && version >> 16 == kComponentLayer) {
      components_.push_back(cursor);
    } else {
      throw Error(name_, offset_of(bytes), "an unknown version of WebAssembly");
    }
  }

  void read_module(Cursor sections, Module& module) {
    constexpr size_t kMostCustomSections = 100;
    while (sections.remaining() > 0) {
      const auto [id, contents] = read_section(sections);
      Cursor cursor(contents);
      if (id == kImportSection) module.imported_functions = count_imported_functions(cursor);
      if (id == kCodeSection) read_bodies(cursor, module);
      if (id == kCustomSection && module.custom_sections.size() < kMostCustomSections) {
        const std::string_view name = as_text(read_sized(cursor));
        module.custom_sections.emplace(name, cursor.rest());
      }
      if (!cursor.ok()) throw Error(name_, offset_of(contents), "a section is damaged");
    }
  }

  void read_bodies(Cursor& code, Module& module) {
    module.code_start = offset_of(code.rest()) - module.start;
    module.bodies.clear();
    const u64 count = code.read_uleb();
    if (count > code.remaining()) code.fail();
    if (code.ok()) count_against(limits::kWasmFunctions, functions_, count, "functions");
    while (code.ok() && module.bodies.size() < count) {
      const size_t size = read_sized(code).size();
      if (size == 0) code.fail();
      module.bodies.push_back(Range::sized(module.code_start + code.offset() - size, size));
    }
  }

  Bytes file_;
  const std::string& name_;
  std::vector<Module> modules_;
  std::vector<Cursor> components_;  // that are being read, the innermost last
  u64 opened_ = 0;
  u64 functions_ = 0;
};

}  // namespace

Bytes Module::custom_section(std::string_view name) const {
  const auto found = custom_sections.find(name);
  return found == custom_sections.end() ? Bytes() : found->second;
}

std::vector<std::string_view> Module::read_names() const {
  constexpr u8 kFunctionNames = 1;
  std::vector<std::string_view> names(bodies.size());
  for (Cursor section(custom_section("name")); section.remaining() > 0;) {
    const u8 id = section.read<u8>();
    Cursor cursor(read_sized(section));
    if (id != kFunctionNames) continue;
    for (u64 left = cursor.read_uleb(); left > 0 && cursor.ok(); --left) {
      const u64 number = cursor.read_uleb() - imported_functions;
      const std::string_view name = text_to_nul(read_sized(cursor));
      if (number < names.size() && name.size() <= limits::kNameSize) names[number] = name;
    }
  }
  return names;
}

std::string_view Module::external_debug_info() const {
  Cursor cursor(custom_section("external_debug_info"));
  return text_to_nul(read_sized(cursor));
}

bool has_magic(Bytes start) { return as_text(start).starts_with(kMagic); }

std::vector<Module> read_modules(Bytes file, const std::string& name) {
  return FileReader(file, name).read();
}

}  // namespace jitinject::wasm
