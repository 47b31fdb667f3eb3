#pragma once

#include <atomic>
#include <functional>
#include <set>

#include "guests/problem.h"
#include "guests/wasm_file.h"

namespace jitinject::guests {

// Finds the files that fit some code, and keeps what was lacking. A place is searched only if those
// before it have nothing that fits. Any thread may use it.
class WasmFiles {
 public:
  explicit WasmFiles(Places places) : places_(std::move(places)) {}

  const Places& places() const { return places_; }

  // `may_start_text` sees a page that may be the first of .text. It spares decompressing most
  // files.
  const wasm::Cwasm* find_cwasm(const std::function<bool(Bytes page)>& may_start_text,
                                const std::function<bool(const wasm::Cwasm&)>& fits);

  // One with DWARF is preferred. `lack` says why there is no `dwarf`.
  struct Found {
    const Guest* guest = nullptr;
    GuestDwarf* dwarf = nullptr;
    Problem lack{Problem::kNoModule};
  };
  Found find_guest(const std::function<bool(const Guest&)>& fits);
  std::vector<const Guest*> all_guests();

  void note(Problem problem);
  // For a problem of no file, which each of many functions may have. Only the first takes the lock.
  void note(Problem::Kind kind);
  void note_lines_given() { has_given_lines_ = true; }
  // Sorted, so that they do not depend on which thread met them.
  std::vector<Problem> problems();

 private:
  struct Candidate {
    Candidate(Listed listed, const io::Trust& trust) : file(std::move(listed), trust) {}

    WasmFile file;
    bool was_refused = false;
    bool is_used = false;
  };

  std::deque<Candidate>& candidates_in(Place place);
  std::vector<Guest*> fitting_guests(Place place, const std::function<bool(const Guest&)>& fits);
  void find_external_dwarf(Guest& guest);
  bool lacks(Problem::Kind kind) const;
  std::optional<Problem> problem_with(const Candidate& candidate, Place place) const;

  Places places_;
  std::atomic<bool> has_given_lines_ = false;
  std::atomic<u32> noted_kinds_ = 0;  // a bit for each
  std::mutex mutex_;
  std::map<Place, std::deque<Candidate>> candidates_;
  std::set<io::FileId> listed_;
  std::deque<WasmFile> debug_files_;
  std::set<const Guest*> has_looked_for_dwarf_;
  std::set<Problem> problems_;
};

}  // namespace jitinject::guests
