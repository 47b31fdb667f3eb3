#include "perfdata/tracepoints.h"

#include <fmt/core.h>

#include <memory>

#include "base/cursor.h"
#include "base/text.h"

extern "C" {
#include <traceevent/event-parse.h>
}

namespace jitinject::perfdata {
namespace {

// The text of each tracepoint's `format` file.
std::vector<std::string_view> format_files(Bytes tracing_data) {
  Cursor cursor(tracing_data);
  if (as_text(cursor.take(10)) != "\x17\x08\x44tracing") return {};
  cursor.read_c_string();                 // version
  cursor.skip(2 + sizeof(u32));           // byte order, sizes of a long and of a page
  for (int part = 0; part < 2; ++part) {  // header_page and header_event
    cursor.read_c_string();
    cursor.skip(cursor.read<u64>());
  }

  std::vector<std::string_view> files;
  const auto read_files = [&] {
    for (u32 count = cursor.read<u32>(); count > 0 && cursor.ok(); --count)
      files.push_back(as_text(cursor.take(cursor.read<u64>())));
  };
  read_files();  // ftrace's own
  for (u32 systems = cursor.read<u32>(); systems > 0 && cursor.ok(); --systems) {
    cursor.read_c_string();
    read_files();
  }
  return files;
}

Field::Kind kind_of(const tep_format_field& field) {
  if (field.flags & TEP_FIELD_IS_STRING) return Field::kText;
  const bool is_word = field.size == 1 || field.size == 2 || field.size == 4 || field.size == 8;
  if (!is_word || field.flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) return Field::kArray;
  if (field.flags & TEP_FIELD_IS_POINTER) return Field::kPointer;
  return field.flags & TEP_FIELD_IS_SIGNED ? Field::kSigned : Field::kUnsigned;
}

Field::Place place_of(const tep_format_field& field) {
  if (!(field.flags & TEP_FIELD_IS_DYNAMIC)) return Field::kInline;
  return field.flags & TEP_FIELD_IS_RELATIVE ? Field::kDynamicRelative : Field::kDynamic;
}

std::optional<std::vector<Field>> parse_format(std::string_view file) {
  // The print format is C, which the library parses at length and we do not need.
  const std::string text =
      fmt::format("{}print fmt: \"\"\n", file.substr(0, file.find("print fmt:")));
  tep_set_loglevel(TEP_LOG_NONE);
  const std::unique_ptr<tep_handle, void (*)(tep_handle*)> parser(tep_alloc(), tep_free);
  tep_event* event = nullptr;
  if (tep_parse_format(parser.get(), &event, text.data(), text.size(), "") != 0 || !event ||
      event->flags & TEP_EVENT_FL_FAILED) {
    return std::nullopt;
  }

  std::vector<Field> fields;
  for (const tep_format_field* field : {event->format.fields, event->format.common_fields}) {
    for (; field; field = field->next) {
      fields.push_back({field->name, static_cast<u32>(field->offset), static_cast<u32>(field->size),
                        kind_of(*field), place_of(*field)});
    }
  }
  return fields;
}

std::optional<Bytes> part_of(Bytes raw, u64 offset, u64 size) {
  if (offset + size > raw.size()) return std::nullopt;
  return raw.subspan(offset, size);
}

}  // namespace

std::optional<Integer> Field::number(Bytes raw) const {
  const std::optional<Bytes> bytes = part_of(raw, offset, size);
  if (!bytes || !is_number()) return std::nullopt;
  u64 value = 0;
  std::memcpy(&value, bytes->data(), size);
  const unsigned spare_bits = 64 - (8 * size);
  if (kind == kSigned) return static_cast<i64>(value << spare_bits) >> spare_bits;
  return value;
}

std::optional<std::string> Field::text(Bytes raw) const {
  if (const std::optional<Integer> value = number(raw))
    return kind == kPointer ? fmt::format("{:#x}", *value) : fmt::format("{}", *value);

  std::optional<Bytes> bytes = part_of(raw, offset, size);
  if (bytes && size == 0) bytes = raw.subspan(offset);  // an array that ends the record
  if (bytes && place != kInline) {
    const u32 where = Cursor(*bytes).read<u32>();
    const u64 base = place == kDynamicRelative ? offset + size : 0;
    bytes = part_of(raw, base + (where & 0xffff), where >> 16);
  }
  if (!bytes) return std::nullopt;
  return kind == kText ? std::string(text_to_nul(*bytes)) : to_hex(*bytes);
}

std::optional<std::vector<Field>> tracepoint_fields(Bytes tracing_data, u64 id) {
  const std::string id_line = fmt::format("\nID: {}\n", id);
  for (const std::string_view file : format_files(tracing_data)) {
    if (file.find(id_line) != std::string_view::npos) return parse_format(file);
  }
  return std::nullopt;
}

}  // namespace jitinject::perfdata
