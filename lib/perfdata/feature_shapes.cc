// perf trusts the counts and lengths in features, and a damaged one can stop or crash it.
#include <array>

#include "perfdata/build_ids.h"
#include "perfdata/header.h"

namespace jitinject::perfdata {
namespace {

struct Shape {
  u32 feature;
  // 4 and 8 are integers of that size, and s is a string. [x] is a u32 count of x, {x} a u64 count
  // of x, and b a bitmap. Later releases of perf append to features, so more bytes may follow.
  std::string_view fields;
};

constexpr std::array kShapes{
    Shape{3, "s"},      Shape{4, "s"},        Shape{5, "s"},        Shape{6, "s"},
    Shape{7, "44"},     Shape{8, "s"},        Shape{9, "s"},        Shape{10, "8"},
    Shape{11, "[s]"},   Shape{13, "[s][s]"},  Shape{14, "[488s]"},  Shape{16, "[4s]"},
    Shape{17, "[s44]"}, Shape{18, "{88}"},    Shape{21, "88"},      Shape{20, "4[4444sss]"},
    Shape{23, "8"},     Shape{22, "88{88b}"}, Shape{27, "44444"},   Shape{28, "[ss]"},
    Shape{29, "4488"},  Shape{30, "[ss]"},    Shape{31, "[[ss]s]"},
};

void skip_string(Cursor& cursor) {
  const Bytes text = cursor.take(cursor.read<u32>());
  if (text_to_nul(text).size() == text.size()) cursor.fail();
}

size_t closing_bracket(std::string_view fields) {
  size_t at = 0;
  for (int depth = 1; depth > 0; ++at) {
    if (fields[at] == '[' || fields[at] == '{') ++depth;
    if (fields[at] == ']' || fields[at] == '}') --depth;
  }
  return at - 1;
}

// NOLINTNEXTLINE(misc-no-recursion): only as deep as the brackets in kShapes
void skip_fields(Cursor& cursor, std::string_view fields) {
  while (!fields.empty()) {
    const char field = fields.front();
    fields.remove_prefix(1);
    if (field == 's') {
      skip_string(cursor);
    } else if (field == 'b') {
      cursor.take_array(divide_up(cursor.read<u64>(), 64), sizeof(u64));
    } else if (field == '[' || field == '{') {
      const std::string_view element = fields.substr(0, closing_bracket(fields));
      u64 count = field == '[' ? cursor.read<u32>() : cursor.read<u64>();
      for (; count > 0 && cursor.ok(); --count) skip_fields(cursor, element);
      fields.remove_prefix(element.size() + 1);
    } else {
      cursor.skip(field - '0');
    }
  }
}

void skip_event_descriptions(Cursor& cursor) {
  u32 count = cursor.read<u32>();
  const u32 attr_size = cursor.read<u32>();
  for (; count > 0 && cursor.ok(); --count) {
    cursor.skip(attr_size);
    const u32 ids = cursor.read<u32>();
    skip_string(cursor);
    cursor.take_array(ids, sizeof(u64));
  }
}

}  // namespace

bool is_well_formed(u32 feature_id, Bytes body) {
  if (feature_id == feature::kBuildId) return is_whole_build_id_table(body);
  Cursor cursor(body);
  if (feature_id == feature::kEventDesc) skip_event_descriptions(cursor);
  for (const Shape& shape : kShapes) {
    // perf leaves a feature empty when the machine had nothing to tell.
    if (shape.feature == feature_id && !body.empty()) skip_fields(cursor, shape.fields);
  }
  return cursor.ok();
}

}  // namespace jitinject::perfdata
