#include "perfdata/tracepoints.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/cursor.h"
#include "base/text.h"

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

// What stands between "KEY:" and the next ';'.
std::string_view property(std::string_view line, std::string_view key) {
  for (const std::string_view part : split(line, ";\t")) {
    if (part.starts_with(key)) return part.substr(key.size());
  }
  return {};
}

Field::Kind kind_of(std::string_view type, bool is_array, u32 size, bool is_signed) {
  const bool is_pointer = type.find('*') != std::string_view::npos;
  if (is_array && !is_pointer && type.find("char") != std::string_view::npos) return Field::kText;
  if (is_array || size > sizeof(u64) || !std::has_single_bit(size)) return Field::kArray;
  if (is_pointer) return Field::kPointer;
  return is_signed ? Field::kSigned : Field::kUnsigned;
}

// Such as "field:char comm[16]; offset:8; size:16; signed:0;", with tabs for the later spaces.
std::optional<Field> parse_field(std::string_view line) {
  std::string_view declaration = property(line, "field:");
  const bool has_length = declaration.ends_with(']');
  if (has_length) declaration = declaration.substr(0, declaration.rfind('['));
  const size_t name_start = declaration.find_last_of(" *") + 1;
  const std::optional<u32> offset = parse_number<u32>(property(line, "offset:"));
  const std::optional<u32> size = parse_number<u32>(property(line, "size:"));
  if (name_start == declaration.size() || !offset || !size) return std::nullopt;

  Field field{std::string(declaration.substr(name_start)), *offset, *size};
  if (declaration.starts_with("__data_loc")) field.place = Field::kDynamic;
  if (declaration.starts_with("__rel_loc")) field.place = Field::kDynamicRelative;
  const bool is_array = has_length || field.place != Field::kInline || *size == 0;
  field.kind =
      kind_of(declaration.substr(0, name_start), is_array, *size, property(line, "signed:") == "1");
  return field;
}

// libtraceevent is not used, because a damaged format can crash it.
std::optional<std::vector<Field>> parse_format(std::string_view file) {
  std::vector<Field> fields;
  for (const std::string_view line : split(file, "\n")) {
    if (!line.starts_with("\tfield:")) continue;
    std::optional<Field> field = parse_field(line);
    if (!field) return std::nullopt;
    fields.push_back(std::move(*field));
  }
  if (fields.empty()) return std::nullopt;
  std::ranges::stable_partition(
      fields, [](const Field& field) { return !field.name.starts_with("common_"); });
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
