#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "base/debug_data.h"
#include "debuginfo/fit.h"
#include "debuginfo/map_files.h"

namespace jitinject::debuginfo {

// A script with a source map that fits it. If a source has a map too, positions go on through that.
// Any thread may use it.
class MappedScript {
 public:
  // `script` is null if only the map is at hand. `outer` is the script whose source this one is.
  MappedScript(std::string path, std::shared_ptr<const SourceText> script, SourceMap map,
               std::filesystem::path map_path, MapFiles& files,
               const MappedScript* outer = nullptr);

  const std::shared_ptr<const SourceText>& script() const { return script_; }
  // Why the map cannot be taken for that of these functions. Empty if it can.
  std::string why_not_of(ScriptFunctions functions) const;

  struct Origin {
    const MappedScript* script = nullptr;  // whose map has the source
    u32 source = 0;
    std::string_view file;
    Position position;
    std::string_view name;  // of the word that starts at the very position, if a map has it
    bool is_ignored = false;
  };
  std::optional<Origin> find(Position position) const;
  // Nothing if the function has no source, as a bundler's own have not.
  std::optional<Declaration> declaration_of(const ScriptFunction& function) const;

  // The text that one of the maps has for this source.
  std::optional<std::string> content_of(std::string_view file) const;

 private:
  // What has been found of a source that a position led to.
  struct Source {
    std::string path;
    std::unique_ptr<MappedScript> inner;  // if it has a map of its own
    std::unique_ptr<SourceText> text{};   // once it was asked for
  };

  const Source& source_at(u32 number) const;
  // Null if it is not at hand.
  const SourceText* text_of(u32 source) const;
  std::string read_source(u32 source) const;
  std::unique_ptr<MappedScript> find_inner(u32 source, const std::string& path) const;
  bool is_on_the_way(const MapFile& map, const std::string& path, std::string_view text) const;

  std::string_view name_at(Position position) const;
  std::optional<std::string> name_by_map(const ScriptFunction& function) const;
  std::string_view name_in_source(const ScriptFunction& function) const;
  std::string name_of(const ScriptFunction& function) const;
  std::optional<bool> leads_to_function(const ScriptFunction& function) const;

  std::string path_;
  std::shared_ptr<const SourceText> script_;
  SourceMap map_;
  std::filesystem::path map_path_;
  MapFiles& files_;
  const MappedScript* outer_;
  mutable std::mutex mutex_;
  mutable std::map<u32, Source> sources_;
};

}  // namespace jitinject::debuginfo
