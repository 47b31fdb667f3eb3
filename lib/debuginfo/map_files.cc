#include "debuginfo/map_files.h"

#include <fmt/format.h>

#include <array>

#include "debuginfo/urls.h"

namespace jitinject::debuginfo {

std::string MapProblem::message() const {
  return is_missing ? fmt::format("{}: its source map {} was not found", script, map)
                    : fmt::format("{}: the source map {} is set aside: {}", script, map, cause);
}

std::vector<MapFile> MapFiles::find(const std::filesystem::path& script,
                                    std::string_view url) const {
  std::vector<MapFile> found;
  if (std::optional<std::string> data = data_in_url(url)) {
    found.push_back({{}, script, std::move(*data)});
    return found;
  }
  constexpr std::array<std::string_view, 3> kCompressed{".gz", ".zst", ".xz"};
  const std::filesystem::path beside = std::filesystem::path(script) += ".map";
  const std::filesystem::path named = url.empty() ? beside : path_of_map(url, script.parent_path());
  const auto add = [&](const std::vector<std::filesystem::path>& paths, const auto& recorded) {
    for (const std::filesystem::path& path : paths) found.push_back({path, recorded});
  };
  add(finder_.find(named, kCompressed), named);
  if (named != beside) add(finder_.find(beside, kCompressed), beside);
  if (found.empty() && !url.empty()) add(finder_.find_in_any_case(named), named);
  return found;
}

SourceMap MapFiles::read(MapFile& file, Position start) const {
  return {file.path.empty() ? std::move(file.data) : finder_.read(file.path),
          file.recorded.parent_path(), file.name(), start};
}

void MapFiles::note(MapProblem problem) {
  const std::scoped_lock lock(mutex_);
  problems_.insert(std::move(problem));
}

std::vector<MapProblem> MapFiles::problems() const {
  const std::scoped_lock lock(mutex_);
  return {problems_.begin(), problems_.end()};
}

}  // namespace jitinject::debuginfo
