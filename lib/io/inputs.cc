#include "io/inputs.h"

#include <map>
#include <mutex>

namespace jitinject::io {
namespace {

std::mutex inputs_mutex;
std::map<FileId, std::string> input_names;

}  // namespace

void note_input(const struct stat& status, const std::string& name) {
  // Writing to these does not change what is read from them.
  if (S_ISCHR(status.st_mode) || S_ISSOCK(status.st_mode)) return;
  const std::scoped_lock lock(inputs_mutex);
  input_names.try_emplace(FileId::of(status), name);
}

std::optional<std::string> input_name(FileId id) {
  const std::scoped_lock lock(inputs_mutex);
  const auto found = input_names.find(id);
  return found == input_names.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace jitinject::io
