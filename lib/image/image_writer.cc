#include "image/image_writer.h"

#include "base/append.h"
#include "base/error.h"
#include "base/image_signature.h"
#include "base/parallel.h"
#include "base/text.h"
#include "elf/writer.h"
#include "image/shard.h"

namespace jitinject::image {
namespace {

using dwarf::EhFrameWriter;

constexpr size_t kShardFunctions = 1024;

// The sections that follow .text, in file order. Each has a fixed start, a part from every shard,
// and perhaps a fixed end.
enum Table : u8 {
  kFrameIndex,
  kFrames,
  kSymbols,
  kNames,
  kAddresses,
  kLine,
  kInfo,
  kAranges,
  kTableCount
};
using Offsets = std::array<u64, kTableCount>;

// samply takes a jitted-*.so to hold one function, and labels all its frames with the first
// function symbol. This undefined one comes first, and looks like no runtime's, so that samply
// labels nothing and looks each address up.
constexpr std::string_view kFirstSymbol = "jitinject_image";

AddressRow row_of(const Placement& placement, const ImagePlan& plan, const model::CodeSet& set,
                  const model::Span& span) {
  return {placement.offset_of(set.id_of(span)) - plan.in_window.begin, span.range.begin, span.time,
          static_cast<u32>(span.range.size()), set.pid_of(span)};
}

// In image order.
std::vector<AddressRow> rows_of_aliases(const Placement& placement, const ImagePlan& plan,
                                        const LoadMarks& marks) {
  std::vector<AddressRow> rows;
  for (const Alias& alias : placement.aliases()) {
    if (marks[alias.load()] && alias.set->target == plan.target)
      rows.push_back(row_of(placement, plan, *alias.set, *alias.span));
  }
  std::ranges::stable_sort(rows, {}, &AddressRow::image_address);
  return rows;
}

std::vector<Shard> cut_into_shards(const Placement& placement, const ImagePlan& plan,
                                   const LoadMarks& marks) {
  struct Slice {
    const model::CodeSet* set;
    std::span<const u32> spans;
  };
  std::vector<BigArray<u32>> marked(plan.sets.size());
  parallel_for(marked.size(), [&](size_t number) {
    const PlacedSet& placed = plan.sets[number];
    marked[number] = parallel_select(
        placed.order.size(),
        [&](size_t i) { return marks[placed.set->first_load + placed.order[i]] != 0; },
        [&](size_t i) { return placed.order[i]; });
  });
  std::vector<Slice> slices;
  for (size_t number = 0; number < marked.size(); ++number) {
    for (std::span<const u32> rest = marked[number]; !rest.empty();
         rest = rest.subspan(slices.back().spans.size())) {
      slices.push_back({plan.sets[number].set, rest.first(std::min(rest.size(), kShardFunctions))});
    }
  }

  const std::vector<AddressRow> aliases = rows_of_aliases(placement, plan, marks);
  std::vector<Shard> shards(slices.size());
  parallel_for(slices.size(), [&](size_t number) {
    const auto& [set, spans] = slices[number];
    Shard& shard = shards[number];
    shard.rows.reserve(spans.size());
    shard.functions.reserve(spans.size());
    for (const u32 index : spans) {
      const model::Span& span = set->index.spans()[index];
      const AddressRow row = row_of(placement, plan, *set, span);
      shard.rows.push_back(row);
      for (const AddressRow& alias :
           std::ranges::equal_range(aliases, row.image_address, {}, &AddressRow::image_address)) {
        shard.rows.push_back(alias);
      }
      shard.functions.resize(shard.rows.size(), span.item);
    }
  });
  return shards;
}

class TableWriter {
 public:
  TableWriter(const io::File& file, Target target, std::vector<Shard>& shards)
      : file_(file), target_(target), shards_(shards), starts_(shards.size()) {
    text_ = {kPageSize, kPageSize};
    if (!shards.empty())
      text_.end = shards.back().rows.back().image_address + shards.back().rows.back().size;

    const Offsets lead{EhFrameWriter::kHeaderSize, 0, 2 * elf::symbol_size(target),
                       kFirstSymbol.size() + 2, sizeof(AddressTableHeader)};
    // A byte apart, so that a return address at the end of the code is in no other section.
    u64 end = text_.end + 1;
    for (size_t table = 0; table < kTableCount; ++table) {
      places_[table].begin = align_up(end, 8);
      end = places_[table].begin + lead[table];
      for (size_t shard = 0; shard < shards.size(); ++shard) {
        starts_[shard][table] = std::exchange(end, end + sizes_of(shards[shard])[table]);
      }
      if (table == kFrames) end += EhFrameWriter::kTerminatorSize;
      places_[table].end = end;
      if (places_[table].size() > UINT32_MAX || (table == kFrames && end > INT32_MAX)) {
        throw Error(file.name(), "a table of the image would be too large for ELF");
      }
    }
  }

  u64 mapped_size() const { return align_up(places_[kFrames].end, kPageSize); }

