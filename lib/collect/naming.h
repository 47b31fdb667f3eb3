#pragma once

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

#include "advice/name_gaps.h"
#include "base/parallel.h"
#include "base/string_pool.h"
#include "dso/dso_symbols.h"
#include "dso/dsos.h"
#include "dso/kernel_symbols.h"
#include "jit/recognition.h"
#include "profile/records.h"
#include "session/sites.h"

namespace jitinject::collect {

using session::Site;

// What the dumps, symbol tables and debug data say of a site. Its texts are views into those.
struct NamedSite {
  std::shared_ptr<const profile::Module> module;
  u64 address = 0;
  CodeKind kind = CodeKind::kUnknown;
  advice::Missing missing = advice::Missing::kNothing;
  // The chain of inlined calls, innermost first. It is never empty.
  std::vector<SourcePosition> places;
  std::string_view first_file;                 // of a JIT function's lines
  const runtimes::Runtime* runtime = nullptr;  // that wrote a JIT function's symbol
  const char* damage = nullptr;                // what is wrong with its debug data
  u64 start = 0;                               // of a native function, in its file
  u32 code_hash = 0;                           // of a JIT function, as is the size
  u32 size = 0;
  bool is_stub = false;
  bool has_build_id = false;    // in the recording
  bool is_as_compiled = false;  // It is in an image from before inlined frames and source maps.
  std::string stand_in;         // for the name, if it has none

  bool has_name() const { return stand_in.empty(); }
};

// Names the sites of one recording after another, and keeps the symbols that it has read.
class Namer {
 public:
  Namer(const dso::KallsymsOptions& kallsyms, bool native_lines);

  // Reads the kernel's symbols while `find_sites` fills its table, since /proc is slow to give
  // them. The views in the result last until the next call, or as long as the session.
  std::vector<NamedSite> name(session::Session& session,
                              const std::function<void(session::SiteTable&)>& find_sites);
  // The next call then frees the kernel's symbols, which take megabytes.
  void expect_last_recording() { is_last_recording_ = true; }

 private:
  struct KnownFile {
    std::unique_ptr<dso::DsoSymbols> names;
    std::shared_ptr<const profile::Module> module;
  };

  void find_runtimes();
  const runtimes::Runtime* writer_of(std::string_view symbol, model::ProcessId process) const;
  const dso::KernelSymbols& read_kernel_symbols();
  // Returns the numbers of the kernel's sites.
  std::vector<u32> name_all_but_kernel(const dso::DsosByMapping& dsos);
  // Each names some of `sites_`, by their numbers.
  void name_jit_sites(Words ids);
  void name_anonymous_sites(Words ids);
  void name_kernel_sites(Words ids);
  void name_file_sites(Words ids, dso::Dso& file, KnownFile& known);

  dso::KallsymsFiles kallsyms_;
  bool is_last_recording_ = false;
  std::optional<dso::KernelSymbols> kernel_;
  bool native_lines_;
  std::map<dso::Dso*, KnownFile> files_;
  // Copies of names and paths. Reading them in a dump would make all of it resident again.
  PerWorker<std::deque<std::string>> jit_texts_;
  StringPool kernel_names_;

  // During name()
  const session::Session* session_ = nullptr;
  session::SiteTable* table_ = nullptr;
  std::vector<Site> sites_;
  std::unique_ptr<jit::ProcessRuntimes> runtimes_;
  // For each mapping of an image, whose it is.
  std::unordered_map<model::MappingId, model::ProcessId> image_owners_;
  std::vector<NamedSite> named_;
};

}  // namespace jitinject::collect
