// The opcodes are those of WebAssembly 3.0 and of its threads and older exceptions, without GC.
#include "wasm/instructions.h"

#include <algorithm>
#include <array>
#include <span>

namespace jitinject::wasm {
namespace {

// The immediates of consecutive opcodes, with a letter for each.
//   n  a number    t  a type    m  an access to memory    b  a byte    w  four bytes
//   N, T, C  a count, and as many numbers, types or catch clauses
struct Opcodes {
  u32 first;
  u32 last;
  std::string_view immediates;
};

constexpr auto kPlain = std::to_array<Opcodes>(
    {{0x00, 0x01, ""},   {0x02, 0x04, "t"},  {0x05, 0x05, ""},   {0x06, 0x06, "t"},
     {0x07, 0x09, "n"},  {0x0a, 0x0b, ""},   {0x0c, 0x0d, "n"},  {0x0e, 0x0e, "Nn"},
     {0x0f, 0x0f, ""},   {0x10, 0x10, "n"},  {0x11, 0x11, "nn"}, {0x12, 0x12, "n"},
     {0x13, 0x13, "nn"}, {0x14, 0x15, "n"},  {0x18, 0x18, "n"},  {0x19, 0x1b, ""},
     {0x1c, 0x1c, "T"},  {0x1f, 0x1f, "tC"}, {0x20, 0x26, "n"},  {0x28, 0x3e, "m"},
     {0x3f, 0x42, "n"},  {0x43, 0x43, "w"},  {0x44, 0x44, "ww"}, {0x45, 0xc4, ""},
     {0xd0, 0xd0, "n"},  {0xd1, 0xd1, ""},   {0xd2, 0xd2, "n"},  {0xd3, 0xd4, ""},
     {0xd5, 0xd6, "n"}});

constexpr u8 kBulkPrefix = 0xfc;
constexpr auto kBulk = std::to_array<Opcodes>({{0, 7, ""},
                                               {8, 8, "nn"},
                                               {9, 9, "n"},
                                               {10, 10, "nn"},
                                               {11, 11, "n"},
                                               {12, 12, "nn"},
                                               {13, 13, "n"},
                                               {14, 14, "nn"},
                                               {15, 17, "n"}});

constexpr u8 kVectorPrefix = 0xfd;
constexpr auto kVector = std::to_array<Opcodes>({{0, 11, "m"},
                                                 {12, 13, "wwww"},
                                                 {14, 20, ""},
                                                 {21, 34, "b"},
                                                 {35, 83, ""},
                                                 {84, 91, "mb"},
                                                 {92, 93, "m"},
                                                 {94, 275, ""}});

constexpr u8 kAtomicPrefix = 0xfe;
constexpr auto kAtomic = std::to_array<Opcodes>({{0, 2, "m"}, {3, 3, "b"}, {16, 78, "m"}});

std::optional<std::string_view> read_opcode(Cursor& cursor) {
  u64 opcode = cursor.read<u8>();
  std::span<const Opcodes> table = kPlain;
  if (opcode == kBulkPrefix) table = kBulk;
  if (opcode == kVectorPrefix) table = kVector;
  if (opcode == kAtomicPrefix) table = kAtomic;
  if (table.data() != kPlain.data()) opcode = cursor.read_uleb();
  const auto found = std::ranges::lower_bound(table, opcode, {}, &Opcodes::last);
  if (found == table.end() || opcode < found->first) return std::nullopt;
  return found->immediates;
}

void skip_number(Cursor& cursor) { cursor.read_uleb(); }

void skip_catch(Cursor& cursor) {
  constexpr u8 kFirstWithoutTag = 2;
  if (cursor.read<u8>() < kFirstWithoutTag) skip_number(cursor);
  skip_number(cursor);
}

void skip_locals(Cursor& cursor) {
  skip_number(cursor);
  skip_type(cursor);
}

void skip_vector(Cursor& cursor, void (*skip_one)(Cursor&)) {
  for (u64 left = cursor.read_uleb(); left > 0 && cursor.ok(); --left) skip_one(cursor);
}

void skip_immediate(char letter, Cursor& cursor) {
  constexpr u64 kNamesMemory = 0x40;
  if (letter == 'm' && (cursor.read_uleb() & kNamesMemory)) skip_number(cursor);
  if (letter == 'm' || letter == 'n') skip_number(cursor);
  if (letter == 't') skip_type(cursor);
  if (letter == 'b') cursor.skip(1);
  if (letter == 'w') cursor.skip(4);
  if (letter == 'N') skip_vector(cursor, skip_number);
  if (letter == 'T') skip_vector(cursor, skip_type);
  if (letter == 'C') skip_vector(cursor, skip_catch);
}

}  // namespace

void skip_type(Cursor& cursor) {
  constexpr i64 kNullableReference = -0x1d;
  constexpr i64 kReference = -0x1c;
  if (const i64 type = cursor.read_sleb(); type == kNullableReference || type == kReference)
    skip_number(cursor);
}

std::optional<std::vector<bool>> find_instructions(Bytes body) {
  Cursor cursor(body);
  skip_vector(cursor, skip_locals);
  std::vector<bool> starts(cursor.offset() + 1, true);
  starts.resize(body.size() + 1);
  while (cursor.remaining() > 0) {
    const std::optional<std::string_view> immediates = read_opcode(cursor);
    if (!immediates) return std::nullopt;
    for (const char letter : *immediates) skip_immediate(letter, cursor);
    starts[cursor.offset()] = true;
  }
  return starts;
}

}  // namespace jitinject::wasm
