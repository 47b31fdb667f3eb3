// Where rows come from: native files, and the unwind records of dumps.
#pragma once

#include <unordered_map>

#include "base/lazy.h"
#include "dso/dsos.h"
#include "dwarf/eh_frame_reader.h"
#include "model/code_index.h"
#include "unwind/fde_rows.h"
#include "unwind/file_fdes.h"
#include "unwind/rule.h"

namespace jitinject::unwind {

// A row, or else the plain rule that stands for it, or why there is neither.
struct FoundRow {
  std::optional<dwarf::Row> row;
  Rule otherwise{Rule::kNoRow};
};

// Any thread may ask.
class NativeRows {
 public:
  NativeRows(dso::Dso& file, const Machine& machine) : file_(file), machine_(machine) {}

  // `offset.ip` is an offset into the file. Unless `in_full`, a plain rule will do for the row.
  FoundRow find(CodeAddress offset, bool in_full);
  // For an image that an earlier injection made.
  std::optional<Rule> of_hotspot(CodeAddress offset);

 private:
  struct Binary {
    const elf::Reader* elf = nullptr;
    Bytes bytes;
    bool is_of_machine = false;
  };

  // Each holds the file's mutex only the first time, so that workers seldom wait for one another.
  const Binary& binary();
  FileFdes* table(size_t index);

  std::optional<FoundRow> from_tables(u64 address, bool in_full);
  bool starts_context(u64 return_address);

  dso::Dso& file_;
  const Machine& machine_;
  Lazy<Binary> binary_;
  // Each is opened when those before it have failed.
  std::array<Lazy<std::unique_ptr<FileFdes>>, 3> tables_;
  std::optional<std::vector<elf::Symbol>> hotspot_symbols_;  // by address
};

// All that one recording's rows come from. Any thread may use it.
class RowSources {
 public:
  RowSources(const Machine& machine, const model::CodeIndex& index,
             const model::Functions& functions, const dso::DsosByMapping& dsos);

  const Machine& machine() const { return machine_; }
  const model::CodeIndex& index() const { return index_; }
  // Each is null for memory that has no file.
  dso::Dso* dso_of(const model::Mapping& mapping) const {
    return dsos_[index_.processes().id_of(mapping)];
  }
  NativeRows* rows_of(const model::Mapping& mapping) {
    return dso_of(mapping) ? &native_rows_.at(dso_of(mapping)) : nullptr;
  }

 private:
  friend class JitRows;

  const Machine& machine_;
  const model::CodeIndex& index_;
  const model::Functions& functions_;
  const dso::DsosByMapping& dsos_;
  std::map<const dso::Dso*, NativeRows> native_rows_;
  dwarf::EhFrameReader jit_frames_{sizeof(u64)};
};

// For one thread.
class JitRows {
 public:
  explicit JitRows(RowSources& sources)
      : reader_(sources.functions_.reader()),
        frames_(sources.jit_frames_),
        machine_(sources.machine_) {}

  // `offset.ip` is an offset into the function.
  std::optional<dwarf::Row> find(model::FunctionId id, CodeAddress offset);
  // The rule for that row, if it is a plain one.
  std::optional<Rule> find_quickly(model::FunctionId id, CodeAddress offset);
  // For a builtin of V8 that has no row.
  std::optional<Rule> as_builtin(model::FunctionId id, CodeAddress offset);
  std::optional<Rule> of_hotspot(model::FunctionId id, u64 size, CodeAddress offset);
  // For a function of a perf map, if it is one whose shape is known.
  std::optional<Rule> guess(model::FunctionId id, u64 size, CodeAddress offset);

 private:
  struct Table {
    Bytes code;
    std::vector<dwarf::Fde> fdes;
    std::unique_ptr<FdeRows> rows;  // made when first needed

    const dwarf::Fde* fde_at(u64 offset) const;
  };

  Table& table_of(model::FunctionId id);

  std::unique_ptr<model::FunctionReader> reader_;
  dwarf::EhFrameReader& frames_;
  const Machine& machine_;
  std::unordered_map<model::FunctionId, Table> tables_;
};

}  // namespace jitinject::unwind
