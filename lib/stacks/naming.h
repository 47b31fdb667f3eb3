#pragma once

#include "dso/dso_symbols.h"
#include "dso/dsos.h"
#include "dso/kernel_symbols.h"
#include "profile/profile.h"
#include "stacks/sites.h"

namespace jitinject::stacks {

struct NamedSite {
  // Why a site has no name, where the user can do something about it.
  enum Missing : u8 { kNothing, kFile, kRightBuild, kKernelSymbols };

  std::shared_ptr<const profile::Module> module;
  u64 address = 0;
  profile::CodeKind kind = profile::CodeKind::kOther;
  Missing missing = kNothing;
  // Innermost first, and never empty. Names are still mangled.
  std::vector<dwarf::SourcePlace> places;
  bool is_stub = false;
  std::string stand_in;  // for the name, if it has none

  bool has_name() const { return stand_in.empty(); }
};

// Names the sites of one recording after another, and keeps the symbols that it has read.
class Namer {
 public:
  Namer(const std::string& kallsyms, bool native_lines);

  struct Origin {
    const recording::Recording& recording;
    const model::Functions& functions;
    const dso::DsosByMapping& files;
    const dso::SearchPaths& places;
  };
  // The views in the result last until the next call, or as long as the origin.
  std::vector<NamedSite> name(const Origin& origin, std::span<const Site> sites);

 private:
  struct KnownFile {
    std::unique_ptr<dso::DsoSymbols> names;
    std::shared_ptr<const profile::Module> module;
  };
  // The sites to name, which lie in one file, in the kernel, or in some JIT functions.
  struct Job {
    const Origin& origin;
    std::span<const Site> sites;
    std::span<const u32> ids;
    std::span<NamedSite> named;
  };

  static void name_jit_sites(const Job& job);
  static void name_anonymous_sites(const Job& job);
  void name_kernel_sites(const Job& job);
  void name_file_sites(const Job& job, dso::Dso& file, KnownFile& known) const;

  std::shared_ptr<const dso::Kallsyms> kallsyms_;
  std::optional<dso::KernelSymbols> kernel_;
  bool native_lines_;
  std::map<dso::Dso*, KnownFile> files_;
};

}  // namespace jitinject::stacks
