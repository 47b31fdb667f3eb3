#include "dwarf/line_reader.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string>

#include "base/range.h"
#include "dwarf/call_tree.h"
#include "dwarf/compile_unit.h"
#include "dwarf/entry_map.h"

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

bool is_skeleton(Dwarf_Die& unit) {
  return dwarf_hasattr(&unit, DW_AT_dwo_name) || dwarf_hasattr(&unit, DW_AT_GNU_dwo_name);
}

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

// The entry that says what a function is in the source, where this one says where its code is.
Dwarf_Die origin_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute{};
  Dwarf_Die origin{};
  const bool has_one =
      dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute), &origin) != nullptr;
  return has_one ? origin : entry;
}

// Calls visit(address, row) for the unit's rows within the code, until that returns false.
template <class Visit>
void for_each_row(Dwarf_Die& unit, Range code, const Visit& visit) {
  Dwarf_Lines* rows = nullptr;
  size_t count = 0;
  if (dwarf_getsrclines(&unit, &rows, &count) != 0) return;
  const auto address_of = [&](size_t index) {
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
  };
  size_t index = partition_point({0, count}, [&](u64 i) { return address_of(i) < code.begin; });
  for (; index < count && code.contains(address_of(index)); ++index) {
    Dwarf_Line* row = dwarf_onesrcline(rows, index);
    // The sequence of the code before may end where this starts.
    bool is_end = true;
    if (dwarf_lineendsequence(row, &is_end) == 0 && !is_end && !visit(address_of(index), row))
      return;
  }
}

}  // namespace

struct LineReader::Index {
  std::shared_ptr<Dwarf> dwarf;
  u64 first_code;
  EntryMap units{first_code};
  std::map<Dwarf_Off, EntryMap> functions;  // of the units seen so far
  std::map<const char*, std::string> paths;
  // By the offset of their entry, and the file that stands in if that has none.
  std::map<std::pair<Dwarf_Off, std::string_view>, Declaration> declarations;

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

  // After link-time optimisation, the attribute may be in another unit than the entry.
  std::string_view file_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute{};
    Dwarf_Die unit{};
    Dwarf_Files* files = nullptr;
    if (!dwarf_attr_integrate(&entry, name, &attribute) ||
        !dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
      return {};
    return full_path(unit, dwarf_filesrc(files, number_in(entry, name), nullptr, nullptr));
  }

  // With only line tables, a compiler declares no file. `likely_file` then stands in.
  Declaration& declaration_of(Dwarf_Die& function, std::string_view likely_file = {}) {
    Dwarf_Die origin = origin_of(function);
    if (const auto known = declarations.find({dwarf_dieoffset(&origin), ""});
        known != declarations.end())
      return known->second;
    const bool has_file = dwarf_hasattr_integrate(&origin, DW_AT_decl_file) != 0;
    const auto [entry, is_new] =
        declarations.try_emplace({dwarf_dieoffset(&origin), has_file ? "" : likely_file});
    if (!is_new) return entry->second;
    const char* damage = nullptr;
    const std::string_view linkage_name = function_name(origin, damage);
    const char* plain_name = text_of(origin, DW_AT_name);
    const std::string_view name = plain_name ? plain_name : linkage_name;
    const std::string_view file = has_file ? file_of(origin, DW_AT_decl_file) : likely_file;
    return entry->second = {.name = std::string(name.empty() ? kNoSymbolName : name),
                            .file = std::string(file == kNoFileName ? "" : file),
                            .line = static_cast<u32>(number_in(origin, DW_AT_decl_line)),
                            .column = static_cast<u32>(number_in(origin, DW_AT_decl_column)),
                            .linkage_name = std::string(linkage_name == name ? "" : linkage_name)};
  }

  // An image declares only some functions, and has a meaning of its own for DW_AT_artificial.
  const Declaration* declaration_in_image(Dwarf_Die& function) {
    Dwarf_Attribute attribute{};
    if (!dwarf_attr_integrate(&function, DW_AT_artificial, &attribute)) return nullptr;
    Declaration& declaration = declaration_of(function);
    dwarf_formflag(&attribute, &declaration.is_third_party);
    // The linkage name of a compiled function's own entry is its symbol.
    if (dwarf_hasattr(&function, DW_AT_artificial)) declaration.linkage_name.clear();
    return &declaration;
  }

  // One at the function's start, and wherever a line or a call begins.
  std::vector<SourceLine> rows_of(Dwarf_Die& unit, Range code, const CallTree& tree = {}) {
    std::map<u64, SourceLine> lines{{code.begin, {}}};
    for_each_row(unit, code, [&](u64 address, Dwarf_Line* row) {
      int line = 0;
      int column = 0;
      dwarf_lineno(row, &line);
      dwarf_linecol(row, &column);
      lines[address] = {0, static_cast<u32>(line),
                        full_path(unit, dwarf_linesrc(row, nullptr, nullptr)),
                        static_cast<u32>(column)};
      return true;
    });
    for (const auto& [address, node] : tree.innermost()) {
      if (code.contains(address))
        lines.try_emplace(address, std::prev(lines.upper_bound(address))->second);
    }
    std::vector<SourceLine> rows;
    rows.reserve(lines.size());
    for (const auto& [address, line] : lines) {
      rows.push_back({static_cast<u32>(address - code.begin), line.line, line.file, line.column,
                      tree.node_at(address)});
    }
    return rows;
  }

