// The URLs by which a script names its source map, and a map its sources.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace jitinject::debuginfo {

// The value of a comment such as "//# sourceMappingURL=a.js.map" among those that end a script.
// Empty if it has none.
std::string_view closing_comment(std::string_view script, std::string_view key);

// Nothing unless it is a data: URL.
std::optional<std::string> data_in_url(std::string_view url);

// Where the map at this URL would be on disk, for a script in `folder`. Nothing is fetched, so that
// of a server is taken to lie beside the script.
std::filesystem::path path_of_map(std::string_view url, const std::filesystem::path& folder);

// A source's path, for a map in `folder`. That of a server stays a URL. One with a bundler's own
// scheme, such as webpack://app/./src/a.ts, becomes src/a.ts, which is relative to the project.
std::string path_of_source(std::string_view root, std::string_view url,
                           const std::filesystem::path& folder);

}  // namespace jitinject::debuginfo