  void write(u64 window, Bytes build_id) const {
    parallel_for(shards_.size(),
                 [&](size_t shard) { write_parts(shards_[shard], starts_[shard]); });
    const u64 frame_count =
        (places_[kFrameIndex].size() - EhFrameWriter::kHeaderSize) / EhFrameWriter::kRowSize;
    file_.write_at(
        places_[kFrameIndex].begin,
        EhFrameWriter::header(places_[kFrameIndex].begin, places_[kFrames].begin, frame_count));
    write_first_symbol();
    const AddressTableHeader header{.row_size = sizeof(AddressRow), .window = window};
    file_.write_at(places_[kAddresses].begin, object_bytes(header));

    // .eh_frame is there even if empty: only then does perf fall back to the frame pointer.
    std::vector<elf::Section> sections{
        {".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, text_, 64},
        {".eh_frame_hdr", SHT_PROGBITS, SHF_ALLOC, places_[kFrameIndex], 4},
        {".eh_frame", SHT_PROGBITS, SHF_ALLOC, places_[kFrames], 8},
        {".symtab", SHT_SYMTAB, 0, places_[kSymbols], 8, elf::symbol_size(target_), ".strtab"},
        {".strtab", SHT_STRTAB, 0, places_[kNames]},
        {kAddressSection, SHT_PROGBITS, 0, places_[kAddresses], 8},
    };
    if (!places_[kLine].empty()) {
      const Buffer abbreviations = dwarf::CompileUnit::abbreviations();
      file_.write_at(places_[kAranges].end, abbreviations);
      sections.insert(sections.end(),
                      {{".debug_line", SHT_PROGBITS, 0, places_[kLine]},
                       {".debug_info", SHT_PROGBITS, 0, places_[kInfo]},
                       {".debug_aranges", SHT_PROGBITS, 0, places_[kAranges]},
                       {".debug_abbrev", SHT_PROGBITS, 0,
                        Range::sized(places_[kAranges].end, abbreviations.size())}});
    }
    const elf::Headers headers = elf::make_headers(target_, sections, build_id);
    file_.write_at(0, headers.front);
    file_.write_at(sections.back().place.end, headers.back);
  }

 private:
  // Each of the two tables starts with an empty entry.
  void write_first_symbol() const {
    Buffer symbol;
    elf::append_function_symbol(symbol, target_, 1, {}, SHN_UNDEF);
    file_.write_at(places_[kSymbols].begin + symbol.size(), symbol);
    file_.write_at(places_[kNames].begin + 1, text_bytes(kFirstSymbol));
  }

  Offsets sizes_of(const Shard& shard) const {
    return {shard.frames.row_count() * EhFrameWriter::kRowSize,
            shard.frames.size(),
            shard.rows.size() * elf::symbol_size(target_),
            shard.names.size(),
            shard.rows.size() * sizeof(AddressRow),
            shard.lines.line.size(),
            shard.lines.info.size(),
            shard.lines.aranges.size()};
  }

  Buffer symbols_of(const Shard& shard, u32 first_name) const {
    Buffer symbols;
    symbols.reserve(shard.rows.size() * elf::symbol_size(target_));
    size_t name = 0;
    for (size_t i = 0; i < shard.rows.size(); ++i) {
      const AddressRow& row = shard.rows[i];
      if (i > 0 && !shard.is_alias(i))
        name += text_to_nul(Bytes(shard.names).subspan(name)).size() + 1;
      elf::append_function_symbol(symbols, target_, first_name + name,
                                  Range::sized(row.image_address, row.size),
                                  elf::kFirstSectionIndex);
    }
    return symbols;
  }

  void write_parts(Shard& shard, const Offsets& at) const {
    const auto within = [&](Table table) {
      return static_cast<u32>(at[table] - places_[table].begin);
    };
    shard.lines.link(within(kLine), within(kInfo));
    file_.write_at(at[kFrameIndex], shard.frames.rows_for(at[kFrames], places_[kFrameIndex].begin));
    file_.write_at(at[kFrames], shard.frames.entries_at(at[kFrames]));
    file_.write_at(at[kSymbols], symbols_of(shard, within(kNames)));
    file_.write_at(at[kNames], shard.names);
    file_.write_at(at[kAddresses], array_bytes(shard.rows));
    file_.write_at(at[kLine], shard.lines.line);
    file_.write_at(at[kInfo], shard.lines.info);
    file_.write_at(at[kAranges], shard.lines.aranges);
  }

  const io::File& file_;
  Target target_;
  std::vector<Shard>& shards_;
  Range text_;
  std::array<Range, kTableCount> places_{};
  std::vector<Offsets> starts_;
};

BuildId build_id_of(const std::vector<Shard>& shards, Target target, u64 window) {
  Hasher hasher;
  const std::array<u64, 4> facts{kAddressTableVersion, target.machine, target.word_size, window};
  hasher.add(object_bytes(facts));
  hasher.add(text_bytes(kFirstSymbol));
  for (const Shard& shard : shards) hasher.add(shard.digest);
  BuildId id{};
  std::ranges::copy(kBuildIdSignature, std::ranges::copy(hasher.digest(), id.begin()).out);
  return id;
}

}  // namespace

WrittenImage write_image(const io::File& file, const Placement& placement, const ImagePlan& plan,
                         const LoadMarks& marks, const debuginfo::Provider& functions, u64 window) {
  std::vector<Shard> shards = cut_into_shards(placement, plan, marks);
  dwarf::EhFrameReader frames(plan.target.word_size);
  PerWorker<Buffer> scratch;
  parallel_for(shards.size(), [&](size_t shard) {
    shards[shard].gather(functions, frames, plan.target.word_size, file, scratch.local());
  });

  const u64 own_window = window ? window + plan.in_window.begin : 0;
  const TableWriter tables(file, plan.target, shards);
  WrittenImage image{build_id_of(shards, plan.target, own_window), tables.mapped_size(), 0};
  tables.write(own_window, image.build_id);
  for (const Shard& shard : shards) image.functions += shard.rows.size();
  return image;
}

std::string default_name(const BuildId& build_id) {
  return "jitted-" + to_hex(Bytes(build_id).first(8)) + ".so";
}

}  // namespace jitinject::image
