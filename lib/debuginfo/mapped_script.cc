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
  std::optional<SourceText>& text = sources_.at(source).text;
  const SourceText& known = text ? *text : text.emplace(read_source(source));
  return known.text().empty() ? nullptr : &known;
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
      auto inner =
          std::make_unique<MappedScript>(path, script, files_.read(file), file.path, files_, this);
      problem = {path, file.name(), inner->why_not_of({})};
      if (problem.cause.empty()) return inner;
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
    const std::optional<Segment> segment = script->map_.mappings().find(origin.position);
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
std::string MappedScript::name_of(const ScriptFunction& function) const {
  const auto& [generated, start, positions] = function;
  std::string name = generated;
  bool is_named_by_map = false;
  size_t end = name.size();
  const auto rename = [&](std::string_view word, Position position) {
    const size_t at = end < word.size() ? std::string::npos : name.rfind(word, end - word.size());
    if (at == std::string::npos || is_within_word(name, at) ||
        is_within_word(name, at + word.size()))
      return;
    const std::string_view original = name_at(position);
    if (!original.empty()) name.replace(at, word.size(), original);
    is_named_by_map |= !original.empty();
    end = at;
  };
  if (const std::optional<size_t> offset = script_ ? script_->offset_of(start) : std::nullopt) {
    const std::string_view text = script_->text();
    const std::vector<std::string_view> words = words_naming(text, *offset, generated);
    for (auto word = words.rbegin(); word != words.rend(); ++word)
      rename(*word, script_->position_of(word->data() - text.data()));
  } else if (const std::string_view word = last_part_of(generated); !word.empty()) {
    for (const std::string_view between : {"", "=", " = "}) {
      const size_t back = word.size() + between.size();
      end = name.size();
      if (!is_named_by_map && back < start.column)
        rename(word, {start.line, static_cast<u32>(start.column - back)});
    }
  }
  // V8 may put an enclosing function first, whose minified name would differ in the next build.
  constexpr size_t kLongestMinified = 2;
  if (const size_t dot = name.find('.');
      dot <= kLongestMinified && start.column > kLongestWrittenLine)
    name.erase(0, dot + 1);
  if (is_named_by_map) return name;

  // A minifier drops the name of a function that has one caller, and some maps have no names. A
  // segment further back than the function's head is of something else.
  constexpr size_t kHead = std::string_view("async function* ").size();
  const std::optional<Segment> segment = map_.mappings().find(start);
  const std::optional<Origin> origin = find(start);
  if (!segment || !origin || start.column - segment->generated.column > kHead + generated.size())
    return name;
  const SourceText* source = origin->script->text_of(origin->source);
  const std::optional<size_t> offset = source ? source->offset_of(origin->position) : std::nullopt;
  const std::string_view declared = offset ? name_declared_at(source->text(), *offset) : "";
  return declared.empty() || declared == last_part_of(generated) ? name : std::string(declared);
}

std::optional<Declaration> MappedScript::declaration_of(const ScriptFunction& function) const {
  std::optional<Origin> origin;
  std::string name = function.name;
  if (function.is_top_level()) {
    // That of a bundle belongs to no one source.
    if (map_.sources().size() != 1 || map_.mappings().block_count() == 0) return std::nullopt;
    origin = find(map_.mappings().segments_in(0).front().generated);
    if (origin && origin->script->map_.sources().size() != 1) return std::nullopt;
    if (origin) origin->position = {1, 1};
  } else if (function.start.column == 0) {
    origin = find({function.start.line, kLongestWrittenLine});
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
    return is_map_of(map_, *script_, functions) ? "" : "it is of another build of the script";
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
