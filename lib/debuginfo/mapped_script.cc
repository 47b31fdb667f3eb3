#include "debuginfo/mapped_script.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/function.h"
#include "base/limits.h"
#include "debuginfo/javascript.h"
#include "debuginfo/urls.h"

namespace jitinject::debuginfo {
namespace {

// A line with a function this far along is a minifier's.
constexpr u32 kLongestWrittenLine = 400;
constexpr size_t kLongestMinified = 2;  // of a name
constexpr std::string_view kOfAnotherBuild = "it is of another build of the script";

}  // namespace

MappedScript::MappedScript(std::string path, std::shared_ptr<const SourceText> script,
                           SourceMap map, std::filesystem::path map_path, MapFiles& files,
                           const MappedScript* outer)
    : path_(std::move(path)),
      script_(std::move(script)),
      map_(std::move(map)),
      map_path_(std::move(map_path)),
      files_(files),
      outer_(outer) {}

// Empty if it cannot be had.
std::string MappedScript::read_source(u32 source) const {
  if (std::optional<std::string> content = map_.content_of(source)) return std::move(*content);
  for (const std::filesystem::path& path : files_.finder().find(map_.path_of(source))) {
    try {
      return files_.finder().read(path);
    } catch (const Error&) {
      continue;  // Without it, the map still gives files and lines.
    }
  }
  return {};
}

const SourceText* MappedScript::text_of(u32 source) const {
  source_at(source);
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<SourceText>& text = sources_.at(source).text;
  if (!text) text = std::make_unique<SourceText>(read_source(source));
  return text->text().empty() ? nullptr : text.get();
}

// A tool that writes over its input leaves a source that names the very map that it is in.
bool MappedScript::is_on_the_way(const MapFile& map, const std::string& path,
                                 std::string_view text) const {
  for (const MappedScript* each = this; each; each = each->outer_) {
    const bool is_same = map.path.empty() ? each->script_ && text == each->script_->text()
                                          : map.path == each->map_path_ || path == each->path_;
    if (is_same) return true;
  }
  return false;
}

std::unique_ptr<MappedScript> MappedScript::find_inner(u32 source, const std::string& path) const {
  if (!path.ends_with("js")) return nullptr;
  std::string text = read_source(source);
  std::vector<MapFile> maps = files_.find(path, closing_comment(text, "sourceMappingURL"));
  std::erase_if(maps, [&](const MapFile& map) { return is_on_the_way(map, path, text); });
  u64 depth = 0;
  for (const MappedScript* each = this; each; each = each->outer_) ++depth;
  if (maps.empty() || text.empty()) return nullptr;
  const auto script = std::make_shared<const SourceText>(std::move(text));
  MapProblem problem{path, maps.front().name(),
                     fmt::format("it is past the limit of {} maps in a row", depth)};
  for (MapFile& file : std::span(maps).first(depth < limits::kSourceMapDepth ? maps.size() : 0)) {
    try {
      SourceMap map = files_.read(file);
      if (is_map_of(map, *script, {}))
        return std::make_unique<MappedScript>(path, script, std::move(map), file.path, files_,
                                              this);
      problem = {path, file.name(), std::string(kOfAnotherBuild)};
    } catch (const Error& error) {
      problem = {path, file.name(), std::string(error.cause())};
    }
  }
  files_.note(problem);
  return nullptr;
}

const MappedScript::Source& MappedScript::source_at(u32 number) const {
  const std::scoped_lock lock(mutex_);
  if (const auto known = sources_.find(number); known != sources_.end()) return known->second;
  const std::string path = map_.path_of(number);
  return sources_[number] = {path, find_inner(number, path)};
}

std::optional<MappedScript::Origin> MappedScript::find(Position position) const {
  Origin origin{.position = position};
  bool is_exact = true;
  for (const MappedScript* script = this; script;) {
    const Mappings& mappings = script->map_.mappings();
    std::optional<Segment> segment = mappings.find(origin.position);
    // A map that has only lines leads to the indentation, which has no segment.
    if (!segment && origin.script && origin.position.column == 1)
      segment = mappings.first_in_line(origin.position.line);
    if (!segment || segment->source == Segment::kNone) break;
    const Source& source = script->source_at(segment->source);
    if (source.path.empty()) break;
    is_exact &= segment->generated == origin.position;
    const bool has_name = is_exact && segment->name != Segment::kNone;
    origin = {script,
              segment->source,
              source.path,
              segment->original,
              has_name ? script->map_.name(segment->name) : origin.name,
              origin.is_ignored || script->map_.sources()[segment->source].is_ignored};
    script = source.inner.get();
  }
  return origin.script ? std::optional(origin) : std::nullopt;
}

std::string_view MappedScript::name_at(Position position) const {
  const std::optional<Origin> origin = find(position);
  return origin ? origin->name : "";
}

// A map has no names of functions, only of words. So we ask for the words that V8 named it by.
// Nothing if it has none of them.
std::optional<std::string> MappedScript::name_by_map(const ScriptFunction& function) const {
  const Position start = function.start;
  std::string name = function.name;
  const std::optional<size_t> offset = script_ ? script_->offset_of(start) : std::nullopt;
  if (!offset) {
    const size_t size = last_part_of(name).size();
    for (const std::string_view between : {"", "=", " = "}) {
      const u32 back = size + between.size();
      if (size == 0 || back >= start.column) break;
      if (const std::string_view original = name_at({start.line, start.column - back});
          !original.empty())
        return name.replace(name.size() - size, size, original);
    }
    return std::nullopt;
  }

  const std::string_view text = script_->text();
  std::vector<std::string_view> words = words_naming(text, *offset, name);
  bool is_known = false;
  for (size_t end = name.size(); !words.empty(); words.pop_back()) {
    const std::string_view word = words.back();
    const size_t at = std::string_view(name).substr(0, end).rfind(word);
    if (at == std::string::npos || is_within_word(name, at) ||
        is_within_word(name, at + word.size()))
      continue;
    const std::string_view original = name_at(script_->position_of(word.data() - text.data()));
    if (!original.empty()) name.replace(at, word.size(), original);
    is_known |= !original.empty();
    end = at;
  }
  return is_known ? std::optional(name) : std::nullopt;
}

// A minifier drops the name of a function that has one caller, and some maps have no names. Empty
// if the source does not tell either.
std::string_view MappedScript::name_in_source(const ScriptFunction& function) const {
  // A segment further back than the function's head is of something else.
  const size_t head = std::string_view("async function* ").size() + function.name.size();
  const std::optional<Segment> segment = map_.mappings().find(function.start);
  const std::optional<Origin> origin = find(function.start);
  if (!segment || !origin || function.start.column - segment->generated.column > head) return {};
  // A file on disk may have been edited since, so it does not overrule a name that looks written.
  const bool is_as_built = !origin->script->map_.sources()[origin->source].content.empty();
  if (!is_as_built && function.name.size() > kLongestMinified) return {};
  const SourceText* source = origin->script->text_of(origin->source);
  const std::optional<size_t> offset = source ? source->offset_of(origin->position) : std::nullopt;
  return offset ? name_declared_at(source->text(), *offset) : "";
}

std::string MappedScript::name_of(const ScriptFunction& function) const {
  const std::optional<std::string> by_map = name_by_map(function);
  const std::string_view in_source = by_map ? "" : name_in_source(function);
  if (!in_source.empty() && in_source != last_part_of(function.name)) return std::string(in_source);
  // V8 may put an enclosing function first, whose minified name would differ in the next build.
  const std::string name = by_map.value_or(function.name);
  const size_t dot = name.find('.');
  const bool starts_minified =
      dot <= kLongestMinified && function.start.column > kLongestWrittenLine;
  return name.substr(starts_minified ? dot + 1 : 0);
}

std::optional<Declaration> MappedScript::declaration_of(const ScriptFunction& function) const {
  std::optional<Origin> origin;
  std::string name = function.name;
  const std::optional<u32> cached_line =
      script_ ? line_of_cached(*script_, function) : std::nullopt;
  if (function.is_top_level()) {
    // That of a bundle belongs to no one source.
    if (map_.sources().size() != 1 || map_.mappings().block_count() == 0) return std::nullopt;
    origin = find(map_.mappings().segments_in(0).front().generated);
    if (origin && origin->script->map_.sources().size() != 1) return std::nullopt;
    if (origin) origin->position = {1, 1};
  } else if (cached_line || function.start.column == 0) {
    const u32 line = cached_line.value_or(function.start.line);
    const std::optional<Segment> first = map_.mappings().first_in_line(line);
    if (first && script_ && !script_->offset_of({line, kLongestWrittenLine}))
      origin = find(first->generated);
  } else {
    origin = find(function.start);
    name = name_of(function);
  }
  if (!origin) return std::nullopt;
  // A bundler's relative path no longer shows that it is a package's.
  const bool is_of_package =
      !origin->file.starts_with('/') && (path_.find("/node_modules/") != std::string::npos ||
                                         origin->file.starts_with("node_modules/"));
  return Declaration{name.empty() ? std::string(kAnonymous) : name, std::string(origin->file),
                     origin->position.line, origin->position.column,
                     origin->is_ignored || is_of_package};
}

// Nothing if that cannot be told.
std::optional<bool> MappedScript::leads_to_function(const ScriptFunction& function) const {
  const std::optional<Segment> segment = map_.mappings().find(function.start);
  if (!segment || segment->source == Segment::kNone) return false;
  if (const SourceText* source = text_of(segment->source)) {
    const std::optional<size_t> offset = source->offset_of(segment->original);
    return offset && is_at_function(source->text(), *offset);
  }
  // In a minifier's line nearly every column has a segment, so one at the start proves nothing.
  if (function.start.column > kLongestWrittenLine) return std::nullopt;
  const std::optional<Segment> next =
      map_.mappings().find({function.start.line, function.start.column + 1});
  return next && next->generated >= function.start;
}

std::string MappedScript::why_not_of(ScriptFunctions functions) const {
  const auto is_lost_in_line = [&](const ScriptFunction& function) {
    return function.start.column == 0 && !function.is_top_level() &&
           (!script_ || script_->offset_of({function.start.line, kLongestWrittenLine}));
  };
  if (std::ranges::any_of(functions, is_lost_in_line))
    return "this release of node does not say in which column a function starts";
  if (script_) {
    if (const ScriptFunction* misfit = first_misfit(*script_, functions)) {
      return fmt::format("the script has changed since it ran, when it had {} at {}:{}",
                         misfit->name.empty() ? "a function" : misfit->name, misfit->start.line,
                         misfit->start.column);
    }
    return is_map_of(map_, *script_, functions) ? "" : std::string(kOfAnotherBuild);
  }

  // The functions that a compiler or bundler adds lead nowhere.
  constexpr size_t kFunctionsForOneMisfit = 20;
  size_t judged = 0;
  size_t misfits = 0;
  for (const ScriptFunction& function : functions) {
    if (function.is_top_level() || function.name.starts_with('<')) continue;
    const std::optional<bool> leads = leads_to_function(function);
    if (!leads) return "without the script or the sources, it cannot be told whether it fits";
    ++judged;
    misfits += !*leads;
  }
  return misfits <= judged / kFunctionsForOneMisfit
             ? ""
             : "the script that ran is not at hand, and the map does not fit its functions";
}

// NOLINTNEXTLINE(misc-no-recursion): the depth has a limit.
std::optional<std::string> MappedScript::content_of(std::string_view file) const {
  const u32 count = map_.sources().size();
  u32 own = 0;
  while (own < count && map_.path_of(own) != file) ++own;
  if (own < count && !source_at(own).inner) return map_.content_of(own);
  for (u32 source = 0; source < count; ++source) {
    const MappedScript* inner = source_at(source).inner.get();
    if (auto content = inner ? inner->content_of(file) : std::nullopt) return content;
  }
  return own < count ? map_.content_of(own) : std::nullopt;
}

}  // namespace jitinject::debuginfo
