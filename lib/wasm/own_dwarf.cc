// .wasmtime.info has a directory of each module's sections, among structures that change with each
// release and have no tags. So a directory is known by its shape:
//
//   a flag, the code's start, the flag 1, a count, and for each section: an id, its start, its end
#include "wasm/own_dwarf.h"

#include <algorithm>
#include <optional>

#include "base/cursor.h"
#include "base/range.h"

namespace jitinject::wasm {
namespace {

using Directory = std::map<u8, Range>;

// The ids are gimli's. It has added some before .debug_str, which is the first of ours above 9.
std::map<std::string_view, Bytes> named_sections(const Directory& directory, Bytes dwarf) {
  std::map<int, std::string_view> names{{0, ".debug_abbrev"},
                                        {1, ".debug_addr"},
                                        {7, ".debug_info"},
                                        {8, ".debug_line"},
                                        {9, ".debug_line_str"}};
  std::optional<std::pair<u64, int>> strings;
  for (const auto& [id, range] : directory) {
    const std::pair<u64, int> entry(range.begin, id);
    if (id > 9 && (!strings || entry < *strings)) strings = entry;
  }
  if (const int id = strings ? strings->second : 0; id != 0) {
    names.insert({{id - 2, ".debug_ranges"},
                  {id - 1, ".debug_rnglists"},
                  {id, ".debug_str"},
                  {id + 1, ".debug_str_offsets"}});
  }
  std::map<std::string_view, Bytes> sections;
  for (const auto& [id, range] : directory) {
    if (names.contains(id)) sections[names[id]] = dwarf.subspan(range.begin, range.size());
  }
  return sections;
}

bool lie_end_to_end(const Directory& directory, u64 size) {
  std::vector<Range> ranges;
  for (const auto& [id, range] : directory) ranges.push_back(range);
  std::ranges::sort(ranges, {}, &Range::begin);
  const auto are_apart = [](Range a, Range b) { return a.end != b.begin; };
  return std::ranges::none_of(ranges, &Range::empty) && ranges.back().end <= size &&
         std::ranges::adjacent_find(ranges, are_apart) == ranges.end();
}

// Numbers are LEB128, or up to release 19 eight bytes.
std::optional<OwnDwarf> read_directory(Cursor& cursor, bool has_fixed_numbers, Bytes dwarf) {
  constexpr Range kLikelyCounts{3, 13};
  const auto read_number = [&] {
    return has_fixed_numbers ? cursor.read<u64>() : cursor.read_uleb();
  };
  if (cursor.read<u8>() > 1) return std::nullopt;
  const u64 code_start = read_number();
  if (cursor.read<u8>() != 1) return std::nullopt;
  const u64 count = read_number();
  if (!kLikelyCounts.contains(count)) return std::nullopt;
  Directory directory;
  for (u64 i = 0; i < count; ++i) {
    Range& range = directory[cursor.read<u8>()];
    range.begin = read_number();
    range.end = read_number();
  }
  if (!cursor.ok() || directory.size() != count || !lie_end_to_end(directory, dwarf.size()))
    return std::nullopt;
  return OwnDwarf{code_start, named_sections(directory, dwarf)};
}

}  // namespace

std::vector<OwnDwarf> find_own_dwarf(Bytes dwarf, Bytes info) {
  std::vector<OwnDwarf> found;
  for (size_t offset = 0; offset < info.size() && !dwarf.empty(); ++offset) {
    for (const bool has_fixed_numbers : {false, true}) {
      Cursor cursor(info.subspan(offset));
      std::optional<OwnDwarf> own = read_directory(cursor, has_fixed_numbers, dwarf);
      if (!own || !own->sections.contains(".debug_info")) continue;
      found.push_back(std::move(*own));
      offset += cursor.offset() - 1;
      break;
    }
  }
  std::ranges::stable_sort(found, {}, &OwnDwarf::code_start);
  return found;
}

}  // namespace jitinject::wasm
