#pragma once

#include <deque>
#include <functional>

#include "base/parallel.h"
#include "dso/dso_symbols.h"
#include "dso/dsos.h"
#include "dso/kernel_symbols.h"
#include "profile/profile.h"
#include "session/sites.h"

namespace jitinject::stacks {

using session::Site;

struct NamedSite {
  // Why its name is absent, or not to be relied on.
  enum Missing : u8 {
    kNothing,
    kFile,
    kRightBuild,
    kVerification,
    kSymbolTable,
    kSymbol,  // The table has none for this address.
    kDwzFile,
    kDebugData,  // The file has some, which cannot be read.
    kKernelSymbols,
    kMapping,
    kInterpretedName,  // It has the name of the interpreter, and not of what that runs.
  };

  std::shared_ptr<const profile::Module> module;
  u64 address = 0;
  profile::CodeKind kind = profile::CodeKind::kOther;
  Missing missing = kNothing;
  // Innermost first, and never empty. Names are still mangled.
  std::vector<dwarf::SourcePlace> places;
  std::string_view first_file;   // of a JIT function's lines
  const char* damage = nullptr;  // what is wrong with its debug data
  u64 start = 0;                 // of a native function, in its file
  bool is_stub = false;
  bool has_build_id = false;  // in the recording
  std::string stand_in;       // for the name, if it has none

  bool has_name() const { return stand_in.empty(); }
};

// Names the sites of one recording after another, and keeps the symbols that it has read.
class Namer {
 public:
  Namer(const std::string& kallsyms, bool native_lines);

  // Reads the kernel's symbols while `find_sites` runs, since /proc is slow to give them. The views
  // in the result last until the next call, or as long as the session.
  std::vector<NamedSite> name(session::Session& session,
                              const std::function<std::vector<Site>()>& find_sites);

 private:
  struct KnownFile {
    std::unique_ptr<dso::DsoSymbols> names;
    std::shared_ptr<const profile::Module> module;
  };

  const dso::KernelSymbols& read_kernel_symbols();
  // Returns the numbers of the kernel's sites.
  std::vector<u32> name_all_but_kernel(const dso::DsosByMapping& dsos);
  // Each names some of `sites_`, by their numbers.
  void name_jit_sites(Words ids);
  void name_anonymous_sites(Words ids);
  void name_kernel_sites(Words ids);
  void name_file_sites(Words ids, dso::Dso& file, KnownFile& known);

  dso::KallsymsFiles kallsyms_;
  std::optional<dso::KernelSymbols> kernel_;
  bool native_lines_;
  std::map<dso::Dso*, KnownFile> files_;
  // Copies of names and paths. Reading them in a dump would make all of it resident again.
  PerWorker<std::deque<std::string>> jit_texts_;

  // During name()
  const session::Session* session_ = nullptr;
  std::vector<Site> sites_;
  std::vector<NamedSite> named_;
};

}  // namespace jitinject::stacks
