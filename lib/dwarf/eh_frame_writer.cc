#include "dwarf/eh_frame_writer.h"

#include <dwarf.h>

#include "base/append.h"

namespace jitinject::dwarf {
namespace {

constexpr u8 kRelativePointer = DW_EH_PE_pcrel | DW_EH_PE_sdata4;
constexpr size_t kCodePointerField = 8;

}  // namespace

void EhFrameWriter::close_entry(size_t offset) {
  pad_to(entries_, 8, offset);  // Zeros are DW_CFA_nop.
  store<u32>(&entries_[offset], entries_.size() - offset - sizeof(u32));
}

void EhFrameWriter::add_cie(const Cie& rules) {
  last_cie_ = rules;
  last_cie_offset_ = entries_.size();
  append<u32>(entries_, 0);  // length
  append<u32>(entries_, 0);  // marks a CIE
  append<u8>(entries_, 1);   // version
  append_c_string(entries_, rules.is_signal_frame ? "zRS" : "zR");
  append_uleb(entries_, rules.code_alignment);
  append_sleb(entries_, rules.data_alignment);
  append<u8>(entries_, rules.return_register);
  append_uleb(entries_, sizeof kRelativePointer);
  append<u8>(entries_, kRelativePointer);
  append_bytes(entries_, rules.instructions);
  close_entry(last_cie_offset_);
}

void EhFrameWriter::add(const Fde& fde, u64 function_address) {
  if (last_cie_ != fde.cie) add_cie(fde.cie);
  const size_t offset = entries_.size();
  fdes_.push_back({function_address + fde.code.begin, offset});
  append<u32>(entries_, 0);  // length
  append<u32>(entries_, entries_.size() - last_cie_offset_);
  append<i32>(entries_, 0);  // kCodePointerField
  append<u32>(entries_, fde.code.size());
  append_uleb(entries_, 0);  // no augmentation data
  append_bytes(entries_, fde.instructions);
  close_entry(offset);
}

Buffer EhFrameWriter::entries_at(u64 address) const {
  Buffer entries = entries_;
  for (const FdePlace& fde : fdes_) {
    const size_t field = fde.offset + kCodePointerField;
    store<u32>(&entries[field], fde.code_address - (address + field));
  }
  return entries;
}

Buffer EhFrameWriter::rows_for(u64 entries_address, u64 header_address) const {
  Buffer rows;
  for (const FdePlace& fde : fdes_) {
    append<u32>(rows, fde.code_address - header_address);
    append<u32>(rows, entries_address + fde.offset - header_address);
  }
  return rows;
}

Buffer EhFrameWriter::header(u64 header_address, u64 eh_frame_address, u32 row_count) {
  // A version, then the encodings of the pointer, the count and the rows.
  Buffer header{1, kRelativePointer, DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4};
  append<u32>(header, eh_frame_address - (header_address + header.size()));
  append<u32>(header, row_count);
  return header;
}

}  // namespace jitinject::dwarf
