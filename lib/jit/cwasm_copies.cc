#include "jit/cwasm_copies.h"

#include <fmt/format.h>

#include "base/text.h"

namespace jitinject::jit {

std::string Sighting::file_name() const {
  return fmt::format("{}-{:x}-{}-{}.cwasm", pid, address, first, last);
}

std::optional<Sighting> Sighting::in_file_name(std::string_view name) {
  const std::vector<std::string_view> fields = split(name.substr(0, name.find('.')), "-");
  if (fields.size() != 4) return std::nullopt;
  const std::optional<u32> pid = parse_number<u32>(fields[0]);
  const std::optional<u64> address = parse_hex(fields[1]);
  const std::optional<u64> first = parse_number<u64>(fields[2]);
  const std::optional<u64> last = parse_number<u64>(fields[3]);
  if (!pid || !address || !first || !last) return std::nullopt;
  return Sighting{*pid, *address, *first, *last};
}

}  // namespace jitinject::jit
