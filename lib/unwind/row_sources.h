// Where rows come from: native files, and the unwind records of dumps.
#pragma once

#include <unordered_map>

#include "dso/dso.h"
#include "dwarf/eh_frame_reader.h"
#include "model/functions.h"
#include "unwind/rule.h"

namespace jitinject::unwind {

// A row, or why there is none.
struct FoundRow {
  std::optional<dwarf::Row> row;
  Rule::Kind otherwise = Rule::kNoRow;
};

// Any thread may ask.
class NativeRows {
 public:
  NativeRows(dso::Dso& file, const Machine& machine) : file_(file), machine_(machine) {}

  // `offset.ip` is an offset into the file.
  FoundRow find(CodeAddress offset);

 private:
  std::optional<dwarf::Row> from_tables(u64 address);

  dso::Dso& file_;
  const Machine& machine_;
  std::vector<dwarf::RowTable> tables_;  // Each is opened when those before it have failed.
};

// For one thread.
class JitRows {
 public:
  JitRows(const model::Functions& functions, dwarf::EhFrameReader& frames, const Machine& machine)
      : reader_(functions.reader()), frames_(frames), machine_(machine) {}

  // `offset.ip` is an offset into the function.
  std::optional<dwarf::Row> find(model::FunctionId id, CodeAddress offset);

 private:
  struct Table {
    Bytes code;
    std::optional<elf::Reader> elf;
    dwarf::RowTable rows;
  };

  std::unique_ptr<model::FunctionReader> reader_;
  dwarf::EhFrameReader& frames_;
  const Machine& machine_;
  std::unordered_map<model::FunctionId, Table> tables_;
};

}  // namespace jitinject::unwind
