#pragma once

#include <filesystem>
#include <optional>

#include "io/file.h"

namespace jitinject::io {

// The folder that holds `path`, which may end in a slash: "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& path);

// The real path of a folder that the user named, in which links are the user's own. Throws if it is
// no folder.
std::filesystem::path folder_to_search(const std::filesystem::path& folder);

std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

// With any that lead to it.
void make_folders(const std::filesystem::path& folder);
// Only we can enter it. Its name is `prefix` and some random letters.
std::filesystem::path make_unique_folder(const std::filesystem::path& in, std::string_view prefix);
// $TMPDIR, or else /tmp.
std::filesystem::path temporary_folder();
// $XDG_CACHE_HOME, or else ~/.cache.
std::filesystem::path cache_home();

bool is_program(const std::string& path);
// All of this name, in the order of $PATH.
std::vector<std::string> programs_on_path(const std::string& name);

// The file that `path` leads to, if there is one.
std::optional<FileId> id_at(const std::filesystem::path& path);
bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b);

// Where the symbolic links that start at `path` end, whether or not a file is there. They are not
// followed past one that stands for a descriptor.
std::filesystem::path end_of_links(std::filesystem::path path);

// The descriptor of ours that `path` stands for, as /dev/stderr and /dev/fd/3 do.
std::optional<int> descriptor_named(const std::filesystem::path& path);

}  // namespace jitinject::io
