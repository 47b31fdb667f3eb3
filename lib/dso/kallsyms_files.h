#pragma once

#include <memory>

#include "dso/kallsyms.h"
#include "io/untrusted.h"

namespace jitinject::dso {

// The running kernel's symbols, read before they are needed. The kernel takes long to list them.
class EarlyKallsyms {
 public:
  EarlyKallsyms();

  // Null if a module has been loaded or removed since.
  std::shared_ptr<const Kallsyms> if_current() const;

 private:
  std::vector<std::string> modules_;
  std::shared_ptr<const Kallsyms> symbols_;
};

struct KallsymsOptions {
  std::string named_by_user;
  std::shared_ptr<const EarlyKallsyms> early;
};

// Reads each kallsyms once for all recordings.
class KallsymsFiles {
 public:
  // Throws if the file that the user named has no addresses of functions.
  explicit KallsymsFiles(const KallsymsOptions& options);

  const std::shared_ptr<const Kallsyms>& given() const { return given_; }
  // These two are empty if the file cannot be read.
  std::shared_ptr<const Kallsyms> read(const std::filesystem::path& path, const io::Trust& trust);
  std::shared_ptr<const Kallsyms> of_running_kernel();

 private:
  std::shared_ptr<const Kallsyms> given_;
  std::shared_ptr<const EarlyKallsyms> early_;
  std::map<std::filesystem::path, std::shared_ptr<const Kallsyms>> read_;
};

// Empty if it has none.
Buffer running_kernel_id();

}  // namespace jitinject::dso
