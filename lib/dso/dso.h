#pragma once

#include <memory>
#include <mutex>

#include "dso/search.h"

namespace jitinject::dso {

// A program or library that a recording maps. It is looked for when first needed.
class Dso {
 public:
  Dso(DsoId wanted, std::shared_ptr<const SearchPaths> places)
      : wanted_(std::move(wanted)), places_(std::move(places)) {}

  const std::string& recorded_path() const { return wanted_.path; }

  // One stretch stands for all its mappings: as if it were mapped whole, where it first was.
  void note_mapping(Range addresses, u64 offset);
  Range mapped_offsets() const { return mapped_offsets_; }
  u64 load_base() const { return load_base_; }

  // libelf and libdw are not thread-safe. Hold this to use what follows, or anything made from it.
  std::mutex& mutex() { return mutex_; }

  // Null if no file of the recorded build is to be found.
  const elf::Reader* binary();
  const elf::Reader* debug_file();
  // For the link to a dwz file that binary() or debug_file() has. Ask only once.
  const elf::Reader* dwz_file(const elf::Reader& owner, const DsoId& link);
  bool saw_other_build() { return !binary() && found_.saw_other_build; }
  bool is_unverified() { return binary() && found_.is_unverified; }
  bool has_recorded_build_id() const { return !wanted_.build_id.empty(); }
  // As recorded, or else that of the file found.
  Bytes build_id() { return binary() ? binary()->build_id() : Bytes(wanted_.build_id); }
  // The address by which the file's own tables know the byte at this offset. Once binary() has been
  // called, this needs no lock.
  std::optional<u64> address_at(u64 offset);

  // Where binary() was found. Empty if it was not, or has not been asked for.
  const std::filesystem::path& path_read() const { return found_.path; }
  // Once all has been read. Throws FileChanged.
  void require_unchanged() const;

 private:
  DsoId wanted_;
  std::shared_ptr<const SearchPaths> places_;
  Range mapped_offsets_;
  u64 load_base_ = 0;
  std::mutex mutex_;
  bool sought_binary_ = false;
  bool sought_debug_file_ = false;
  Found found_;
  std::vector<elf::Segment> segments_;
  Found debug_file_;
  Found dwz_file_;
};

}  // namespace jitinject::dso
