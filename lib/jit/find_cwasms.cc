// With no profiler on, wasmtime writes no dump. Its compiled code has symbols all the same, whether
// the process mapped that as a file or `record` copied it out of the process.
#include <unistd.h>

#include <set>

#include "base/limits.h"
#include "io/paths.h"
#include "io/spool.h"
#include "jit/cwasm_copies.h"
#include "jit/find_sources.h"

namespace jitinject::jit {
namespace {

namespace fs = std::filesystem;
using model::Mapping;
using model::ProcessId;

// It spares opening each library.
bool may_be_cwasm(const Mapping& mapping) {
  const std::string_view name = mapping.path.substr(mapping.path.rfind('/') + 1);
  return mapping.kind == Mapping::Kind::kFile && mapping.executable &&
         std::ranges::count(wasm::kTextOffsets, mapping.file_offset) && !name.ends_with(".so") &&
         name.find(".so.") == std::string_view::npos;
}

class CwasmFinder {
 public:
  CwasmFinder(const Recording& recording, const dso::SearchPaths& places,
              std::vector<Source>& sources)
      : recording_(recording),
        processes_(recording.processes()),
        places_(places),
        sources_(sources) {
    for (const Source& source : sources) {
      if (source.file) logs_.emplace(source.process, source.file.get());
    }
  }

  void add_mapped() {
    std::map<std::pair<std::string_view, u64>, Opened> opened;  // by path and inode
    for (ProcessId id = 0; id < processes_.all().size(); ++id) {
      if (!processes_[id].sampled && !processes_[id].has_children) continue;
      for (const model::MappingId number : processes_.mappings_of(id)) {
        const Mapping& mapping = processes_.mappings()[number];
        if (!may_be_cwasm(mapping)) continue;
        const auto [entry, is_new] = opened.try_emplace({mapping.path, mapping.inode});
        if (is_new) entry->second = open_mapped(mapping);
        if (entry->second.is_verified &&
            entry->second.cwasm->text_place().begin == mapping.file_offset)
          add_source(entry->second, id, mapping);
      }
    }
  }

  void add_copies(const fs::path& folder) {
    if (access((folder / ".").c_str(), R_OK) != 0) return;
    std::vector<fs::path> paths = io::entries_of(folder);
    std::ranges::sort(paths);
    std::map<std::optional<io::FileId>, Opened> opened;
    for (const fs::path& path : paths) {
      const std::optional<Sighting> sighting = Sighting::in_file_name(path.filename().string());
      if (!sighting || !is_of_this_run(*sighting)) continue;
      const auto [entry, is_new] = opened.try_emplace(io::id_at(path));
      if (is_new) entry->second = open_copy(path);
      if (entry->second.cwasm) add_sighted(entry->second, *sighting);
    }
  }

  Cwasms take() { return std::move(cwasms_); }

 private:
  struct Opened {
    std::shared_ptr<const wasm::Cwasm> cwasm;
    io::FileVersion version;
    bool is_verified = false;  // Otherwise only a dump's code can show that it is the one that ran.
  };

  Opened keep(std::optional<elf::Reader> elf, const fs::path& path, io::FileVersion version) {
    const auto cwasm = elf ? wasm::Cwasm::read(std::move(*elf), path) : nullptr;
    if (cwasm) cwasms_.push_back(cwasm);
    return {cwasm, std::move(version), cwasm != nullptr};
  }

  Opened open_mapped(const Mapping& mapping) {
    const Target target = recording_.header().target().value_or(perfdata::host_target());
    dso::Found found = dso::find_binary({.path = std::string(mapping.path),
                                         .machine = target.machine,
                                         .inode = mapping.inode,
                                         .generation = mapping.generation},
                                        places_);
    Opened opened = keep(std::move(found.elf), found.path, found.version);
    opened.is_verified &= !found.is_unverified;
    return opened;
  }

