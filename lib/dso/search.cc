#include "dso/search.h"

#include <sys/auxv.h>
#include <zlib.h>

#include "base/error.h"
#include "base/text.h"
#include "model/process.h"

namespace jitinject::dso {
namespace {

namespace fs = std::filesystem;

fs::path build_id_path(Bytes build_id) {
  const std::string id = to_hex(build_id);
  return fs::path(".build-id") / id.substr(0, 2) / id.substr(2);
}

Found open_elf(const fs::path& path, const SearchPaths& places) {
  try {
    const std::optional<io::File> file = io::open_untrusted(path, places.trust);
    if (!file) return {};
    const auto version = io::FileVersion::of(file->status());
    return {elf::Reader::open(file->descriptor()), path, version};
  } catch (const Error&) {
    return {};  // Another place may have it.
  }
}

std::optional<elf::Reader> own_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives its address as a number.
  const auto* start = reinterpret_cast<const u8*>(getauxval(AT_SYSINFO_EHDR));
  if (!start || start[EI_CLASS] != ELFCLASS64) return std::nullopt;
  const auto header = load<Elf64_Ehdr>(start);
  const u64 size = header.e_shoff + (u64{header.e_shnum} * header.e_shentsize);
  return elf::Reader::from_bytes({start, start + size});
}

bool fits(const elf::Reader& elf, const DsoId& wanted) {
  // A debug file has the build id too, but no code.
  if (!elf.section_addresses(".text").empty() && elf.section(".text").empty()) return false;
  if (!wanted.build_id.empty()) return is_same_build(wanted.build_id, elf.build_id());

  const u16 machine = elf.target().machine;
  const bool can_run = machine == wanted.machine ||
                       (wanted.machine == EM_X86_64 && machine == EM_386) ||
                       (wanted.machine == EM_AARCH64 && machine == EM_ARM);
  const std::vector<elf::Segment> segments = elf.segments();
  const auto is_mapped = [&](const elf::Segment& segment) {
    return segment.executable && segment.offsets.overlaps(wanted.mapped);
  };
  // Older releases of perf give their images of JIT code no segments.
  return can_run && (segments.empty() || std::ranges::any_of(segments, is_mapped));
}

std::vector<fs::path> binary_paths(const DsoId& wanted, const SearchPaths& places) {
  std::vector<fs::path> paths;
  for (const fs::path& entry : cache_entries(wanted.build_id, places))
    paths.insert(paths.end(), {entry / "elf", entry / "vdso", entry});
  if (!wanted.path.starts_with('/')) return paths;

  const fs::path recorded = model::path_on_disk(wanted.path);
  const std::optional<fs::path>& symfs = places.options.symfs;
  if (symfs)
    paths.insert(paths.end(), {*symfs / recorded.relative_path(), *symfs / recorded.filename()});
  paths.push_back(places.beside_input / recorded.filename());
  // In these cases the path probably leads to another build, and only an id can tell.
  const bool is_doubtful = symfs || recorded.native() != wanted.path;
  if (places.trust.use_recorded_paths && (!is_doubtful || !wanted.build_id.empty()))
    paths.push_back(recorded);
  return paths;
}

// The places that gdb's manual lists under "Separate Debug Dsos", and then ours.
std::vector<fs::path> debug_paths(const DsoId& wanted, const elf::Reader& binary,
                                  const fs::path& binary_path, const SearchPaths& places) {
  std::vector<fs::path> roots;
  if (places.options.symfs) roots.push_back(*places.options.symfs);
  if (places.trust.use_recorded_paths) roots.emplace_back("/");

  std::vector<fs::path> paths;
  if (const Bytes id = binary.build_id(); !id.empty()) {
    for (const fs::path& root : roots)
      paths.push_back((root / "usr/lib/debug" / build_id_path(id)).concat(".debug"));
    for (const fs::path& entry : cache_entries(id, places)) paths.push_back(entry / "debug");
  }
  const fs::path recorded = fs::path(model::path_on_disk(wanted.path)).relative_path();
  const std::optional<elf::DebugLink> link = binary.debug_link();
  const fs::path name =
      link ? fs::path(link->name).filename() : recorded.filename().concat(".debug");
  std::vector<fs::path> folders{binary_path.parent_path(), places.beside_input};
  for (const fs::path& root : roots) {
    folders.push_back(root / recorded.parent_path());
    folders.push_back(root / "usr/lib/debug" / recorded.parent_path());
  }
  for (const fs::path& folder : folders)
    paths.insert(paths.end(), {folder / name, folder / ".debug" / name});
  return paths;
}

bool describes(const elf::Reader& debug, const elf::Reader& binary) {
  if (debug.section(".symtab").empty() && debug.section(".debug_info").empty()) return false;
  if (!binary.build_id().empty()) return std::ranges::equal(debug.build_id(), binary.build_id());
  const std::optional<elf::DebugLink> link = binary.debug_link();
  return link && crc32_z(0, debug.bytes().data(), debug.bytes().size()) == link->checksum;
}

}  // namespace

bool is_same_build(Bytes recorded, Bytes actual) {
  constexpr size_t kKept = 20;
  const auto padded = [](Bytes id) {
    Buffer bytes(id.begin(), id.end());
    bytes.resize(kKept);
    return bytes;
  };
  return !actual.empty() && padded(recorded) == padded(actual);
}

std::vector<fs::path> cache_entries(Bytes build_id, const SearchPaths& places) {
  std::vector<fs::path> entries;
  if (build_id.empty()) return entries;
  const auto& [symfs, cache] = places.options;
  if (cache) entries.push_back(*cache / build_id_path(build_id));
  if (symfs) entries.push_back(*symfs / ".debug" / build_id_path(build_id));
  return entries;
}

Found find_binary(const DsoId& wanted, const SearchPaths& places) {
  Found found{.saw_other_build = wanted.is_ambiguous};
  if (wanted.is_ambiguous) return found;
  for (const fs::path& path : binary_paths(wanted, places)) {
    Found candidate = open_elf(path, places);
    if (candidate.elf && fits(*candidate.elf, wanted)) return candidate;
    require_unchanged(candidate);
    found.saw_other_build |= candidate.elf.has_value();
  }
  if (wanted.path == "[vdso]" && (places.ran_this_kernel || !wanted.build_id.empty())) {
    if (std::optional<elf::Reader> elf = own_vdso(); elf && fits(*elf, wanted))
      return {std::move(elf), {}};
  }
  return found;
}

Found find_debug_file(const DsoId& wanted, const elf::Reader& binary, const fs::path& binary_path,
                      const SearchPaths& places) {
  for (const fs::path& path : debug_paths(wanted, binary, binary_path, places)) {
    Found debug = open_elf(path, places);
    if (debug.elf && describes(*debug.elf, binary)) return debug;
    require_unchanged(debug);
  }
  return {};
}

void require_unchanged(const Found& found) {
  if (found.version.now_at(found.path) != found.version) throw FileChanged(found.path.string());
}

}  // namespace jitinject::dso