  void add_calls(CallTree& tree, DebugInfo& info) {
    std::vector<CallTree::Node>& nodes = tree.nodes();
    std::vector<std::string_view> likely_files(nodes.size());
    for (auto& [entry, caller] : std::span(nodes).subspan(1)) {
      info.calls.push_back({nullptr, caller, file_of(entry, DW_AT_call_file),
                            static_cast<u32>(number_in(entry, DW_AT_call_line)),
                            static_cast<u32>(number_in(entry, DW_AT_call_column))});
      likely_files[caller] = info.calls.back().file;
    }
    for (const SourceLine& row : std::views::reverse(info.rows)) {
      if (row.line != 0) likely_files[row.call] = row.file;
    }
    info.declaration = &declaration_of(nodes[0].entry, likely_files[0]);
    info.name = info.declaration->name;
    for (size_t i = 1; i < nodes.size(); ++i)
      info.calls[i - 1].function = &declaration_of(nodes[i].entry, likely_files[i]);
  }

  const EntryMap& functions_of(Dwarf_Die& unit) {
    const auto [entry, is_new] = functions.try_emplace(dwarf_dieoffset(&unit), first_code);
    if (!is_new) return entry->second;
    const auto add = [](Dwarf_Die* function, void* map) -> int {
      static_cast<EntryMap*>(map)->add(*function);
      return DWARF_CB_OK;
    };
    if (dwarf_getfuncs(&unit, add, &entry->second, 0) < 0) entry->second.note_damage();
    entry->second.sort();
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
  index_->units.sort();
}

LineReader::~LineReader() = default;

Places LineReader::places_at(u64 address) {
  std::optional<EntryMap::Found> found = index_->units.find(address);
  if (!found) return {.damage = index_->units.damage()};
  Dwarf_Die& unit = found->entry;
  Dwarf_Lines* rows = nullptr;
  if (size_t count = 0; dwarf_getsrclines(&unit, &rows, &count) != 0) {
    return {.damage = dwarf_hasattr(&unit, DW_AT_stmt_list) ? ".debug_line is damaged" : nullptr};
  }
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  if (!row) return {};
  int line = 0;
  dwarf_lineno(row, &line);
  Places places;
  std::vector<SourcePosition>& chain = places.chain;
  const char*& damage = places.damage;
  const char* producer = text_of(unit, DW_AT_producer);
  places.has_declarations = producer && producer == kProducer;
  const auto name_last = [&](Dwarf_Die& entry) {
    chain.back().function = function_name(entry, damage);
    if (places.has_declarations) chain.back().declaration = index_->declaration_in_image(entry);
  };
  chain.push_back(
      {{}, index_->full_path(unit, dwarf_linesrc(row, nullptr, nullptr)), static_cast<u32>(line)});

  const EntryMap& functions = index_->functions_of(unit);
  std::optional<EntryMap::Found> function = functions.find(address);
  if (!function) {
    damage = is_skeleton(unit) ? "its functions are in .dwo files" : functions.damage();
    return places;
  }
  std::vector<Dwarf_Die> calls = inlined_calls(function->entry, address, damage);
  for (; !calls.empty(); calls.pop_back()) {
    name_last(calls.back());
    chain.push_back({{},
                     index_->file_of(calls.back(), DW_AT_call_file),
                     static_cast<u32>(number_in(calls.back(), DW_AT_call_line))});
  }
  name_last(function->entry);
  return places;
}

std::optional<FunctionLines> LineReader::function_at(u64 address) {
  std::optional<EntryMap::Found> unit = index_->units.find(address);
  const std::optional<EntryMap::Found> function =
      unit ? index_->functions_of(unit->entry).find(address) : std::nullopt;
  if (!unit || !function) return std::nullopt;
  CallTree tree(function->entry, function->range);
  FunctionLines lines{function->range,
                      {.rows = index_->rows_of(unit->entry, function->range, tree)}};
  index_->add_calls(tree, lines.info);
  return lines;
}

std::optional<FunctionLines> LineReader::lines_in(Range code) {
  std::optional<EntryMap::Found> unit = index_->units.find(code.begin);
  if (!unit) return std::nullopt;
  FunctionLines lines{code, {.rows = index_->rows_of(unit->entry, code)}};
  // clang 19 may give a function's prologue no row. The unit's range then shows where it starts.
  if (auto& rows = lines.info.rows; rows[0].line == 0 && rows.size() > 1 && unit->range == code) {
    rows.erase(rows.begin());
    rows.front().offset = 0;
  }
  return lines.info.rows.front().line == 0 ? std::nullopt : std::optional(std::move(lines));
}

std::string_view LineReader::first_file_in(Range code) {
  std::string_view file;
  if (std::optional<EntryMap::Found> unit = index_->units.find(code.begin)) {
    for_each_row(unit->entry, code, [&](u64 /*address*/, Dwarf_Line* row) {
      file = index_->full_path(unit->entry, dwarf_linesrc(row, nullptr, nullptr));
      return false;
    });
  }
  return file;
}

}  // namespace jitinject::dwarf
