#include "dso/kallsyms_files.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"
#include "io/spool.h"

namespace jitinject::dso {
namespace {

constexpr std::string_view kOfRunningKernel = "/proc/kallsyms";

// Files under /proc and /sys do not know their size.
std::string read_to_end(const io::File& file) {
  std::string text;
  text.reserve(8 * kMiB);  // Room for most kernels' symbols. Pages that stay unused cost nothing.
  Buffer block(64 * kKiB);
  while (const size_t size = file.read(block)) text += as_text(Bytes(block).first(size));
  return text;
}

std::string contents_or_nothing(const std::filesystem::path& path, const io::Trust& trust) {
  try {
    const std::optional<io::File> file = io::open_untrusted(path, trust);
    return file ? read_to_end(*file) : "";
  } catch (const Error&) {
    return {};
  }
}

// The name and address of each. The other fields of /proc/modules change while it is in use.
std::vector<std::string> loaded_modules() {
  const std::string text = contents_or_nothing("/proc/modules", {});
  std::vector<std::string> modules;
  for (const std::string_view line : split(text, "\n")) {
    modules.emplace_back(line.substr(0, line.find(' ')));
    modules.emplace_back(line.substr(line.rfind(" 0x") + 1));
  }
  return modules;
}

}  // namespace

EarlyKallsyms::EarlyKallsyms()
    : modules_(loaded_modules()),
      symbols_(std::make_shared<const Kallsyms>(contents_or_nothing(kOfRunningKernel, {}))) {}

std::shared_ptr<const Kallsyms> EarlyKallsyms::if_current() const {
  return loaded_modules() == modules_ ? symbols_ : nullptr;
}

KallsymsFiles::KallsymsFiles(const KallsymsOptions& options) : early_(options.early) {
  const std::string& named_by_user = options.named_by_user;
  if (named_by_user.empty()) return;
  given_ = std::make_shared<const Kallsyms>(
      read_to_end(io::as_plain_file(io::File::open(named_by_user), [](Bytes) {})));
  if (given_->empty()) {
    throw Error(named_by_user,
                "no addresses of kernel functions: this is no copy of /proc/kallsyms, or one made "
                "without the right to see them (copy it as root)");
  }
}

std::shared_ptr<const Kallsyms> KallsymsFiles::read(const std::filesystem::path& path,
                                                    const io::Trust& trust) {
  // Each takes megabytes, and every --kcore recording brings its own.
  constexpr size_t kMostKept = 8;
  if (read_.size() == kMostKept && !read_.contains(path)) read_.clear();
  std::shared_ptr<const Kallsyms>& symbols = read_[path];
  if (!symbols) symbols = std::make_shared<const Kallsyms>(contents_or_nothing(path, trust));
  return symbols;
}

std::shared_ptr<const Kallsyms> KallsymsFiles::of_running_kernel() {
  const std::shared_ptr<const Kallsyms> symbols = early_ ? early_->if_current() : nullptr;
  return symbols ? symbols : read(kOfRunningKernel, {});
}

Buffer running_kernel_id() {
  const std::string notes = contents_or_nothing("/sys/kernel/notes", {});
  for (Cursor cursor(text_bytes(notes)); cursor.remaining() > 0;) {
    const auto note = cursor.read<Elf64_Nhdr>();
    const std::string_view owner = text_to_nul(cursor.take(align_up(note.n_namesz, 4)));
    const Bytes body = cursor.take(align_up(note.n_descsz, 4));
    if (owner == ELF_NOTE_GNU && note.n_type == NT_GNU_BUILD_ID) return {body.begin(), body.end()};
  }
  return {};
}

}  // namespace jitinject::dso
