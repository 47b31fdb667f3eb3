#include "debuginfo/provider.h"
#include "dwarf/compile_unit.h"
#include "fuzz.h"

void jitinject::fuzz::try_jitdump(Bytes input) {
  const auto file =
      std::make_shared<jit::JitFile>(io::File::open(path_to(input)), jit::SourceKind::kJitdump);
  file->parse();
  jit::FunctionStore store;
  store.add(file, file->dump()->detected_line_bias());
  const io::Trust trust{.use_recorded_paths = false};
  const debuginfo::Provider provider(store, {{}, {}, trust}, {{}, trust});
  const std::unique_ptr<model::FunctionReader> reader = store.reader();
  DebugInfo info;
  for (model::FunctionId id = 0; id < file->function_count(); ++id) {
    const u32 size = file->dump()->loads()[id].size;
    if (size == 0) continue;
    const model::Function function = reader->read(id);
    require(function.code.size() == (file->dump()->loads()[id].is_interpreted ? 0 : size));
    provider.read(id, function, *reader, info);
    if (info.rows.empty()) continue;
    require(std::ranges::is_sorted(info.rows, {}, &SourceLine::offset) &&
            info.rows.back().offset < size);
    require(!debuginfo::chain_at(info, size - 1).empty());
    dwarf::CompileUnit unit(8);
    unit.add_function("function", {0, size}, info);
    require(!std::move(unit).finish().line.empty());
  }
}
