#include "dwarf/frame_writer.h"
#include "fuzz.h"

void jitinject::fuzz::try_unwind_data(Bytes input) {
  constexpr Range kCode{0x10000, 0x10040};
  const size_t word_size = input.size() % 2 ? 4 : 8;
  dwarf::FrameReader reader(word_size);
  const std::vector<dwarf::FrameRules> frames =
      reader.read({input, kCode.end, input.size() % 4 >= 2}, kCode);
  dwarf::FrameTable table;
  for (const dwarf::FrameRules& frame : frames) table.add(frame, kCode.begin);

  // What we write must read back the same.
  const std::vector<dwarf::FrameRules> again =
      reader.read({table.entries_at(kCode.end), kCode.end}, kCode);
  require(
      std::ranges::equal(frames, again, [](const dwarf::FrameRules& a, const dwarf::FrameRules& b) {
        return a.code == b.code && a.common == b.common && a.instructions == b.instructions;
      }));
}