  Opened open_copy(const fs::path& path) {
    try {
      std::optional<io::File> file = io::open_untrusted(path, places_.trust);
      if (!file) return {};
      const auto version = io::FileVersion::of(file->status());
      const io::File plain = io::as_plain_file(std::move(*file), [](Bytes) {});
      return keep(elf::Reader::open(plain.descriptor()), path, version);
    } catch (const Error&) {
      return {};  // The findings will say that the code has no names, or no lines.
    }
  }

  bool is_of_this_run(const Sighting& sighting) const {
    return recording_.scan().times.distance_to({sighting.first, sighting.last}) <
           Sighting::kLongestGap;
  }

  // Other code may have come and gone between two looks, so a mapping counts only if a look must
  // have fallen within it.
  void add_sighted(const Opened& opened, const Sighting& sighting) {
    for (u64 time = sighting.first; time <= sighting.last && time != UINT64_MAX;) {
      const std::optional<ProcessId> process = processes_.find(sighting.pid, time);
      if (!process) return;
      const model::MappingCover cover = processes_.mapping_at(*process, sighting.address, time);
      const bool was_seen = time == sighting.first || cover.times.contains(sighting.last) ||
                            cover.times.size() >= Sighting::kLongestGap;
      if (was_seen && cover.mapping && cover.mapping->kind == Mapping::Kind::kAnonymous &&
          cover.mapping->range.begin == sighting.address)
        add_source(opened, maker_of(*cover.mapping, *process), *cover.mapping);
      time = cover.times.end;
    }
  }

  ProcessId maker_of(const Mapping& mapping, ProcessId process) const {
    while (mapping.time < processes_[process].lifetime.begin && processes_[process].forked_from)
      process = processes_[process].forked_from.value_or(0);
    return process;
  }

  bool is_logged(ProcessId process, u64 address) const {
    const auto [first, end] = logs_.equal_range(process);
    return std::any_of(first, end, [&](const auto& log) {
      return std::ranges::binary_search(log.second->sorted_starts(), address);
    });
  }

  // A dump or a map has whole names, which a symbol may not.
  void add_source(const Opened& opened, ProcessId process, const Mapping& mapping) {
    const u64 text_size = opened.cwasm->text_place().size();
    if (text_size > mapping.range.size() ||
        mapping.range.size() - text_size >= wasm::kTextOffsets.back() ||
        was_injected(processes_, processes_[process].pid) || !described_.insert(&mapping).second)
      return;
    std::vector<jitdump::MapEntry> entries;
    for (size_t number = 0; number < opened.cwasm->function_count(); ++number) {
      const auto [code, symbol] = opened.cwasm->function(number);
      const u64 address = mapping.range.begin + code.begin;
      if (!code.empty() && code.size() <= limits::kFunctionSize && !is_logged(process, address))
        entries.push_back({address, static_cast<u32>(code.size()), symbol});
    }
    if (entries.empty()) return;
    const LoadedCwasm loaded{opened.cwasm, mapping.range.begin, mapping.time};
    sources_.push_back(
        {.kind = SourceKind::kCwasm,
         .process = process,
         .file = std::make_shared<JitFile>(loaded, opened.version, std::move(entries))});
  }

  const Recording& recording_;
  const model::Processes& processes_;
  const dso::SearchPaths& places_;
  std::vector<Source>& sources_;
  std::multimap<ProcessId, JitFile*> logs_;  // the dumps and maps
  std::set<const Mapping*> described_;
  Cwasms cwasms_;
};

}  // namespace

Cwasms find_cwasms(const Recording& recording, const SourceOptions& options,
                   const dso::SearchPaths& places, const FileLocator& locator,
                   std::vector<Source>& sources) {
  CwasmFinder finder(recording, places, sources);
  finder.add_mapped();
  if (!options.copies.empty()) {
    finder.add_copies(options.copies);
  } else {
    for (const fs::path& folder : locator.folders()) finder.add_copies(folder / kCopiesFolder);
  }
  return finder.take();
}

}  // namespace jitinject::jit
