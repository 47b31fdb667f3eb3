#include "dso/search.h"

#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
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
    long generation = 0;  // It stays 0 on a file system that has none.
    ioctl(file->descriptor(), FS_IOC_GETVERSION, &generation);
    return {.elf = elf::Reader::open(file->descriptor()),
            .path = path,
            .version = version,
            .generation = static_cast<u32>(generation)};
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

// Without a build id, only its inode ties the file at the recorded path to the recording. A file
// that the user has put elsewhere is taken on trust.
bool is_judged_by_inode(const Found& found, const DsoId& wanted, const SearchPaths& places) {
  std::error_code ignored;
  return wanted.build_id.empty() && wanted.inode != 0 && !places.options.symfs &&
         fs::canonical(found.path, ignored) == wanted.path;
}

bool has_recorded_inode(const Found& found, const DsoId& wanted) {
  // overlayfs may number its layers in the upper bits.
  return static_cast<u32>(found.version.id.inode) == static_cast<u32>(wanted.inode) &&
         (!found.generation || !wanted.generation || found.generation == wanted.generation);
}

std::vector<fs::path> binary_paths(const DsoId& wanted, const SearchPaths& places) {
  std::vector<fs::path> paths;
  for (const fs::path& entry : cache_entries(wanted.build_id, places))
    paths.insert(paths.end(), {entry / "elf", entry / "vdso", entry});
  if (!wanted.path.starts_with('/')) return paths;

  const fs::path recorded = model::path_on_disk(wanted.path);
  const std::optional<fs::path>& symfs = places.options.symfs;
  if (recorded.native().starts_with(model::kMemfdPrefix))
    paths.push_back(places.beside_input /
                    fs::path(recorded.native().substr(model::kMemfdPrefix.size())).filename());
  if (symfs)
    paths.insert(paths.end(), {*symfs / recorded.relative_path(), *symfs / recorded.filename()});
  paths.push_back(places.beside_input / recorded.filename());
  // In these cases the path probably leads to another build, and only an id can tell.
  const bool is_doubtful = symfs || recorded.native() != wanted.path;
  if (places.trust.use_recorded_paths && (!is_doubtful || !wanted.build_id.empty()))
    paths.push_back(recorded);
  return paths;
}

std::vector<fs::path> roots_of(const SearchPaths& places) {
  std::vector<fs::path> roots;
  if (places.options.symfs) roots.push_back(*places.options.symfs);
  if (places.trust.use_recorded_paths) roots.emplace_back("/");
  return roots;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = fs::absolute(path).lexically_normal().lexically_relative(
      fs::absolute(folder).lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

std::vector<fs::path> dwz_paths(const DsoId& wanted, const fs::path& owner, const DsoId& link,
                                const SearchPaths& places) {
  std::vector<fs::path> paths{places.beside_input / fs::path(link.path).filename()};
  // An absolute link replaces the folder.
  const fs::path recorded = (fs::path(wanted.path).parent_path() / link.path).lexically_normal();
  for (const fs::path& root : roots_of(places)) {
    paths.push_back((root / "usr/lib/debug" / build_id_path(link.build_id)).concat(".debug"));
    paths.push_back(root / recorded.relative_path());
  }
  // A debug file is often found through a symbolic link, and this one counts from where it really
  // is.
  std::error_code ignored;
  const fs::path relative = fs::canonical(owner, ignored).parent_path() / link.path;
  if (places.trust.use_recorded_paths || is_within(relative, places.beside_input) ||
      (places.options.symfs && is_within(relative, *places.options.symfs)))
    paths.push_back(relative);
  return paths;
}

// The places that gdb's manual lists under "Separate Debug Files", and then ours.
std::vector<fs::path> debug_paths(const DsoId& wanted, const elf::Reader& binary,
                                  const fs::path& binary_path, const SearchPaths& places) {
  const std::vector<fs::path> roots = roots_of(places);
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
    if (candidate.elf && fits(*candidate.elf, wanted)) {
      if (!is_judged_by_inode(candidate, wanted, places)) return candidate;
      candidate.is_unverified = !has_recorded_inode(candidate, wanted);
      if (!places.finished_here || candidate.version.modified <= *places.finished_here)
        return candidate;
    }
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
  Found cut_short;  // It has nothing to give, but explains why there are no lines.
  for (const fs::path& path : debug_paths(wanted, binary, binary_path, places)) {
    Found debug = open_elf(path, places);
    if (debug.elf && describes(*debug.elf, binary)) return debug;
    require_unchanged(debug);
    if (debug.elf && debug.elf->is_cut_short()) cut_short = std::move(debug);
  }
  return cut_short;
}

Found find_dwz_file(const DsoId& wanted, const Found& owner, const DsoId& link,
                    const SearchPaths& places) {
  for (const fs::path& path : dwz_paths(wanted, owner.path, link, places)) {
    Found dwz = open_elf(path, places);
    if (dwz.elf && std::ranges::equal(dwz.elf->build_id(), link.build_id)) return dwz;
    require_unchanged(dwz);
  }
  return {};
}

void require_unchanged(const Found& found) {
  if (found.version.now_at(found.path) != found.version) throw FileChanged(found.path.string());
}

}  // namespace jitinject::dso
