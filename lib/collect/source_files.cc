#include "collect/source_files.h"

#include <sys/stat.h>

#include "base/text.h"
#include "debuginfo/v8_index.h"
#include "io/paths.h"

namespace jitinject::collect {
namespace {

debuginfo::FileFinder finder_for(const Inputs& inputs, const session::Options& options) {
  std::vector<std::filesystem::path> folders = options.sources.folders;
  for (const std::string& input : inputs) folders.push_back(io::folder_of(input));
  return {options.source_files, folders, options.trust};
}

}  // namespace

SourceFiles::SourceFiles(const profile::Profile& profile, const Inputs& inputs,
                         const session::Options& options)
    : all_scripts_(finder_for(inputs, options)), recorded_at_(profile.date) {
  ById<profile::CodeId, Script*> script_of(profile.codes.size());
  for (const profile::CodeId id : profile.codes.ids()) {
    const profile::Code& code = profile.codes[id];
    const auto symbol = runtimes::v8::parse_script_symbol(code.symbol);
    if (!code.declared || !symbol) continue;
    Script& script = *(script_of[id] = &scripts_[debuginfo::script_of(*symbol)]);
    const Function& function = profile.functions[*code.declared];
    if (function.line == 1 && function.column == 1) continue;  // A top level proves nothing.
    script.functions.push_back({std::string(symbol->name), {symbol->line, symbol->column}});
    script.declared_lines.push_back(function.line);
  }
  for (const profile::Location& location : profile.locations) {
    for (u32 call = 0; script_of[location.code] && call < profile.call_count(location); ++call)
      script_of[location.code]->sources.insert(profile.files[profile.call_at(location, call).file]);
  }
}

// A map that now declares the functions in other lines has another text too.
const debuginfo::MappedScript* SourceFiles::map_of(const std::string& path, Script& script) {
  if (script.map) return *script.map;
  const debuginfo::MappedScript* map = all_scripts_.find_map(path, script.functions);
  for (size_t i = 0; map && i < script.functions.size(); ++i) {
    const std::optional<Declaration> declaration = map->declaration_of(script.functions[i]);
    if (!declaration || declaration->line != script.declared_lines[i]) map = nullptr;
  }
  return script.map.emplace(map);
}

std::optional<std::string> SourceFiles::read_from_map(const std::string& path) {
  for (auto& [script_path, script] : scripts_) {
    const debuginfo::MappedScript* map =
        script.sources.contains(path) ? map_of(script_path, script) : nullptr;
    if (auto content = map ? map->content_of(path) : std::nullopt) return content;
  }
  return std::nullopt;
}

std::string SourceFiles::read_from_disk(const std::string& path, profile::SourceFile& file) const {
  constexpr u64 kSecond = 1'000'000'000;
  const debuginfo::FileFinder& finder = all_scripts_.files().finder();
  for (const std::filesystem::path& found : finder.find(path)) {
    try {
      std::string text = finder.read(found);
      if (!io::is_same_file(found, path)) file.found_at = printable(found.string());
      struct stat status{};
      file.may_have_changed = recorded_at_ && stat(found.c_str(), &status) == 0 &&
                              std::cmp_greater(status.st_mtime, (*recorded_at_ / kSecond) + 1);
      return text;
    } catch (const Error&) {
      continue;  // The listing says that it has no text.
    }
  }
  return {};
}

const profile::SourceFile& SourceFiles::read(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  if (!is_new) return entry->second;
  std::optional<std::string> text = read_from_map(path);
  entry->second.lines =
      texts_.emplace_back(text ? std::move(*text) : read_from_disk(path, entry->second)).lines();
  return entry->second;
}

}  // namespace jitinject::collect
