#pragma once

#include <filesystem>
#include <memory>

#include "debuginfo/mappings.h"

namespace jitinject::debuginfo {

// A source map, as ECMA-426 defines it. The sources and names of all its sections are in one list.
class SourceMap {
 public:
  struct Source {
    std::string_view root;
    std::optional<std::string_view> url;
    std::string_view content{};  // still as JSON, with its quotes
    bool is_ignored = false;
  };

  // Sources are relative to `folder`, and the script's text began at `start` when it ran. Throws
  // Error, blaming `name`, if the map is damaged.
  SourceMap(std::string text, std::filesystem::path folder, const std::string& name,
            Position start = {1, 1});

  const Mappings& mappings() const { return mappings_; }
  const std::vector<Source>& sources() const { return sources_; }
  // These two are empty if the map does not know it, or it is absurdly long.
  std::string path_of(u32 source) const;
  std::string_view name(u32 number) const;
  std::optional<std::string> content_of(u32 source) const;
  // Some bundlers give a script and its map one id. Empty if it has none.
  std::string_view debug_id() const { return debug_id_; }

 private:
  struct Document;
  class Parser;

  std::shared_ptr<Document> document_;  // which holds the texts
  std::filesystem::path folder_;
  Mappings mappings_;
  std::vector<Source> sources_;
  std::vector<std::string_view> names_;
  std::string_view debug_id_;
};

}  // namespace jitinject::debuginfo
