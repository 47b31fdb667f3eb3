#include "jitdump/quirks.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"

namespace jitinject::jitdump {
namespace {

constexpr u32 kV8Pad = 0xdeadbeef;
constexpr size_t kGarbledPrefix = 16;

// The name without its final ":LINE:COLUMN", or empty if it has none. node 18 gives no column.
std::string_view without_position(std::string_view name) {
  for (int field = 0; field < 2; ++field) {
    const size_t colon = name.rfind(':');
    if (colon == std::string_view::npos || !parse_number<u32>(name.substr(colon + 1)))
      return field == 0 ? std::string_view() : name;
    name = name.substr(0, colon);
  }
  return name;
}

std::string_view intact_tail(std::string_view name) {
  return name.substr(std::min(name.size(), kGarbledPrefix));
}

// The agent joins a class's descriptor, a method's name and its descriptor: "La/B;f(I)V".
bool is_from_jvmti_agent(std::string_view name) {
  if (!name.starts_with('L')) return false;
  const size_t open = name.find('(');
  return open != std::string_view::npos && name.find(';') < open && name.find(' ') > open;
}

}  // namespace

LineBiasDetector::LineBiasDetector(const Header& header)
    : elf_header_size_(header.machine == EM_386 || header.machine == EM_ARM ? sizeof(Elf32_Ehdr)
                                                                            : sizeof(Elf64_Ehdr)),
      is_from_v8_or_dart_(header.pad == kV8Pad) {}

void LineBiasDetector::add_table(i64 offset) {
  any_below_ |= offset < elf_header_size_;
  any_above_ |= offset > elf_header_size_;
}

u64 LineBiasDetector::bias() const {
  // JavaScriptCore's and the JVM's tables can all start late with no bias, but not all exactly
  // there.
  return !any_below_ && (is_from_v8_or_dart_ || !any_above_) ? elf_header_size_ : 0;
}

bool shows_frame_pointers(const Dump& dump) {
  const size_t without_data = std::ranges::count(dump.loads(), 0, &CodeLoad::unwind);
  return dump.header().pad == kV8Pad || 2 * without_data > dump.loads().size();
}

bool is_garbled(std::string_view file_name) {
  return std::ranges::any_of(file_name.substr(0, kGarbledPrefix),
                             [](unsigned char c) { return c < ' ' && c != '\t'; });
}

std::string_view mend_v8_file_name(std::string_view file_name, std::string_view function_name,
                                   bool may_be_padded) {
  const std::string_view up_to_path = without_position(function_name);
  const size_t max_padding = may_be_padded ? std::min<size_t>(7, file_name.size()) : 0;
  for (size_t padding = 0; padding <= max_padding; ++padding) {
    const std::string_view name = file_name.substr(0, file_name.size() - padding);
    if (name.size() >= up_to_path.size()) continue;
    const size_t start = up_to_path.size() - name.size();
    const std::string_view path = up_to_path.substr(start);
    if (up_to_path[start - 1] == ' ' && intact_tail(path) == intact_tail(name)) {
      const bool is_another_script = !may_be_padded && !name.empty() && !is_garbled(name);
      return is_another_script ? name : path;
    }
  }
  // Inlined from another script. What is left of its name is better than a wrong one.
  const std::string_view plain = file_name.substr(0, file_name.find('\0'));
  const bool is_whole = file_name.find_first_not_of('\0', plain.size()) == std::string_view::npos;
  if (is_whole && !is_garbled(plain)) return plain;
  const std::string_view tail = intact_tail(file_name);
  return tail.substr(0, tail.find('\0'));
}

void mend_lines(std::string_view function_name, std::vector<SourceLine>& rows) {
  if (rows.empty() || !is_from_jvmti_agent(function_name)) return;
  u32 start = 0;
  for (SourceLine& row : rows) std::swap(row.offset, start);
  rows.push_back({start, 0, rows.back().file});  // Stubs and handlers follow, which have no line.
}

Target target_of(const Header& header, std::optional<Target> recorded) {
  if (header.machine == EM_386 && (!recorded || recorded->machine == EM_X86_64)) return {EM_386, 4};
  if (header.machine == EM_ARM && (!recorded || recorded->machine == EM_AARCH64))
    return {EM_ARM, 4};
  // A 32-bit perf on a 64-bit kernel can report the 32-bit machine.
  if (recorded && recorded->machine == EM_386 && header.machine == EM_X86_64) return {EM_X86_64, 8};
  if (recorded) return *recorded;
  return {static_cast<u16>(header.machine < EM_NUM ? header.machine : EM_NONE), 8};
}

std::optional<std::vector<u32>> numbers_in_dump_name(std::string_view file_name) {
  constexpr std::string_view kPrefix = "jit-";
  const std::string name = lower_case(file_name);
  if (!name.starts_with(kPrefix)) return std::nullopt;
  size_t suffix = name.find(".dump");
  // bun 1.3 ends the name with what mkstemp makes: jit-TID-PID-XXXXXX.
  if (suffix == std::string::npos &&
      fnmatch("jit-[0-9]*-[0-9]*-[!.][!.][!.][!.][!.][!.]", name.c_str(), 0) == 0)
    suffix = name.rfind('-');
  if (suffix == std::string::npos) return std::nullopt;

  std::vector<u32> numbers;
  std::string_view rest = std::string_view(name).substr(0, suffix).substr(kPrefix.size());
  while (!rest.empty()) {
    const std::string_view field = rest.substr(0, rest.find('-'));
    if (const std::optional<u32> number = parse_number<u32>(field)) numbers.push_back(*number);
    rest.remove_prefix(std::min(rest.size(), field.size() + 1));
  }
  return numbers;
}

u32 pid_of(const std::vector<u32>& numbers_in_name, const Header& header) {
  const bool header_decides =
      numbers_in_name.empty() || std::ranges::count(numbers_in_name, header.pid);
  return header_decides ? header.pid : numbers_in_name.front();
}

bool was_restarted(const Header& header, u64 last_marker_time) {
  constexpr u64 kSecond = 1'000'000'000;
  return last_marker_time != 0 && Range::sized(last_marker_time, kSecond).contains(header.time);
}

}  // namespace jitinject::jitdump
