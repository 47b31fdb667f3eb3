#include "debuginfo/source_map.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <climits>
#include <span>
#include <stdexcept>

#include "base/error.h"
#include "base/exhaustion.h"
#include "base/limits.h"
#include "debuginfo/urls.h"

namespace jitinject::debuginfo {
namespace {

namespace json = simdjson::ondemand;

// Nothing if the key is absent or null.
std::optional<json::value> optional_field(json::object& object, std::string_view key) {
  simdjson::simdjson_result<json::value> found = object[key];
  if (found.error() == simdjson::NO_SUCH_FIELD) return std::nullopt;
  json::value value = found.value();
  return value.type() == json::json_type::null ? std::nullopt : std::optional(value);
}

json::value required_field(json::object& object, std::string_view key) {
  const std::optional<json::value> value = optional_field(object, key);
  if (!value) throw std::invalid_argument(fmt::format("it has no \"{}\"", key));
  return *value;
}

std::string_view optional_text(json::object& object, std::string_view key) {
  std::optional<json::value> value = optional_field(object, key);
  return value ? value->get_string().value() : "";
}

template <class Visit>
void for_each_item(std::optional<json::value> list, const Visit& visit) {
  if (!list) return;
  for (simdjson::simdjson_result<json::value> item : list->get_array()) visit(item.value());
}

// A string as the file has it, with its quotes. Nearly all of a map is in a few strings, and a copy
// of those would double the memory.
std::string_view raw_string(json::value value) {
  if (value.type() != json::json_type::string)
    throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
  const std::string_view token = value.raw_json_token();
  return token.substr(0, token.rfind('"') + 1);
}

}  // namespace

struct SourceMap::Document {
  std::string text;
  json::parser parser;  // It holds the strings that were unescaped.
};

// Throws std::invalid_argument, or simdjson's error.
class SourceMap::Parser {
 public:
  explicit Parser(SourceMap& map) : map_(map) {}

  // NOLINTNEXTLINE(misc-no-recursion): the depth has a limit.
  void add(json::object& object, Position start, u64 depth) {
    if (required_field(object, "version").get_double().value() != 3)
      throw std::invalid_argument("its version is not 3");
    if (!optional_field(object, "sections")) {
      add_section(object, start);
      return;
    }
    if (optional_field(object, "mappings"))
      throw std::invalid_argument("it has both sections and mappings");
    if (depth == limits::kSourceMapDepth) {
      throw std::invalid_argument(
          fmt::format("its sections are nested deeper than the limit of {}", depth));
    }
    json::value sections = required_field(object, "sections");
    for (json::object section : sections.get_array()) {
      const Position offset = start_of(section, start);
      json::object inner = required_field(section, "map").get_object();
      add(inner, offset, depth + 1);
    }
  }

 private:
  static Position start_of(json::object& section, Position outer) {
    json::object offset = required_field(section, "offset").get_object();
    const u64 lines = required_field(offset, "line").get_uint64();
    const u64 columns = required_field(offset, "column").get_uint64();
    const u64 line = saturating_add(outer.line, lines);
    const u64 column = saturating_add(lines == 0 ? outer.column : 1, columns);
    if (std::max(line, column) > INT32_MAX) throw std::invalid_argument("an offset is too large");
    return {static_cast<u32>(line), static_cast<u32>(column)};
  }

  void add_section(json::object& object, Position start) {
    json::value mappings = required_field(object, "mappings");
    const std::string_view raw = raw_string(mappings);
    // Some writers escape the digits / and +.
    const bool has_escapes = raw.find('\\') != std::string_view::npos;
    const std::string_view text =
        has_escapes ? mappings.get_string().value() : raw.substr(1, raw.size() - 2);
    const Range sources = add_sources(object);
    const size_t first_name = map_.names_.size();
    for_each_item(optional_field(object, "names"),
                  [&](json::value name) { map_.names_.push_back(name.get_string().value()); });
    map_.mappings_.add({text, start, sources, {first_name, map_.names_.size()}});
  }

  Range add_sources(json::object& object) {
    const auto is_null = [](json::value item) { return item.type() == json::json_type::null; };
    const std::string_view root = optional_text(object, "sourceRoot");
    const size_t first = map_.sources_.size();
    for_each_item(required_field(object, "sources"), [&](json::value url) {
      map_.sources_.push_back({root});
      if (!is_null(url)) map_.sources_.back().url = url.get_string().value();
    });
    const std::span<Source> sources = std::span(map_.sources_).subspan(first);
    size_t next = 0;
    for_each_item(optional_field(object, "sourcesContent"), [&](json::value content) {
      if (next < sources.size() && !is_null(content)) sources[next].content = raw_string(content);
      ++next;
    });
    for (const std::string_view key : {"ignoreList", "x_google_ignoreList"}) {
      for_each_item(optional_field(object, key), [&](json::value item) {
        const u64 index = item.get_uint64();
        if (index >= sources.size()) throw std::invalid_argument("it ignores an unlisted source");
        sources[index].is_ignored = true;
      });
    }
    return {first, map_.sources_.size()};
  }

  SourceMap& map_;
};

SourceMap::SourceMap(std::string text, std::filesystem::path folder, const std::string& name,
                     Position start)
    : document_(std::make_shared<Document>()), folder_(std::move(folder)) {
  // A server may put this line first, to keep a browser from running the map.
  if (text.starts_with(")]}")) text.erase(0, text.find_first_of("\r\n"));
  const size_t size = text.size();
  text.resize(size + simdjson::SIMDJSON_PADDING);
  const std::string& padded = document_->text = std::move(text);
  try {
    json::document document = document_->parser.iterate(padded.c_str(), size, padded.size());
    json::object root = document.get_object();
    debug_id_ = optional_text(root, "debugId");
    Parser(*this).add(root, start, 0);
  } catch (const std::invalid_argument& fault) {
    throw Error(name, fault.what());
  } catch (const simdjson::simdjson_error& fault) {
    if (fault.error() == simdjson::MEMALLOC) throw OutOfMemory();
    const bool is_of_type =
        fault.error() == simdjson::INCORRECT_TYPE && padded.find('{') < padded.find('"');
    throw Error(
        name, is_of_type ? "a value in it has the wrong type" : "it is not JSON, or is cut short");
  }
}

std::optional<std::string> SourceMap::content_of(u32 source) const {
  const std::string_view quoted = sources_[source].content;
  if (quoted.empty()) return std::nullopt;
  simdjson::dom::parser parser;
  std::string_view content;
  const auto error =
      parser.parse(std::to_address(quoted.begin()), quoted.size(), false).get(content);
  return error == simdjson::SUCCESS ? std::optional(std::string(content)) : std::nullopt;
}

// DWARF's strings end at a NUL, with which rollup starts the names of its own modules.
std::string SourceMap::path_of(u32 source) const {
  const auto& [root, url, content, is_ignored] = sources_[source];
  if (!url || root.size() + url->size() > PATH_MAX) return {};
  std::string path = path_of_source(root, *url, folder_);
  std::erase(path, '\0');
  return path;
}

std::string_view SourceMap::name(u32 number) const {
  return names_[number].size() > PATH_MAX ? "" : text_to_nul(text_bytes(names_[number]));
}

}  // namespace jitinject::debuginfo
