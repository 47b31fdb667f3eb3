// A JIT's CFI is read, and written again for another address. libdw judges the result.
#include <dwarf.h>

#include "base/append.h"
#include "catch.h"
#include "dwarf/eh_frame_writer.h"
#include "dwarf/rows.h"
#include "elf/reader.h"
#include "elf/writer.h"

namespace jitinject::dwarf {
namespace {

constexpr Range kJitCode = Range::sized(0x1000'0000, 64);
constexpr u64 kJitSection = kJitCode.end + 0x100;

// As a JIT for x86-64 might write it, with pointers in one encoding.
class JitSection {
 public:
  explicit JitSection(u8 encoding) : encoding_(encoding) {
    append_bytes(bytes_, Buffer{20,  0,        0,
                                0,   0,        0,
                                0,   0,        1,
                                'z', 'R',      0,
                                1,   0x78,     16,
                                1,   encoding, DW_CFA_def_cfa,
                                7,   8,        DW_CFA_offset | 16,
                                1,   0,        0});
  }

  // The CFA is 8 bytes above rsp at first, 16 from the second byte, and 48 from the 20th.
  void add_function(Range code) {
    const size_t start = bytes_.size();
    append<u32>(bytes_, 0);
    append<u32>(bytes_, bytes_.size());
    append_pointer(code.begin);
    append_word(bytes_, code.size(), size());
    append_bytes(bytes_,
                 Buffer{0, DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 16, DW_CFA_set_loc});
    append_pointer(code.begin + 20);
    append_bytes(bytes_, Buffer{DW_CFA_def_cfa_offset, 48});
    pad_to(bytes_, 8);
    store<u32>(&bytes_[start], bytes_.size() - start - sizeof(u32));
  }

  EhFrame section(bool is_shared = false) const { return {bytes_, kJitSection, is_shared}; }

 private:
  size_t size() const { return (encoding_ & 7) == DW_EH_PE_udata4 ? 4 : 8; }

  void append_pointer(u64 address) {
    const u64 base = encoding_ & DW_EH_PE_pcrel ? kJitSection + bytes_.size() : 0;
    append_word(bytes_, address - base, size());
  }

  u8 encoding_;
  Buffer bytes_;
};

// How far above rsp the CFA is at each of these addresses, or 0 where there is no row.
std::vector<u64> cfa_offsets(const EhFrameWriter& writer, const std::vector<u64>& addresses) {
  Buffer entries = writer.entries_at(elf::kFrontSize);
  append<u32>(entries, 0);
  const std::array sections{elf::Section{".eh_frame", SHT_PROGBITS, SHF_ALLOC,
                                         Range::sized(elf::kFrontSize, entries.size()), 8}};
  auto [file, back] = elf::make_headers({EM_X86_64, 8}, sections, {});
  file.resize(elf::kFrontSize);
  append_bytes(file, entries);
  append_bytes(file, back);

  std::vector<u64> offsets;
  if (const std::optional<elf::Reader> elf = elf::Reader::from_bytes(std::move(file))) {
    const RowTable rows = RowTable::of_eh_frame(elf->handle());
    for (const u64 address : addresses) {
      const std::optional<Row> row = rows.row_at(address, 16);
      offsets.push_back(row ? row->cfa.front().second_operand : 0);
    }
  }
  return offsets;
}

}  // namespace

TEST_CASE("CFI describes a function at its new address, whatever its pointers' encoding") {
  for (const u8 encoding :
       Buffer{DW_EH_PE_absptr, DW_EH_PE_udata4, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
              DW_EH_PE_pcrel | DW_EH_PE_sdata8}) {
    JitSection jit(encoding);
    jit.add_function(kJitCode);
    EhFrameWriter writer;
    for (const u64 address : {0x5000, 0x9000}) {
      for (const Fde& fde : EhFrameReader(8).read(jit.section(), kJitCode))
        writer.add(fde, address);
    }
    CAPTURE(int{encoding});
    REQUIRE(cfa_offsets(writer, {0x4fff, 0x5000, 0x5001, 0x5013, 0x5014, 0x503f, 0x5040, 0x9014}) ==
            std::vector<u64>{0, 8, 16, 16, 48, 48, 0, 48});
  }
}

TEST_CASE("a function gets only its own FDE") {
  const Range second = Range::sized(kJitCode.end, 32);
  JitSection jit(DW_EH_PE_pcrel | DW_EH_PE_sdata4);
  jit.add_function(kJitCode);
  jit.add_function(second);
  EhFrameReader reader(8);
  for (const bool is_shared : {false, true}) {
    const std::vector<Fde> fdes = reader.read(jit.section(is_shared), second);
    REQUIRE(fdes.size() == 1);
    REQUIRE(fdes.front().code == Range{0, 32});
    REQUIRE(reader.read(jit.section(is_shared), Range::sized(second.end, 64)).empty());
  }
  REQUIRE(reader.read(jit.section(true), Range::sized(second.begin, 24)).empty());
}

TEST_CASE("each row of .eh_frame_hdr leads from a function to its FDE") {
  constexpr u64 kHeader = 0x20000;
  constexpr u64 kEntries = 0x30000;
  JitSection jit(DW_EH_PE_absptr);
  jit.add_function(kJitCode);
  const Fde fde = EhFrameReader(8).read(jit.section(), kJitCode).at(0);
  const std::array<u64, 3> functions{0x1000, 0x1040, 0x8000};
  EhFrameWriter writer;
  for (const u64 address : functions) writer.add(fde, address);

  const Buffer entries = writer.entries_at(kEntries);
  const Buffer rows = writer.rows_for(kEntries, kHeader);
  REQUIRE(rows.size() == functions.size() * EhFrameWriter::kRowSize);
  for (size_t i = 0; i < functions.size(); ++i) {
    const auto [code, entry] = load<std::array<i32, 2>>(&rows[i * EhFrameWriter::kRowSize]);
    const u64 pointer = kHeader + entry + 8;  // after the FDE's length and its CIE pointer
    REQUIRE(kHeader + code == functions[i]);
    REQUIRE(pointer + load<i32>(&entries.at(pointer - kEntries)) == functions[i]);
  }
}

}  // namespace jitinject::dwarf
