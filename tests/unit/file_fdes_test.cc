// Checking a file's CFI first must give the rows that libdw finds in the file by itself.
#include "unwind/file_fdes.h"

#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include "catch.h"
#include "unwind/fde_rows.h"
#include "unwind/quick_rule.h"

namespace jitinject::unwind {
namespace {

std::vector<std::string> loaded_files() {
  std::vector<std::string> paths{"/proc/self/exe"};
  const auto add = [](dl_phdr_info* file, size_t, void* list) {
    if (file->dlpi_name[0] == '/')
      static_cast<std::vector<std::string>*>(list)->emplace_back(file->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(add, &paths);
  return paths;
}

}  // namespace

TEST_CASE("this program and its libraries have the rows that libdw finds") {
  Dice dice(1);
  size_t found = 0;
  for (const std::string& path : loaded_files()) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const std::optional<elf::Reader> file = elf::Reader::open(descriptor);
    close(descriptor);
    const Machine* machine = file ? find_machine(file->target().machine) : nullptr;
    if (!file || !machine) continue;
    const std::unique_ptr<FileFdes> ours = FileFdes::of_eh_frame(*file);
    const dwarf::RowTable theirs = dwarf::RowTable::of_eh_frame(file->handle());
    const Range text = file->section_addresses(".text");
    for (int i = 0; i < 500; ++i) {
      const u64 address = text.begin + dice.below(text.size() + 1);
      CAPTURE(path, address);
      const std::shared_ptr<const dwarf::Fde> fde = ours->fde_at(address);
      const std::optional<dwarf::Row> row = fde ? row_in(*fde, address, *machine) : std::nullopt;
      REQUIRE(row == theirs.row_at(address, machine->ip));
      const std::optional<Rule> quick = fde ? quick_rule(*fde, address, *machine) : std::nullopt;
      if (!quick) continue;
      REQUIRE((row && quick == Rule::reduce(*row, *machine)));
      ++found;
    }
  }
  REQUIRE(found > 400);
}

}  // namespace jitinject::unwind
