#include "dwarf/line_reader.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <filesystem>
#include <map>
#include <optional>

#include "base/range.h"
#include "dwarf/discarded_lines.h"

namespace jitinject::dwarf {

namespace {

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

u64 number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute{};
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

std::string_view function_name(Dwarf_Die& entry) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* text = text_of(entry, name)) return text;
  }
  return {};
}

const char* file_of_call(Dwarf_Die& unit, Dwarf_Die& call) {
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  return dwarf_filesrc(files, number_of(call, DW_AT_call_file), nullptr, nullptr);
}

// Outermost first.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die scope, u64 address) {
  std::vector<Dwarf_Die> calls;
  for (int status = dwarf_child(&scope, &scope); status == 0;) {
    if (dwarf_haspc(&scope, address) != 1) {
      status = dwarf_siblingof(&scope, &scope);
      continue;
    }
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
    status = dwarf_child(&scope, &scope);
  }
  return calls;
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
      for (ptrdiff_t at = 0;
           (at = dwarf_ranges(&entry, at, &base, &range.begin, &range.end)) > 0;) {
        if (!range.empty() && range.begin >= first_code_)
          entries_.try_emplace(range.begin, range, entry);
      }
    }

    std::optional<Dwarf_Die> find(u64 address) const {
      const auto later = entries_.upper_bound(address);
      if (later == entries_.begin()) return std::nullopt;
      const auto& [range, entry] = std::prev(later)->second;
      return range.contains(address) ? std::optional(entry) : std::nullopt;
    }

   private:
    u64 first_code_;
    std::map<u64, std::pair<Range, Dwarf_Die>> entries_;
  };

  std::shared_ptr<Dwarf> dwarf;
  MutableBytes lines;
  u64 first_code;
  EntryMap units{first_code};
  std::map<Dwarf_Off, EntryMap> functions;  // of the units seen so far
  std::map<const char*, std::string> paths;

  // `file` is from this unit's table.
  std::string_view full_path(Dwarf_Die& unit, const char* file) {
    const auto [entry, is_new] = paths.try_emplace(file);
    if (is_new && file) {
      const char* folder = text_of(unit, DW_AT_comp_dir);
      entry->second = (std::filesystem::path(folder ? folder : "") / file).lexically_normal();
    }
    return entry->second;
  }

  // Call it before libdw reads the unit's lines.
  const EntryMap& functions_of(Dwarf_Die& unit) {
    const auto [entry, is_new] = functions.try_emplace(dwarf_dieoffset(&unit), first_code);
    if (!is_new) return entry->second;
    move_discarded_sequences(
        lines.subspan(std::min<u64>(number_of(unit, DW_AT_stmt_list), lines.size())), first_code);
    const auto add = [](Dwarf_Die* function, void* map) -> int {
      static_cast<EntryMap*>(map)->add(*function);
      return DWARF_CB_OK;
    };
    dwarf_getfuncs(&unit, add, &entry->second, 0);
    return entry->second;
  }
};

LineReader::LineReader(std::shared_ptr<Dwarf> dwarf, MutableBytes lines, u64 first_code)
    : index_(new Index{std::move(dwarf), lines, first_code}) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die entry{};
  while (dwarf_get_units(index_->dwarf.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) ==
         0) {
    if (entry.addr) index_->units.add(entry);
  }
}

LineReader::~LineReader() = default;

std::vector<SourcePlace> LineReader::places_at(u64 address) {
  std::optional<Dwarf_Die> unit = index_->units.find(address);
  if (!unit) return {};
  std::optional<Dwarf_Die> function = index_->functions_of(*unit).find(address);
  Dwarf_Line* row = dwarf_getsrc_die(&*unit, address);
  if (!row) return {};
  int line = 0;
  dwarf_lineno(row, &line);
  std::vector<SourcePlace> places{
      {{}, index_->full_path(*unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<u32>(line)}};

  if (!function) return places;
  std::vector<Dwarf_Die> calls = inlined_calls(*function, address);
  for (; !calls.empty(); calls.pop_back()) {
    places.back().function = function_name(calls.back());
    places.push_back({{},
                      index_->full_path(*unit, file_of_call(*unit, calls.back())),
                      static_cast<u32>(number_of(calls.back(), DW_AT_call_line))});
  }
  places.back().function = function_name(*function);
  return places;
}

}  // namespace jitinject::dwarf
