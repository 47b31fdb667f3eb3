#pragma once

#include <memory>

#include "debuginfo/map_files.h"
#include "guests/guests.h"

namespace jitinject::debuginfo {

// Says where each address of a JIT function is in the user's source. The image and the profile both
// ask here, so perf and `top` agree. Files are read when a function first needs them, and any
// thread may ask.
class Provider {
 public:
  Provider(const jit::FunctionStore& functions, FileFinder finder, guests::Places places);
  ~Provider();

  const jit::FunctionStore& functions() const { return functions_; }
  const FileFinder& finder() const;
  const guests::Guests& guests() const { return guests_; }

  // `function` is what `reader` gave for `id`. The views in `info` last as long as this does.
  void read(model::FunctionId id, const model::Function& function, model::FunctionReader& reader,
            DebugInfo& info) const;

  // It is far quicker than read().
  bool may_have_several_rows(model::FunctionId id) const {
    return functions_.has_lines(id) || guests_.may_have_several_rows(id);
  }

  // Those that have been met so far.
  std::vector<MapProblem> problems() const;

 private:
  struct Found;

  const jit::FunctionStore& functions_;
  std::unique_ptr<Found> found_;
  guests::Guests guests_;
};

// Innermost first. The last is the compiled function, whose name is left empty. Code before
// the first row has none.
std::vector<SourcePosition> chain_at(const DebugInfo& info, u64 offset);

}  // namespace jitinject::debuginfo
