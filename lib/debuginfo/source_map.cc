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

namespace dom = simdjson::dom;

// Nothing if the key is absent or null.
template <class T>
std::optional<T> optional_field(dom::object object, std::string_view key) {
  dom::element element;
  if (object[key].get(element) != simdjson::SUCCESS || element.is_null()) return std::nullopt;
  T value{};
  if (element.get(value) != simdjson::SUCCESS)
    throw std::invalid_argument(fmt::format("its \"{}\" has the wrong type", key));
  return value;
}

template <class T>
T required_field(dom::object object, std::string_view key) {
  const std::optional<T> value = optional_field<T>(object, key);
  if (!value) throw std::invalid_argument(fmt::format("it has no \"{}\"", key));
  return *value;
}

// Calls visit(item) for each item of a list that may be absent.
template <class Visit>
void for_each_item(dom::object object, std::string_view key, const Visit& visit) {
  if (const std::optional<dom::array> list = optional_field<dom::array>(object, key)) {
    for (const dom::element item : *list) visit(item);
  }
}

std::optional<std::string_view> text_or_null(dom::element element) {
  return element.is_null() ? std::nullopt : std::optional(element.get_string().value());
}

}  // namespace

// Throws std::invalid_argument, or simdjson's error for an item of the wrong type.
class SourceMap::Parser {
 public:
  explicit Parser(SourceMap& map) : map_(map) {}

  // NOLINTNEXTLINE(misc-no-recursion): the depth has a limit.
  void add(dom::object object, Position start, u64 depth) {
    if (required_field<double>(object, "version") != 3)
      throw std::invalid_argument("its version is not 3");
    const std::optional<dom::array> sections = optional_field<dom::array>(object, "sections");
    if (!sections) {
      add_section(object, start);
      return;
    }
    if (optional_field<dom::element>(object, "mappings"))
      throw std::invalid_argument("it has both sections and mappings");
    if (depth == limits::kSourceMapDepth) {
      throw std::invalid_argument(
          fmt::format("its sections are nested deeper than the limit of {}", depth));
    }
    for (const dom::object section : *sections) {
      const auto offset = required_field<dom::object>(section, "offset");
      const u64 lines = required_field<u64>(offset, "line");
      const u64 line = saturating_add(start.line, lines);
      const u64 column =
          saturating_add(lines == 0 ? start.column : 1, required_field<u64>(offset, "column"));
      if (std::max(line, column) > INT32_MAX) throw std::invalid_argument("an offset is too large");
      add(required_field<dom::object>(section, "map"),
          {static_cast<u32>(line), static_cast<u32>(column)}, depth + 1);
    }
  }

 private:
  void add_section(dom::object object, Position start) {
    const auto text = required_field<std::string_view>(object, "mappings");
    const Range sources = add_sources(object);
    const size_t first_name = map_.names_.size();
    for_each_item(object, "names",
                  [&](dom::element name) { map_.names_.push_back(name.get_string().value()); });
    map_.mappings_.add({text, start, sources, {first_name, map_.names_.size()}});
  }

  Range add_sources(dom::object object) {
    const auto root = optional_field<std::string_view>(object, "sourceRoot").value_or("");
    const size_t first = map_.sources_.size();
    for (const dom::element item : required_field<dom::array>(object, "sources"))
      map_.sources_.push_back({root, text_or_null(item)});
    const std::span<Source> sources = std::span(map_.sources_).subspan(first);
    size_t next = 0;
    for_each_item(object, "sourcesContent", [&](dom::element content) {
      if (next < sources.size()) sources[next++].content = text_or_null(content);
    });
    for (const std::string_view key : {"ignoreList", "x_google_ignoreList"}) {
      for_each_item(object, key, [&](dom::element item) {
        const u64 index = item.get_uint64().value();
        if (index >= sources.size()) throw std::invalid_argument("it ignores an unlisted source");
        sources[index].is_ignored = true;
      });
    }
    return {first, map_.sources_.size()};
  }

  SourceMap& map_;
};

SourceMap::SourceMap(std::string json, std::filesystem::path folder, const std::string& name,
                     Position start)
    : folder_(std::move(folder)) {
  // A server may put this line first, to keep a browser from running the map.
  if (json.starts_with(")]}")) json.erase(0, json.find_first_of("\r\n"));
  const size_t size = json.size();
  json.resize(size + simdjson::SIMDJSON_PADDING);
  const auto document = std::make_shared<dom::document>();
  document_ = document;
  const simdjson::error_code error = [&] {
    dom::parser parser;
    return parser.parse_into_document(*document, json.c_str(), size, false).error();
  }();
  if (error == simdjson::MEMALLOC) throw OutOfMemory();
  if (error != simdjson::SUCCESS) throw Error(name, "it is not JSON, or is cut short");
  std::string().swap(json);

  try {
    const dom::object root = document->root();
    Parser(*this).add(root, start, 0);
    debug_id_ = optional_field<std::string_view>(root, "debugId").value_or("");
  } catch (const std::invalid_argument& fault) {
    throw Error(name, fault.what());
  } catch (const simdjson::simdjson_error&) {
    throw Error(name, "a value in it has the wrong type");
  }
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
