#include "dso/kernel_symbols.h"

#include "perfdata/build_ids.h"

namespace jitinject::dso {
namespace {

constexpr std::string_view kKernel = "[kernel.kallsyms]";

}  // namespace

KernelSymbols::KernelSymbols(const recording::Recording& recording, const SearchPaths& places,
                             KallsymsFiles& files)
    : mappings_(recording.scan().kernel_mappings), symbols_(files.given()) {
  const Bytes table = recording.header().feature(perfdata::feature::kBuildId);
  for (auto& [path, id] : perfdata::read_build_ids(table)) listed_ids_.emplace(path, std::move(id));
  build_id_ = listed_ids_[std::string(kKernel)];
  for (model::Mapping& mapping : mappings_) {
    // perf appends the name of a symbol, and gives its address as the offset.
    if (mapping.path.starts_with(kKernel)) {
      anchor_ = mapping.path.substr(kKernel.size());
      anchor_address_ = std::exchange(mapping.file_offset, 0);
      mapping.path = kKernel;
      if (!mapping.build_id.empty()) build_id_ = mapping.build_id;
    }
    if (mapping.build_id.empty()) mapping.build_id = listed_ids_[std::string(mapping.path)];
  }
  std::ranges::stable_sort(mappings_, {}, [](const model::Mapping& m) { return m.range.begin; });

  if (!symbols_) symbols_ = find_symbols(recording, places, files);
  if (symbols_) shift_ = shift_from(*symbols_).value_or(0);
}

std::optional<u64> KernelSymbols::shift_from(const Kallsyms& symbols) const {
  const std::optional<u64> address = symbols.address_of_anchor(anchor_);
  return address && anchor_address_ ? std::optional(anchor_address_ - *address) : std::nullopt;
}

std::shared_ptr<const Kallsyms> KernelSymbols::find_symbols(const recording::Recording& recording,
                                                            const SearchPaths& places,
                                                            KallsymsFiles& files) const {
  const auto copy_in = [&](const std::vector<std::filesystem::path>& folders) {
    for (const std::filesystem::path& folder : folders) {
      if (auto copy = files.read(folder / "kallsyms", places.trust); !copy->empty()) return copy;
    }
    return std::shared_ptr<const Kallsyms>();
  };
  if (auto copy = copy_in(recording.input().kcore_folders)) return copy;

  const bool has_id = !build_id_.empty();
  const bool is_running =
      places.trust.use_recorded_paths &&
      (has_id ? is_same_build(build_id_, running_kernel_id()) : places.ran_this_kernel);
  auto running = is_running ? files.of_running_kernel() : nullptr;
  const std::optional<u64> shift = running ? shift_from(*running) : std::nullopt;
  // At the same address it is the recorded boot. perf's copy is from whichever boot first made one.
  if (shift == 0) return running;
  if (auto copy = copy_in(cache_entries(build_id_, places))) return copy;
  return shift && has_id ? running : nullptr;
}

std::string_view KernelSymbols::name_at(u64 address) const {
  return symbols_ ? symbols_->name_at(address, shift_) : std::string_view{};
}

const model::Mapping* KernelSymbols::mapping_at(u64 address) const {
  const auto later = std::ranges::upper_bound(
      mappings_, address, {}, [](const model::Mapping& mapping) { return mapping.range.begin; });
  return later != mappings_.begin() && later[-1].range.contains(address) ? &later[-1] : nullptr;
}

}  // namespace jitinject::dso
