#include "stacks/site_locations.h"

#include <fmt/format.h>

#include "base/parallel.h"
#include "base/prefetch.h"
#include "base/text.h"
#include "dso/demangle.h"

namespace jitinject::stacks {
namespace {

// All that a function is made from. Its name is compared by where it lies, so that a long one is
// read once and not for each site.
struct FunctionSource {
  const NamedSite* site = nullptr;
  const dwarf::SourcePlace* place = nullptr;

  bool is_outermost() const { return place == &site->places.back(); }
  bool stands_in() const { return !site->has_name() && is_outermost(); }
  std::string_view name() const { return stands_in() ? site->stand_in : place->function; }
  u64 start() const { return is_outermost() ? site->start : 0; }

  auto fields() const {
    return std::tuple(static_cast<const void*>(std::to_address(name().begin())), name().size(),
                      start(), site->is_stub, place->file, site->first_file);
  }
  size_t hash() const { return profile::hash_of(std::get<0>(fields()), start(), place->file); }
  bool operator==(const FunctionSource& other) const { return fields() == other.fields(); }
};

profile::Function function_of(const FunctionSource& source, const dso::Demangler& demangle) {
  const NamedSite& site = *source.site;
  const dwarf::SourcePlace& place = *source.place;
  if (source.stands_in())
    return {printable(site.stand_in), {}, printable(place.file), site.kind, {}, false};
  std::string name = demangle(place.function);
  const std::string mangled = name == place.function ? "" : printable(place.function);
  if (name.empty()) name = "[inlined]";
  if (site.is_stub) name += "@plt";
  return {printable(name), mangled, printable(place.file), site.kind,
          source.start() ? fmt::format("{:#x}", source.start()) : printable(site.first_file)};
}

}  // namespace

SiteLocations::SiteLocations(std::span<const NamedSite> sites) : sites_(sites) {
  profile::Interner<FunctionSource> sources;
  first_place_.reserve(sites.size() + 1);
  for (const NamedSite& site : sites) {
    first_place_.push_back(function_at_place_.size());
    for (const dwarf::SourcePlace& place : site.places)
      function_at_place_.push_back(sources.add({&site, &place}));
  }
  first_place_.push_back(function_at_place_.size());

  std::vector<std::string_view> names(sources.size());
  for (u32 i = 0; i < sources.size(); ++i) names[i] = sources[i].place->function;
  const dso::Demangler demangle(names);
  functions_.resize(sources.size());
  function_numbers_.resize(sources.size());
  parallel_for_slow(sources.size(),
                    [&](size_t i) { functions_[i] = function_of(sources[i], demangle); });
}

std::vector<u8> SiteLocations::in_focus(const Options& options) const {
  std::vector<u8> functions(functions_.size());
  parallel_for_slow(functions.size(),
                    [&](size_t i) { functions[i] = options.is_in_focus(functions_[i]); });
  std::vector<u8> sites(sites_.size());
  for (size_t site = 0; site < sites.size(); ++site) {
    for (u32 place = first_place_[site]; place < first_place_[site + 1]; ++place)
      sites[site] |= functions[function_at_place_[place]];
  }
  return sites;
}

void SiteLocations::add(Words order, profile::Profile& profile, std::span<u32> locations) {
  constexpr size_t kAhead = 8;
  for (size_t i = 0; i < order.size(); ++i) {
    if (i + (2 * kAhead) < order.size()) {
      fetch_soon(&sites_[order[i + (2 * kAhead)]].module);
      fetch_soon(&sites_[order[i + (2 * kAhead)]].places);
      fetch_soon(sites_[order[i + kAhead]].places.data());
    }
    locations[order[i]] = add(order[i], profile);
  }
}

u32 SiteLocations::add(u32 site, profile::Profile& profile) {
  const NamedSite& named = sites_[site];
  const auto [module, is_new] = module_numbers_.try_emplace(named.module.get());
  if (is_new) module->second = profile.modules.add(*named.module);
  profile::Location location{module->second, named.address, {}};
  location.lines.reserve(named.places.size());
  for (size_t place = 0; place < named.places.size(); ++place) {
    const u32 function = function_at_place_[first_place_[site] + place];
    std::optional<u32>& number = function_numbers_[function];
    if (!number) number = profile.functions.add(std::move(functions_[function]));
    location.lines.push_back({*number, named.places[place].line});
  }
  return profile.locations.add(std::move(location));
}

}  // namespace jitinject::stacks
