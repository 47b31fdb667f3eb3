#include "profile/draft.h"

#include "base/text.h"

namespace jitinject::profile {

bool Draft::reduce_to_compiled() {
  bool had_more = false;
  for (const CodeId id : codes.ids()) had_more |= std::exchange(codes[id].declared, {}).has_value();
  for (const LocationId id : locations.ids()) {
    if (call_count(locations[id]) == 1) continue;
    locations[id].inlined.clear();
    had_more = true;
  }
  return had_more;
}

Function function_declared_as(const Declaration& declaration) {
  return {.name = printable(declaration.name),
          .signature = printable(declaration.linkage_name),
          .file = printable(declaration.file),
          .line = declaration.line,
          .column = declaration.column,
          .kind = CodeKind::kJit,
          .role = declaration.is_third_party ? Role::kLibrary : Role::kProgram,
          .is_third_party = declaration.is_third_party};
}

}  // namespace jitinject::profile
