#include "guests/wasm_files.h"

#include "base/text.h"
#include "io/paths.h"

namespace jitinject::guests {
namespace {

namespace fs = std::filesystem;

// The cache has no modules.
constexpr std::array kPlacesOfModules{Place::kNamed, Place::kMentioned, Place::kNearby};

// The tool conventions make it a URL, which may be relative. Nothing is fetched, so a file on a
// server is taken to lie beside the module.
std::vector<fs::path> paths_of_external_dwarf(const Guest& guest, const io::Trust& trust) {
  const std::string_view url = guest.module().external_debug_info();
  const fs::path folder = io::folder_of(guest.file());
  const fs::path path =
      path_in_file_url(url).value_or(percent_decoded(url.substr(0, url.find_first_of("?#"))));
  std::vector<fs::path> paths{folder / path.filename()};
  if (trust.use_recorded_paths) paths.insert(paths.begin(), folder / path);
  return paths;
}

}  // namespace

std::deque<WasmFiles::Candidate>& WasmFiles::candidates_in(Place place) {
  const auto [entry, is_new] = candidates_.try_emplace(place);
  if (!is_new) return entry->second;
  for (const auto& cwasm : place == Place::kNearby ? places_.cwasms : jit::Cwasms()) {
    if (const std::optional<io::FileId> id = io::id_at(cwasm->name())) listed_.insert(*id);
  }
  for (Listed& listed : list_files(places_, place)) {
    if (const std::optional<io::FileId> id = io::id_at(listed.path);
        id && listed_.insert(*id).second)
      entry->second.emplace_back(std::move(listed), places_.trust);
  }
  return entry->second;
}

const wasm::Cwasm* WasmFiles::find_cwasm(const std::function<bool(Bytes)>& may_start_text,
                                         const std::function<bool(const wasm::Cwasm&)>& fits) {
  const std::scoped_lock lock(mutex_);
  const auto find_in = [&](Place place) -> const wasm::Cwasm* {
    for (Candidate& candidate : candidates_in(place)) {
      const std::vector<Buffer>& pages = candidate.file.listed().first_pages;
      const bool is_ruled_out = !pages.empty() && std::ranges::none_of(pages, may_start_text);
      const wasm::Cwasm* cwasm = is_ruled_out ? nullptr : candidate.file.cwasm();
      if (cwasm && fits(*cwasm)) {
        candidate.is_used = true;
        return cwasm;
      }
      candidate.was_refused |= cwasm || is_ruled_out;
    }
    return nullptr;
  };
  if (const wasm::Cwasm* cwasm = find_in(Place::kNamed)) return cwasm;
  for (const auto& cwasm : places_.cwasms) {
    if (fits(*cwasm)) return cwasm.get();
  }
  for (const Place place : {Place::kMentioned, Place::kNearby, Place::kCache}) {
    if (const wasm::Cwasm* cwasm = find_in(place)) return cwasm;
  }
  return nullptr;
}

void WasmFiles::find_external_dwarf(Guest& guest) {
  if (guest.dwarf() || guest.module().external_debug_info().empty() ||
      !has_looked_for_dwarf_.insert(&guest).second)
    return;
  for (const fs::path& path : paths_of_external_dwarf(guest, places_.trust)) {
    if (guest.dwarf() || !wasm::has_magic(io::peek_untrusted(path, places_.trust))) continue;
    WasmFile& file = debug_files_.emplace_back(Listed{path, Listed::kModule}, places_.trust);
    if (!file.guests().empty()) guest.borrow_dwarf(file.guests().front());
    const bool has_code = !file.guests().empty() && !file.guests().front().module().bodies.empty();
    // Without code it fits nothing by itself, which is no fault.
    for (Candidate& named : candidates_in(Place::kNamed))
      named.is_used |= guest.dwarf() && !has_code && io::is_same_file(named.file.name(), path);
  }
}

std::vector<Guest*> WasmFiles::fitting_guests(Place place,
                                              const std::function<bool(const Guest&)>& fits) {
  std::vector<Guest*> fitting;
  for (Candidate& candidate : candidates_in(place)) {
    for (Guest& guest : candidate.file.guests()) {
      const bool does_fit = fits(guest);
      (does_fit ? candidate.is_used : candidate.was_refused) = true;
      if (does_fit) fitting.push_back(&guest);
    }
  }
  for (Guest* guest : fitting) find_external_dwarf(*guest);
  return fitting;
}

WasmFiles::Found WasmFiles::find_guest(const std::function<bool(const Guest&)>& fits) {
  const std::scoped_lock lock(mutex_);
  const auto has_names = [](const Guest& guest) {
    return !guest.module().custom_section("name").empty();
  };
  Found found;
  for (const Place place : kPlacesOfModules) {
    for (const Guest* guest : fitting_guests(place, fits)) {
      if (found.dwarf && guest->dwarf() &&
          guest->dwarf()->fingerprint() != found.dwarf->fingerprint())
        return {
            found.guest, nullptr, {Problem::kSeveralModules, found.guest->file(), guest->file()}};
      if (!found.guest || (!has_names(*found.guest) && has_names(*guest))) found.guest = guest;
      if (!found.dwarf) found.dwarf = guest->dwarf();
    }
    if (found.dwarf) return found;
  }
  if (!found.guest) return found;
  const std::string_view url = found.guest->module().external_debug_info();
  found.lack = {url.empty() ? Problem::kNoDwarf : Problem::kNoExternalDwarf, found.guest->file(),
                std::string(url)};
  return found;
}

std::vector<const Guest*> WasmFiles::all_guests() {
  const std::scoped_lock lock(mutex_);
  std::vector<const Guest*> all;
  for (const Place place : kPlacesOfModules) {
    for (Candidate& candidate : candidates_in(place)) {
      for (const Guest& guest : candidate.file.guests()) all.push_back(&guest);
    }
  }
  return all;
}

void WasmFiles::note(Problem problem) {
  const std::scoped_lock lock(mutex_);
  problems_.insert(std::move(problem));
}

void WasmFiles::note(Problem::Kind kind) {
  const u32 bit = 1U << kind;
  if (noted_kinds_ & bit) return;
  note(Problem{kind});
  noted_kinds_ |= bit;
}

bool WasmFiles::lacks(Problem::Kind kind) const {
  return std::ranges::count(problems_, kind, &Problem::kind) > 0;
}

// A file that the user has not named matters only if one of its kind is lacking. The other side of
// a `diff` may well need one that this side does not.
std::optional<Problem> WasmFiles::problem_with(const Candidate& candidate, Place place) const {
  const WasmFile& file = candidate.file;
  const bool is_module = file.is_known_module() || file.listed().kind == Listed::kModule;
  const bool is_lacking = lacks(is_module ? Problem::kNoModule : Problem::kNoCwasm);
  const bool is_named = file.listed().kind == Listed::kUnknown;
  if (candidate.is_used || place == Place::kCache || (!is_named && !is_lacking))
    return std::nullopt;
  if (!file.damage().empty())
    return Problem{Problem::kUnreadableFile, file.name(), file.damage(), place != Place::kNearby};
  // It has had no chance if the way to it is lacking.
  if (!candidate.was_refused && (!is_named || (is_module && !problems_.empty())))
    return std::nullopt;
  return Problem{Problem::kUnusedFile, file.name(), "",
                 place != Place::kNearby && (is_lacking || !has_given_lines_)};
}

std::vector<Problem> WasmFiles::problems() {
  const std::scoped_lock lock(mutex_);
  const bool is_in_vain = !places_.options.named.empty() && !has_given_lines_;
  std::vector<Problem> all;
  for (Problem problem : problems_) {
    problem.is_serious =
        is_in_vain || problem.sets_file_aside() || problem.kind == Problem::kUnknownAddressMap;
    all.push_back(std::move(problem));
  }
  for (Candidate& named : candidates_in(Place::kNamed)) {
    if (named.file.listed().kind == Listed::kUnknown) named.file.guests();  // to learn of damage
  }
  for (const auto& [place, candidates] : candidates_) {
    for (const Candidate& candidate : candidates) {
      if (std::optional<Problem> problem = problem_with(candidate, place))
        all.push_back(std::move(*problem));
    }
  }
  return all;
}

}  // namespace jitinject::guests
