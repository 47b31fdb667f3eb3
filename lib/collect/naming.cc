#include "collect/naming.h"

#include <fmt/format.h>
#include <malloc.h>

#include <atomic>
#include <unordered_map>
#include <unordered_set>

#include "base/fingerprint.h"
#include "base/radix_sort.h"
#include "base/text.h"
#include "jit/recognition.h"
#include "runtimes/symbols.h"

namespace jitinject::collect {
namespace {

using advice::Missing;
using profile::Module;

std::shared_ptr<const Module> make_module(std::string_view path, Bytes build_id = {},
                                          Range addresses = {}, u64 file_offset = 0) {
  return std::make_shared<const Module>(
      Module{printable(path), to_hex(build_id), addresses.begin, addresses.end, file_offset});
}

void set_name(NamedSite& site, std::string_view name, std::string_view path, u64 offset) {
  if (site.places.empty()) site.places.emplace_back();
  site.places.back().function = name;
  if (name.empty())
    site.stand_in = fmt::format("{}+{:#x}", path.substr(path.rfind('/') + 1), offset);
}

Missing missing_in_jit_code(std::string_view symbol, const runtimes::Runtime* runtime) {
  if (runtimes::find_interpreter(symbol, runtime)) return Missing::kInterpretedName;
  return runtimes::may_hide_its_caller(symbol) ? Missing::kCaller : Missing::kNothing;
}

void set_places(NamedSite& site, dwarf::Places places) {
  site.places = std::move(places.chain);
  site.damage = places.damage;
}

std::shared_ptr<const Module> module_of(dso::Dso& file) {
  const Range offsets = file.mapped_offsets();
  return make_module(file.recorded_path(), file.build_id(),
                     Range::sized(file.load_base() + offsets.begin, offsets.size()), offsets.begin);
}

std::vector<u64> offsets_to_look_up(std::span<const Site> sites, Words ids) {
  std::vector<u64> offsets;
  for (const u32 id : ids) {
    offsets.push_back(sites[id].offset);
    if (sites[id].is_return) offsets.push_back(sites[id].instruction());
  }
  return offsets;
}

// An image cannot hold an empty file name, and has another in its place.
std::string_view as_in_dump(std::string_view file) { return file == kNoFileName ? "" : file; }

Missing missing_for(const NamedSite& site, dso::Dso& file, const dso::DsoSymbols& names) {
  const bool is_on_disk = file.recorded_path().starts_with('/');
  if (!file.binary() && (is_on_disk || file.recorded_path() == "[vdso]"))
    return file.saw_other_build() ? Missing::kRightBuild : Missing::kFile;
  if (site.damage) return Missing::kDebugData;
  if (site.missing != Missing::kNothing) return site.missing;
  if (file.is_unverified()) return Missing::kVerification;
  if (runtimes::may_hide_its_caller(site.places.back().function)) return Missing::kCaller;
  if (!site.has_name())
    return is_on_disk && names.is_stripped() ? Missing::kSymbolTable : Missing::kSymbol;
  return site.places.size() > 1 && names.lacks_dwz_file() ? Missing::kDwzFile : Missing::kNothing;
}

// By where a JIT function starts, its first file and the hash of its code.
using JitFacts = std::unordered_map<u64, std::pair<std::string_view, u32>>;

// For a site in an image.
void set_jit_places(NamedSite& named, const Site& site, const dso::DsoSymbols::Symbol& symbol,
                    dso::DsoSymbols& names, JitFacts& known) {
  const auto [facts, is_new] = known.try_emplace(symbol.start);
  if (is_new)
    facts->second = {as_in_dump(names.first_file_of(symbol)), hash_of_code(names.code_of(symbol))};
  std::tie(named.first_file, named.code_hash) = facts->second;
  named.size = symbol.size;
  dwarf::Places places = names.places_at(site.instruction());
  named.is_as_compiled = !places.chain.empty() && !places.has_declarations;
  set_places(named, std::move(places));
  for (SourcePosition& place : named.places) place.file = as_in_dump(place.file);
}

}  // namespace

Namer::Namer(const dso::KallsymsOptions& kallsyms, bool native_lines)
    : kallsyms_(kallsyms), native_lines_(native_lines) {}

// The tasks that name sites can then read what this has found.
void Namer::find_runtimes() {
  const model::Processes& processes = session_->recording().processes();
  runtimes_ = std::make_unique<jit::ProcessRuntimes>(processes);
  image_owners_.clear();
  for (model::ProcessId id = 0; id < processes.all().size(); ++id) {
    for (const model::MappingId mapping : processes.mappings_of(id)) {
      if (processes.mappings()[mapping].kind == model::Mapping::Kind::kJitImage)
        image_owners_.emplace(mapping, id);
    }
  }
  for (const Site& site : sites_) {
    if (site.kind == Site::kJit) runtimes_->find(session_->functions().process_of(site.within));
    if (site.kind == Site::kMapped && image_owners_.contains(site.within))
      runtimes_->find(image_owners_.at(site.within));
  }
}

const runtimes::Runtime* Namer::writer_of(std::string_view symbol, model::ProcessId process) const {
  return symbol.empty() ? nullptr : runtimes::writer_of(symbol, runtimes_->at(process));
}

void Namer::name_jit_sites(Words ids) {
  const auto module = make_module(Module::kJit);
  const std::unique_ptr<model::FunctionReader> reader = session_->functions().reader();
  std::deque<std::string>& texts = jit_texts_.local();
  std::unordered_set<std::string_view> files;
  const auto kept = [&](std::string_view file) {
    const auto known = files.find(file);
    return known != files.end() ? *known : *files.insert(texts.emplace_back(file)).first;
  };

  std::optional<model::FunctionId> current;
  std::string_view name;
  NamedSite of_function{.module = module, .kind = CodeKind::kJit};
  std::unique_ptr<DebugInfo> info;
  for (const u32 id : ids) {
    const Site& site = sites_[id];
    if (std::exchange(current, site.within) != site.within) {
      const model::Function function = reader->read(site.within);
      info = table_->take_debug_info(site);
      if (!info) {
        info = std::make_unique<DebugInfo>();
        session_->debug_info().read(site.within, function, *reader, *info);
      }
      name = texts.emplace_back(info->symbol.empty() ? function.name : info->symbol);
      if (name.empty()) name = kNoSymbolName;
      of_function.runtime = writer_of(name, session_->functions().process_of(site.within));
      of_function.missing = missing_in_jit_code(name, of_function.runtime);
      of_function.first_file = info->rows.empty() ? "" : kept(info->rows.front().file);
      of_function.code_hash = hash_of_code(function.code);
      of_function.size = session_->functions().extent_of(site.within).size();
    }
    NamedSite& named = named_[id] = of_function;
    named.places = debuginfo::chain_at(*info, site.instruction());
    for (SourcePosition& place : named.places) place.file = kept(place.file);
    set_name(named, name, module->path, site.offset);
  }
}

void Namer::name_anonymous_sites(Words ids) {
  const auto unknown = make_module(Module::kUnknown);
  const auto jit = make_module(Module::kJit);
  for (const u32 id : ids) {
    const Site& site = sites_[id];
    if (site.kind == Site::kUnknown) {
      named_[id] = {.module = unknown,
                    .missing = Missing::kMapping,
                    .places = {SourcePosition{}},
                    .stand_in = unknown->path};
      continue;
    }
    const std::string_view path = session_->recording().processes().mappings()[site.within].path;
    named_[id] = {.module = jit, .kind = CodeKind::kJit};
    set_name(named_[id], {}, path == "//anon" || path.empty() ? "[anon]" : path, site.offset);
  }
}

const dso::KernelSymbols& Namer::read_kernel_symbols() {
  return kernel_.emplace(session_->recording(), session_->search_paths(), kallsyms_);
}

void Namer::name_kernel_sites(Words ids) {
  const dso::KernelSymbols& kernel = kernel_ ? *kernel_ : read_kernel_symbols();
  const model::Mapping elsewhere{.path = "[kernel]"};
  std::map<const model::Mapping*, std::shared_ptr<const Module>> modules;
  for (const u32 id : ids) {
    const u64 address = sites_[id].offset;
    const model::Mapping* mapping = kernel.mapping_at(address);
    if (!mapping) mapping = &elsewhere;
    std::shared_ptr<const Module>& module = modules[mapping];
    if (!module) module = make_module(mapping->path, mapping->build_id, mapping->range);

    NamedSite& named = named_[id] = {module, address, CodeKind::kKernel};
    // Not one byte back: the kernel's entry code pushes return addresses that start functions.
    std::string_view name = kernel_names_.keep(kernel.name_at(address));
    // Code that comes and goes may be other code in kallsyms.
    const u32 ksymbol = sites_[id].within;
    if (ksymbol != 0)
      name = ksymbol == Site::kBeforeKsymbol
                 ? ""
                 : session_->recording().scan().ksymbols[ksymbol - 1].name;
    set_name(named, name, mapping->path, address - mapping->range.begin);
    if (name.empty())
      named.missing = kernel.has_symbols() ? Missing::kSymbol : Missing::kKernelSymbols;
  }
}

void Namer::name_file_sites(Words ids, dso::Dso& file, KnownFile& known) {
  const std::scoped_lock lock(file.mutex());
  if (!known.names) known.names = std::make_unique<dso::DsoSymbols>(file);
  known.names->prepare_for(offsets_to_look_up(sites_, ids));
  const bool is_jit = session_->recording().processes().mappings()[sites_[ids[0]].within].kind ==
                      model::Mapping::Kind::kJitImage;
  if (!known.module)
    known.module = is_jit && file.binary() ? make_module(Module::kJit) : module_of(file);

  JitFacts jit_facts;
  for (const u32 id : ids) {
    const Site& site = sites_[id];
    // JIT code is looked up exactly, as it is before injection.
    u64 offset = is_jit ? site.offset : site.instruction();
    dso::DsoSymbols::Symbol symbol = known.names->symbol_at(offset);
    if (symbol.name.empty()) symbol = known.names->symbol_at(offset = site.offset);

    NamedSite& named = named_[id] = {known.module};
    named.kind = is_jit ? CodeKind::kJit : CodeKind::kNative;
    named.has_build_id = file.has_recorded_build_id();
    named.is_stub = symbol.is_stub;
    if (is_jit) {
      set_jit_places(named, site, symbol, *known.names, jit_facts);
    } else {
      named.address = file.load_base() + offset;
      named.start = symbol.start;
      if (native_lines_) set_places(named, known.names->places_at(offset));
    }
    if (symbol.name.empty() && !named.places.empty()) symbol.name = named.places.back().function;
    set_name(named, symbol.name, file.recorded_path(), site.offset);
    if (const auto owner = image_owners_.find(site.within); owner != image_owners_.end()) {
      named.runtime = writer_of(symbol.name, owner->second);
      named.missing = missing_in_jit_code(symbol.name, named.runtime);
    }
    named.missing = missing_for(named, file, *known.names);
  }
}

std::vector<u32> Namer::name_all_but_kernel(const dso::DsosByMapping& dsos) {
  const std::span<const Site> sites = sites_;
  std::vector<u32> jit;
  std::vector<u32> kernel;
  std::vector<u32> anonymous;
  std::map<dso::Dso*, std::vector<u32>> by_file;
  for (u32 id = 0; id < sites.size(); ++id) {
    const Site& site = sites[id];
    if (site.kind == Site::kMapped && dsos[site.within]) {
      by_file[dsos[site.within]].push_back(id);
    } else if (site.kind == Site::kJit) {
      jit.push_back(id);
    } else {
      (site.kind == Site::kKernel ? kernel : anonymous).push_back(id);
    }
  }
  radix_sort(std::span(jit), [&](u32 id) { return sites[id].within; });

  named_.assign(sites.size(), {});
  std::vector<std::function<void()>> tasks{[&] { name_anonymous_sites(anonymous); }};
  for (const auto& entry : by_file) {
    tasks.emplace_back(
        [&, known = &files_[entry.first]] { name_file_sites(entry.second, *entry.first, *known); });
  }
  const auto first_of_jit = std::ssize(tasks);
  // A task has whole functions, so that each one's lines are read once.
  for (size_t first = 0, end = 0; first < jit.size(); first = end) {
    end = std::min(first + kBlockSize, jit.size());
    while (end < jit.size() && sites[jit[end]].within == sites[jit[end - 1]].within) ++end;
    tasks.emplace_back([&, first, end] { name_jit_sites(Words(jit).subspan(first, end - first)); });
  }
  // Native lines take the most memory, so by then the JIT's should have been freed.
  if (native_lines_) std::ranges::rotate(tasks, tasks.begin() + first_of_jit);
  // In this order, so that the long tasks do not wait for one another on one thread.
  std::atomic<size_t> next = 0;
  parallel_for(tasks.size(), [&](size_t /*task*/) { tasks[next++](); });
  return kernel;
}

std::vector<NamedSite> Namer::name(session::Session& session,
                                   const std::function<void(session::SiteTable&)>& find_sites) {
  session_ = &session;
  jit_texts_ = {};
  std::vector<u32> in_kernel;
  run_beside(
      [&] {
        // perf leaves these out if it samples only user code.
        if (!session.recording().scan().kernel_mappings.empty()) read_kernel_symbols();
      },
      [&] {
        session::SiteTable table(session);
        find_sites(table);
        table_ = &table;
        sites_ = table.take_all();
        find_runtimes();
        in_kernel = name_all_but_kernel(session.dsos());
      });
  if (!in_kernel.empty()) name_kernel_sites(in_kernel);
  kernel_.reset();
  if (is_last_recording_) kallsyms_ = dso::KallsymsFiles({});
  sites_ = std::vector<Site>();
  // Native lines make this the peak of memory, and what was just freed lies in other threads'
  // heaps.
  if (native_lines_) malloc_trim(0);
  return std::move(named_);
}

}  // namespace jitinject::collect
