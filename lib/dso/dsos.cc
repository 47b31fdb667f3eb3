#include "dso/dsos.h"

#include <sys/utsname.h>

#include <set>

#include "base/text.h"
#include "perfdata/build_ids.h"

namespace jitinject::dso {
namespace {

using IdsByPath = std::map<std::string, std::set<std::string>>;

DsoId wanted_for(const model::Mapping& mapping, Target target, const IdsByPath& ids) {
  DsoId wanted{std::string(mapping.path),
               {mapping.build_id.begin(), mapping.build_id.end()},
               target.machine,
               Range::sized(mapping.file_offset, mapping.range.size()),
               mapping.inode,
               mapping.generation};
  // A 32-bit process has a vDSO of its own, which perf files under this name.
  if (wanted.path == "[vdso]" && target.word_size == 8 && mapping.range.end <= 4 * kGiB)
    wanted.path = "[vdso32]";
  if (const auto listed = ids.find(wanted.path); wanted.build_id.empty() && listed != ids.end()) {
    wanted.build_id.assign(listed->second.begin()->begin(), listed->second.begin()->end());
    wanted.is_ambiguous = listed->second.size() > 1;
  }
  return wanted;
}

}  // namespace

SearchPaths search_paths_for(const recording::Recording& recording, const SearchOptions& search,
                             const io::Trust& trust) {
  utsname host{};
  uname(&host);
  const bool ran_here =
      recording.header().feature_text(perfdata::feature::kHostname) == host.nodename;
  return {search, recording.input().folders.front(), trust.for_owner(recording.input().owner),
          recording.header().feature_text(perfdata::feature::kOsRelease) == host.release,
          ran_here ? std::optional(recording.input().finished) : std::nullopt};
}

DsosByMapping Dsos::add(const recording::Recording& recording, Target target,
                        const SearchPaths& places) {
  const auto shared_places = std::make_shared<const SearchPaths>(places);
  IdsByPath ids;
  const Bytes table = recording.header().feature(perfdata::feature::kBuildId);
  for (const auto& [path, id] : perfdata::read_build_ids(table)) ids[path].emplace(as_text(id));
  DsosByMapping mapped;
  for (const model::Mapping& mapping : recording.processes().mappings()) {
    Dso*& file = mapped.emplace_back();
    if (mapping.kind == model::Mapping::Kind::kAnonymous || !mapping.executable) continue;
    DsoId wanted = wanted_for(mapping, target, ids);
    const bool has_id = !wanted.build_id.empty() && !wanted.is_ambiguous;
    const Key key{wanted.path, has_id ? to_hex(wanted.build_id) : "",
                  has_id ? "" : places.beside_input.string(), has_id ? 0 : wanted.inode};
    file = &files_.try_emplace(key, std::move(wanted), shared_places).first->second;
    file->note_mapping(mapping.range, mapping.file_offset);
  }
  return mapped;
}

void Dsos::require_unchanged() const {
  for (const auto& [key, file] : files_) file.require_unchanged();
}

}  // namespace jitinject::dso
