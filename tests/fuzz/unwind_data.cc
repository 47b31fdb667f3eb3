#include "dwarf/eh_frame_writer.h"
#include "fuzz.h"

void jitinject::fuzz::try_unwind_data(Bytes input) {
  constexpr Range kCode{0x10000, 0x10040};
  const size_t word_size = input.size() % 2 ? 4 : 8;
  dwarf::EhFrameReader reader(word_size);
  const std::vector<dwarf::Fde> frames =
      reader.read({input, kCode.end, input.size() % 4 >= 2}, kCode);
  dwarf::EhFrameWriter table;
  for (const dwarf::Fde& frame : frames) table.add(frame, kCode.begin);

  // What we write must read back the same.
  const std::vector<dwarf::Fde> again =
      reader.read({table.entries_at(kCode.end), kCode.end}, kCode);
  require(std::ranges::equal(frames, again, [](const dwarf::Fde& a, const dwarf::Fde& b) {
    return a.code == b.code && a.cie == b.cie && a.instructions == b.instructions;
  }));
}
