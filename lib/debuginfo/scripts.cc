#include "debuginfo/scripts.h"

#include <algorithm>
#include <functional>

#include "base/error.h"
#include "debuginfo/urls.h"

namespace jitinject::debuginfo {
namespace {

constexpr std::string_view kMapKey = "sourceMappingURL";

struct ScriptText {
  std::shared_ptr<const SourceText> text;  // null if it is not at hand
  Position start{1, 1};                    // of the file's own text
  bool fits = false;
};

// V8 may have seen more than the file in its first line: a byte order mark, or the head of the
// function in which loaders such as v8-compile-cache wrap a module.
ScriptText as_it_ran(const io::File& file, std::string contents, ScriptFunctions functions) {
  const auto plain = std::make_shared<SourceText>(std::move(contents));
  plain->read_again_from(file);
  if (!first_misfit(*plain, functions)) return {plain, {1, 1}, true};
  for (const std::string_view front :
       {" ", "(function (exports, require, module, __filename, __dirname) { "}) {
    const auto text = std::make_shared<const SourceText>(std::string(front).append(plain->text()));
    if (!first_misfit(*text, functions)) return {text, text->position_of(front.size()), true};
  }
  return {plain};
}

// Calls accepts(file) for each file that could be the script, until it returns true.
template <class Accepts>
void try_scripts(const FileFinder& finder, const std::string& path, const Accepts& accepts) {
  if (!path.starts_with('/')) return;  // such as node:fs
  std::vector<std::filesystem::path> files = finder.find_transpiled(path);
  std::ranges::copy(finder.find(path), std::back_inserter(files));
  for (const std::filesystem::path& found : files) {
    try {
      const io::File file = finder.open(found);
      if (accepts(file)) return;
    } catch (const Error&) {
      continue;  // Its map may do without it, or will have the same fault.
    }
  }
}

}  // namespace

// The search for one script's map.
class Scripts::Search {
 public:
  Search(MapFiles& files, const std::string& path, ScriptFunctions functions)
      : files_(files), path_(path), functions_(functions) {}

  std::unique_ptr<MappedScript> run() && {
    try_scripts(files_.finder(), path_, std::bind_front(&Search::try_script, this));
    // The script may have stayed behind, or have been built again while its old map was kept.
    if (!found_ && !has_met_script_) try_maps(files_.find(path_, url_), {});
    if (!found_ && problem_) files_.note(*problem_);
    return std::move(found_);
  }

 private:
  // Most scripts have no map. That is told by their ends, and a bundle has megabytes before that.
  bool surely_lacks_map(const io::File& file) const {
    if (!is_plain_text(file)) return false;
    const io::MappedBytes text(file, {0, file.size()});
    return closing_comment(as_text(text.bytes()), kMapKey).empty() &&
           files_.find(path_, {}).empty();
  }

  bool try_script(const io::File& file) {
    if (surely_lacks_map(file)) return false;
    std::string text = read_text(file);
    const std::string_view url = closing_comment(text, kMapKey);
    std::vector<MapFile> maps = files_.find(path_, url);
    if (maps.empty()) {
      if (!url.empty()) note({path_, std::string(url), {}, true});
      return false;
    }
    if (maps.front().path.empty()) {
      text.erase(url.data() - text.data(), url.size());
      text.shrink_to_fit();
    } else {
      url_ = url;
    }
    const ScriptText script = as_it_ran(file, std::move(text), functions_);
    has_met_script_ |= script.fits;
    if (!script.fits) other_builds_.push_back(script.text);
    try_maps(std::move(maps), script);
    return found_ != nullptr;
  }

  void try_maps(std::vector<MapFile> maps, const ScriptText& script) {
    for (MapFile& file : maps) {
      try {
        SourceMap map = files_.read(file, script.start);
        const auto is_its_map = [&](const auto& other) { return is_map_of(map, *other, {}); };
        if (!script.text && std::ranges::any_of(other_builds_, is_its_map)) continue;
        found_ =
            std::make_unique<MappedScript>(path_, script.text, std::move(map), file.path, files_);
        const std::string cause = found_->why_not_of(functions_);
        if (cause.empty()) return;
        note({path_, file.name(), cause});
        found_.reset();
      } catch (const Error& error) {
        note({path_, file.name(), std::string(error.cause())});
      }
    }
  }

  // The likeliest file speaks for the others.
  void note(MapProblem problem) {
    if (!problem_ || (problem_->is_missing && !problem.is_missing)) problem_ = std::move(problem);
  }

  MapFiles& files_;
  const std::string& path_;
  ScriptFunctions functions_;
  std::string url_;
  bool has_met_script_ = false;  // that ran
  std::vector<std::shared_ptr<const SourceText>> other_builds_;
  std::unique_ptr<MappedScript> found_;
  std::optional<MapProblem> problem_;
};

const MappedScript* Scripts::find_map(const std::string& path, ScriptFunctions functions) {
  if (!files_.finder().uses_source_maps() || !path.starts_with('/')) return nullptr;
  const std::scoped_lock lock(mutex_);
  for (auto [each, end] = found_.equal_range(path); each != end; ++each) {
    if (each->second->why_not_of(functions).empty()) return each->second.get();
  }
  std::unique_ptr<MappedScript> script = Search(files_, path, functions).run();
  return script ? found_.emplace(path, std::move(script))->second.get() : nullptr;
}

std::shared_ptr<const SourceText> Scripts::find_text(const std::string& path,
                                                     ScriptFunctions functions) const {
  std::shared_ptr<const SourceText> found;
  try_scripts(files_.finder(), path, [&](const io::File& file) {
    if (const ScriptText script = as_it_ran(file, read_text(file), functions); script.fits)
      found = script.text;
    return found != nullptr;
  });
  return found;
}

}  // namespace jitinject::debuginfo
