#include "perfdata/header.h"

#include <sys/utsname.h>

#include <algorithm>
#include <array>

namespace jitinject::perfdata {
namespace {

struct ArchName {
  std::string_view prefix;
  Target target;
};

// What `uname -m` prints. The first match wins.
constexpr std::array kArchNames{
    ArchName{"x86_64", {EM_X86_64, 8}}, ArchName{"i386", {EM_386, 4}},
    ArchName{"i486", {EM_386, 4}},      ArchName{"i586", {EM_386, 4}},
    ArchName{"i686", {EM_386, 4}},      ArchName{"aarch64", {EM_AARCH64, 8}},
    ArchName{"arm64", {EM_AARCH64, 8}}, ArchName{"arm", {EM_ARM, 4}},
    ArchName{"riscv64", {EM_RISCV, 8}}, ArchName{"riscv32", {EM_RISCV, 4}},
    ArchName{"ppc64", {EM_PPC64, 8}},   ArchName{"mips64", {EM_MIPS, 8}},
    ArchName{"mips", {EM_MIPS, 4}},     ArchName{"loongarch64", {kLoongArchMachine, 8}},
};

// Each of these sets of bits has room to grow, but is far from its top. perf can crash on junk
// there.
bool has_plausible_bits(const perf_event_attr& attr) {
  const u64 flags = load<u64>(object_bytes(attr).data() + offsetof(perf_event_attr, read_format) +
                              sizeof attr.read_format);
  return flags >> 56 == 0 && attr.read_format >> 16 == 0 && attr.branch_sample_type >> 32 == 0;
}

std::optional<Target> target_named(std::string_view arch) {
  for (const auto& [prefix, target] : kArchNames) {
    if (arch.starts_with(prefix)) return target;
  }
  return std::nullopt;
}

}  // namespace

Target host_target() {
  utsname host{};
  uname(&host);
  return target_named(host.machine).value_or(Target{});
}

Event Event::read(Cursor& cursor) {
  Cursor peek = cursor;
  peek.skip(offsetof(perf_event_attr, size));
  const u32 claimed = peek.read<u32>();
  const u32 size = claimed ? claimed : PERF_ATTR_SIZE_VER0;
  if (size < PERF_ATTR_SIZE_VER0 || size > kPageSize || size % 8) cursor.fail();
  const Bytes bytes = cursor.take(size);
  Event event{Buffer(bytes.begin(), bytes.end()), {}};
  if (cursor.ok() && !has_plausible_bits(event.attr())) cursor.fail();
  return event;
}

perf_event_attr Event::attr() const {
  perf_event_attr attr{};
  std::memcpy(&attr, attr_bytes.data(), std::min(attr_bytes.size(), sizeof attr));
  return attr;
}

void Event::set_attr(const perf_event_attr& attr) {
  std::memcpy(attr_bytes.data(), &attr, std::min(attr_bytes.size(), sizeof attr));
}

Bytes Header::feature(u32 id) const {
  const auto found = features.find(id);
  return found == features.end() ? Bytes{} : found->second;
}

std::string Header::feature_text(u32 id) const {
  Cursor cursor(feature(id));
  return std::string(read_feature_string(cursor));
}

std::optional<u64> Header::start_date() const {
  Cursor cursor(feature(feature::kClockData));
  cursor.read<u64>();  // a version, and the clock's id
  const u64 nanoseconds = cursor.read<u64>();
  return nanoseconds ? std::optional(nanoseconds) : std::nullopt;
}

std::vector<std::string> Header::command_line() const {
  Cursor cursor(feature(feature::kCmdline));
  std::vector<std::string> words;
  for (u32 count = cursor.read<u32>(); count > 0 && cursor.ok(); --count) {
    words.emplace_back(read_feature_string(cursor));
  }
  return words;
}

std::optional<Target> Header::target() const { return target_named(feature_text(feature::kArch)); }

std::optional<int> Header::compression_level() const {
  if (!features.contains(feature::kCompressed)) return std::nullopt;
  Cursor cursor(feature(feature::kCompressed));
  cursor.skip(2 * sizeof(u32));  // version and type
  return cursor.read<i32>();
}

std::string_view read_feature_string(Cursor& cursor) {
  return text_to_nul(cursor.take(cursor.read<u32>()));
}

}  // namespace jitinject::perfdata
