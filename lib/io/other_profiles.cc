#include "io/other_profiles.h"

#include <protozero/pbf_reader.hpp>

namespace jitinject::io {
namespace {

using protozero::pbf_wire_type;

constexpr u32 kSampleType = 1;
constexpr u32 kString = 6;

// Takes the reader past a field, and says whether profile.proto has such a field.
bool skip_field_of_profile(protozero::pbf_reader& reader) {
  constexpr u32 kPeriodType = 11;
  constexpr u32 kComment = 13;
  constexpr u32 kFirstOfTools = 1000;
  const u32 field = reader.tag();
  const bool is_message = field < kString || field == kPeriodType;
  if (reader.wire_type() == pbf_wire_type::varint) {
    reader.skip();
    return !is_message && field != kString && (field < 16 || field >= kFirstOfTools);
  }
  if (reader.wire_type() != pbf_wire_type::length_delimited) return false;
  const protozero::data_view bytes = reader.get_view();
  // A message starts with one of its first three fields, which text does not.
  if (is_message) return bytes.empty() || static_cast<u8>(*bytes.data()) < ' ';
  return field == kString || field == kComment || field >= kFirstOfTools;
}

}  // namespace

// The format has no magic number, and writers differ in the field that they begin with. So this
// asks whether the first few fields are of the kinds that a profile has.
bool starts_pprof(Bytes start) {
  constexpr size_t kEnough = 4;
  protozero::pbf_reader reader(std::to_address(as_text(start).begin()), start.size());
  size_t fields = 0;
  try {
    for (; fields < kEnough && reader.next(); ++fields) {
      if (!skip_field_of_profile(reader)) return false;
    }
  } catch (const protozero::end_of_buffer_exception&) {
    // A file that is cut short may have only a part of its first sample type.
    const bool starts_with_type =
        start.front() == protozero::tag_and_type(kSampleType, pbf_wire_type::length_delimited);
    return fields >= 2 || (starts_with_type && (start.size() < 3 || start[2] < ' '));
  } catch (const protozero::exception&) {
    return false;
  }
  return fields > 0;
}

std::string_view kind_of_profile(Bytes start) {
  const std::string_view text = as_text(start);
  if (text.starts_with(std::string_view("FLR\0", 4))) return "a Java Flight Recorder profile";
  if (text.starts_with(R"({"nodes":)")) return "a V8 CPU profile";
  if (text.starts_with("\x5e\x97\xca\xfd")) return "a Sysprof capture";
  return starts_pprof(start) ? "a pprof profile" : "";
}

}  // namespace jitinject::io
