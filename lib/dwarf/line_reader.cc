#include "dwarf/line_reader.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "base/range.h"
#include "dwarf/compile_unit.h"

namespace jitinject::dwarf {

namespace {

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

u64 number_in(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &value);
  return value;
}

// Sets `damage` if the function has a name that cannot be read.
std::string_view function_name(Dwarf_Die& entry, const char*& damage) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* text = text_of(entry, name)) return text;
    if (dwarf_hasattr_integrate(&entry, name)) damage = "a function's name is damaged";
  }
  return {};
}

const char* file_in(Dwarf_Die& unit, Dwarf_Die& entry, unsigned name) {
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  return dwarf_filesrc(files, number_in(entry, name), nullptr, nullptr);
}

bool is_skeleton(Dwarf_Die& unit) {
  return dwarf_hasattr(&unit, DW_AT_dwo_name) || dwarf_hasattr(&unit, DW_AT_GNU_dwo_name);
}

constexpr const char* kDamagedEntries = ".debug_info is damaged";

// Outermost first. Sets `damage` if some cannot be read.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die scope, u64 address, const char*& damage) {
  std::vector<Dwarf_Die> calls;
  int status = dwarf_child(&scope, &scope);
  while (status == 0) {
    if (dwarf_haspc(&scope, address) != 1) {
      status = dwarf_siblingof(&scope, &scope);
      continue;
    }
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
    status = dwarf_child(&scope, &scope);
  }
  if (status < 0) damage = kDamagedEntries;
  return calls;
}

// libdw puts each file's folder before its name. That is the compilation's folder itself, or
// another of the table's, which may be relative to it.
bool is_under_compilation_folder(Dwarf_Die& unit, const std::string& folder,
                                 std::string_view file) {
  if (!file.starts_with(folder + '/')) return false;
  Dwarf_Files* files = nullptr;
  const char* const* folders = nullptr;
  size_t count = 0;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0 ||
      dwarf_getsrcdirs(files, &folders, &count) != 0 || count == 0)
    return true;
  const std::string_view parent = file.substr(0, file.rfind('/'));
  return parent == folder || std::none_of(folders + 1, folders + count, [&](const char* other) {
           return other && parent == other;
         });
}

}  // namespace

struct LineReader::Index {
  // Entries by the addresses they cover. libdw's own look-ups need .debug_aranges, which clang
  // leaves out, and search a whole unit for each address.
  class EntryMap {
   public:
    explicit EntryMap(u64 first_code) : first_code_(first_code) {}

    void add(Dwarf_Die entry) {
      Dwarf_Addr base = 0;
      Range range;
      ptrdiff_t at = 0;
      while ((at = dwarf_ranges(&entry, at, &base, &range.begin, &range.end)) > 0) {
        if (!range.empty() && range.begin >= first_code_)
          entries_.try_emplace(range.begin, range, entry);
      }
      if (at < 0 || dwarf_tag(&entry) == DW_TAG_invalid) note_damage();
    }

    void note_damage() { damage_ = kDamagedEntries; }
    // Why an address that is not found may yet have an entry.
    const char* damage() const { return damage_; }

    std::optional<Dwarf_Die> find(u64 address) const {
      const auto later = entries_.upper_bound(address);
      if (later == entries_.begin()) return std::nullopt;
      const auto& [range, entry] = std::prev(later)->second;
      return range.contains(address) ? std::optional(entry) : std::nullopt;
    }

   private:
    u64 first_code_;
    const char* damage_ = nullptr;
    std::map<u64, std::pair<Range, Dwarf_Die>> entries_;
  };

  std::shared_ptr<Dwarf> dwarf;
  u64 first_code;
  EntryMap units{first_code};
  std::map<Dwarf_Off, EntryMap> functions;  // of the units seen so far
  std::map<const char*, std::string> paths;
  std::map<const char*, Declaration> declarations;  // by where their entry has its name

  // `file` is from this unit's table.
  std::string_view full_path(Dwarf_Die& unit, const char* file) {
    const auto [entry, is_new] = paths.try_emplace(file);
    if (is_new && file) {
      const char* folder = text_of(unit, DW_AT_comp_dir);
      const bool is_whole = !folder || is_under_compilation_folder(unit, folder, file);
      entry->second = is_whole ? file : (std::filesystem::path(folder) / file).string();
    }
    return entry->second;
  }

