#include "io/outputs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <map>

#include "base/error.h"
#include "io/paths.h"
#include "io/pending_file.h"

namespace jitinject::io {
namespace {

namespace fs = std::filesystem;

// /dev/stdout leads to a regular file when the shell redirects, and must not be renamed over.
std::optional<int> descriptor_of(const std::string& path) {
  return path == "-" ? STDOUT_FILENO : descriptor_named(path);
}

File open_stream(const std::string& path) {
  const std::optional<int> descriptor = descriptor_of(path);
  if (!descriptor) return File::open_stream(path);
  // One that we opened ourselves is some other file of this run.
  if (descriptor > STDERR_FILENO && fcntl(*descriptor, F_GETFD) != 0)
    throw Error(path, "no such descriptor was passed");
  return File::duplicate(*descriptor, descriptor == STDOUT_FILENO ? "standard output" : path);
}

// Tells outputs apart however they are reached: by the file, or else by its folder and name.
struct Identity {
  FileId id;
  std::string name_within;

  static Identity at(const fs::path& path) {
    if (const std::optional<FileId> id = id_at(path)) return {*id, {}};
    const fs::path end = end_of_links(path);
    const std::optional<FileId> folder = id_at(folder_of(end));
    return folder ? Identity{*folder, end.filename()} : Identity{{}, end};
  }
  auto operator<=>(const Identity&) const = default;
};

void refuse_input(const std::string& name, const Identity& identity, std::string_view role) {
  const std::optional<std::string> input =
      identity.name_within.empty() ? input_name(identity.id) : std::nullopt;
  if (!input) return;
  throw Error(name, fmt::format("this is an input{}, and {} would overwrite it",
                                input == name ? "" : " (" + *input + ")", role));
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool holds_something(const fs::path& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && (status.st_size > 0 || S_ISDIR(status.st_mode));
}

}  // namespace

bool names_stream(const std::string& path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  return descriptor_of(path) || (fs::exists(status) && !fs::is_regular_file(status));
}

bool names_standard_output(const std::string& path) { return descriptor_of(path) == STDOUT_FILENO; }

Output::Output(const Outputs& all, const std::string& path, OutputKind kind, bool is_stream)
    : all_(&all), name_(path), path_(path), kind_(kind) {
  if (!path_.has_filename() && path_.has_relative_path()) path_ = path_.parent_path();
  if (!is_stream) return;
  stream_ = open_stream(path);
  if (kind.is_binary && isatty(stream_->descriptor()))
    throw Error(stream_->name(), "will not write binary data to a terminal; name a file with -o");
}

const File& Output::file() {
  is_written_ = true;
  return open();
}

void Output::discard() {
  is_written_ = false;
  pending_.reset();
}

const File& Output::open() {
  all_->require_distinct();
  if (stream_) return *stream_;
  if (!pending_) pending_ = std::make_unique<PendingFile>(folder_of(path_), name_, kind_.mode);
  return pending_->file();
}

void Output::keep_old(const fs::path& input) {
  if (stream_) return;
  replaces_input_ = is_same_file(input, path_);
  // An input that is named like the backup matters more than an earlier output.
  keeps_old_ = holds_something(path_) && (replaces_input_ || !is_same_file(input, old_path()));
}

void Output::make_folder(std::string name, const std::vector<fs::path>& subfolders) {
  name_in_folder_ = std::move(name);
  for (const fs::path& subfolder : subfolders) {
    for (const fs::path& entry : entries_of(subfolder)) {
      if (!fs::is_regular_file(fs::symlink_status(entry))) continue;
      const fs::path to = path_ / subfolder.filename() / entry.filename();
      if (!keeps_old_ && is_same_file(entry, to)) continue;  // An earlier run linked it.
      copies_.push_back({to, link_or_copy_into(entry, folder_of(path_))});
    }
  }
}

std::vector<fs::path> Output::paths() const {
  std::vector<fs::path> paths{path_};
  if (keeps_old_ && !is_same_file(path_, old_path())) paths.push_back(old_path());
  if (name_in_folder_.empty()) return paths;
  paths.push_back(path_ / name_in_folder_);
  for (const Copy& copy : copies_) paths.push_back(copy.to);
  return paths;
}

void Output::close() {
  if (stream_) stream_->close();
  if (pending_) pending_->close();
}

void Output::publish(Renames& renames) {
  if (!pending_ || !is_written_) return;
  if (keeps_old_) renames.move(path_, old_path());
  if (!name_in_folder_.empty()) renames.make_private_folder(path_);
  for (const auto& [to, temporary] : copies_) {
    renames.make_private_folder(to.parent_path());
    renames.replace(*temporary, to);
  }
  renames.replace(pending_->temporary(), name_in_folder_.empty() ? path_ : path_ / name_in_folder_);
  pending_.reset();
}

Output& Outputs::add(const std::string& path, OutputKind kind) {
  return add(Output(*this, path, kind, names_stream(path)));
}

Output& Outputs::add_file_or_folder(const std::string& path, OutputKind kind) {
  return add(Output(*this, path, kind, names_stream(path) && !is_folder(path)));
}

Output& Outputs::add(Output output) {
  outputs_.push_front(std::move(output));
  outputs_.front().open();
  return outputs_.front();
}

void Outputs::require_distinct() const {
  std::map<Identity, std::string_view> roles;
  for (const Output& output : outputs_) {
    const std::string_view role = output.kind_.role;
    const auto take = [&](const std::string& name, const Identity& identity) {
      if (const auto [taken, is_new] = roles.emplace(identity, role); !is_new) {
        throw Error(
            name, fmt::format("two outputs would go to this file: {} and {}", role, taken->second));
      }
    };
    if (const std::optional<File>& stream = output.stream_) {
      const struct stat status = stream->status();
      if (S_ISCHR(status.st_mode)) continue;  // such as /dev/null
      take(stream->name(), {FileId::of(status), {}});
      refuse_input(stream->name(), {FileId::of(status), {}}, role);
      continue;
    }
    for (const fs::path& path : output.paths()) {
      const Identity identity = Identity::at(path);
      take(path, identity);
      // What a folder holds is kept along with it.
      const bool is_kept = output.keeps_old_ && path != output.old_path() &&
                           (output.replaces_input_ || path != output.path_);
      if (!is_kept) refuse_input(path, identity, role);
    }
  }
}

void Outputs::publish_early(Output& output) {
  require_distinct();
  output.close();
  const SignalsHeld held;
  output.publish(renames_);
}

void Outputs::publish() {
  require_distinct();
  for (Output& output : outputs_) output.close();
  const SignalsHeld held;
  try {
    for (Output& output : outputs_) output.publish(renames_);
  } catch (...) {
    renames_.undo();  // before a signal that is waiting ends the process
    throw;
  }
  renames_.commit();
}

}  // namespace jitinject::io
