#pragma once

#include <memory>

#include "guests/problem.h"
#include "guests/search.h"
#include "jit/function_store.h"

namespace jitinject::guests {

// Gives WebAssembly functions the names, lines and inlined calls of their own source. Files are
// looked for when a function first needs them, and any thread may ask.
class Guests {
 public:
  // Throws Error if a file that the user named is not there.
  Guests(const jit::FunctionStore& store, Places places);
  ~Guests();

  const Places& places() const;

  // It leaves `info` as it is for a function of any other kind.
  void describe(model::FunctionId id, std::string_view symbol, model::FunctionReader& reader,
                DebugInfo& info) const;
  bool may_have_several_rows(model::FunctionId id) const;

  // Those that have been met so far.
  std::vector<Problem> problems() const;

 private:
  class Logs;

  std::unique_ptr<Logs> logs_;
};

}  // namespace jitinject::guests