  // For an entry of an image.
  const Declaration* declaration_of(Dwarf_Die& unit, Dwarf_Die& function) {
    const char* name = text_of(function, DW_AT_name);
    if (!name || !dwarf_hasattr_integrate(&function, DW_AT_decl_file)) return nullptr;
    const auto [entry, is_new] = declarations.try_emplace(name);
    if (!is_new) return &entry->second;
    const std::string_view file = full_path(unit, file_in(unit, function, DW_AT_decl_file));
    entry->second = {name, std::string(file == kNoFileName ? "" : file),
                     static_cast<u32>(number_in(function, DW_AT_decl_line)),
                     static_cast<u32>(number_in(function, DW_AT_decl_column))};
    Dwarf_Attribute attribute{};
    dwarf_formflag(dwarf_attr_integrate(&function, DW_AT_artificial, &attribute),
                   &entry->second.is_third_party);
    return &entry->second;
  }

  const EntryMap& functions_of(Dwarf_Die& unit) {
    const auto [entry, is_new] = functions.try_emplace(dwarf_dieoffset(&unit), first_code);
    if (!is_new) return entry->second;
    const auto add = [](Dwarf_Die* function, void* map) -> int {
      static_cast<EntryMap*>(map)->add(*function);
      return DWARF_CB_OK;
    };
    if (dwarf_getfuncs(&unit, add, &entry->second, 0) < 0) entry->second.note_damage();
    return entry->second;
  }
};

LineReader::LineReader(std::shared_ptr<Dwarf> dwarf, u64 first_code)
    : index_(new Index{std::move(dwarf), first_code}) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry{};
  int status = 0;
  while ((status = dwarf_get_units(index_->dwarf.get(), unit, &unit, nullptr, nullptr, &entry,
                                   nullptr)) == 0) {
    // libdw clears the entry of a unit whose version or type it does not know.
    if (entry.addr) {
      index_->units.add(entry);
    } else {
      index_->units.note_damage();
    }
  }
  if (status < 0) index_->units.note_damage();
}

LineReader::~LineReader() = default;

Places LineReader::places_at(u64 address) {
  std::optional<Dwarf_Die> unit = index_->units.find(address);
  if (!unit) return {.damage = index_->units.damage()};
  Dwarf_Lines* rows = nullptr;
  if (size_t count = 0; dwarf_getsrclines(&*unit, &rows, &count) != 0) {
    return {.damage = dwarf_hasattr(&*unit, DW_AT_stmt_list) ? ".debug_line is damaged" : nullptr};
  }
  Dwarf_Line* row = dwarf_getsrc_die(&*unit, address);
  if (!row) return {};
  int line = 0;
  dwarf_lineno(row, &line);
  Places places;
  std::vector<SourcePosition>& chain = places.chain;
  const char*& damage = places.damage;
  const char* producer = text_of(*unit, DW_AT_producer);
  places.has_declarations = producer && producer == kProducer;
  const auto name_last = [&](Dwarf_Die& entry) {
    chain.back().function = function_name(entry, damage);
    if (places.has_declarations) chain.back().declaration = index_->declaration_of(*unit, entry);
  };
  chain.push_back(
      {{}, index_->full_path(*unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<u32>(line)});

  const Index::EntryMap& functions = index_->functions_of(*unit);
  std::optional<Dwarf_Die> function = functions.find(address);
  if (!function) {
    damage = is_skeleton(*unit) ? "its functions are in .dwo files" : functions.damage();
    return places;
  }
  std::vector<Dwarf_Die> calls = inlined_calls(*function, address, damage);
  for (; !calls.empty(); calls.pop_back()) {
    name_last(calls.back());
    chain.push_back({{},
                     index_->full_path(*unit, file_in(*unit, calls.back(), DW_AT_call_file)),
                     static_cast<u32>(number_in(calls.back(), DW_AT_call_line))});
  }
  name_last(*function);
  return places;
}

std::string_view LineReader::first_file_in(Range code) {
  std::optional<Dwarf_Die> unit = index_->units.find(code.begin);
  Dwarf_Lines* rows = nullptr;
  size_t count = 0;
  if (!unit || dwarf_getsrclines(&*unit, &rows, &count) != 0) return {};
  const auto address_of = [&](size_t index) {
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
  };
  size_t index = 0;
  for (size_t step = std::bit_floor(count); step > 0; step /= 2) {
    if (index + step <= count && address_of(index + step - 1) < code.begin) index += step;
  }
  // The sequence of the code before may end where this starts.
  for (; index < count && code.contains(address_of(index)); ++index) {
    Dwarf_Line* row = dwarf_onesrcline(rows, index);
    if (bool is_end = true; dwarf_lineendsequence(row, &is_end) == 0 && !is_end)
      return index_->full_path(*unit, dwarf_linesrc(row, nullptr, nullptr));
  }
  return {};
}

}  // namespace jitinject::dwarf
