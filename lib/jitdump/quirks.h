// Where runtimes depart from the format, each with the rule that mends it.
// docs/runtimes.md says which releases were seen to do what.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/range.h"
#include "base/target.h"
#include "jitdump/dump.h"

namespace jitinject::jitdump {

// Early perf put a function's code right after the ELF header and did not adjust line addresses.
// V8, Dart, Julia and LLVM still add that header's size themselves, and no field says so.
class LineBiasDetector {
 public:
  explicit LineBiasDetector(const Header& header);

  // `offset` is from the start of a function's code to its first line entry.
  void add_table(i64 offset);
  u64 bias() const;

 private:
  i64 elf_header_size_;
  bool is_from_v8_or_dart_;
  bool any_below_ = false;
  bool any_above_ = false;
};

// Whether the loads so far show a runtime whose code keeps frame pointers. V8 gives its optimised
// functions unwind data too, however many they become.
bool shows_frame_pointers(const Dump& dump);

// V8 11 (node 20) writes a script's name from freed memory: its first 16 bytes are junk, NULs
// included. The function's own name ends in " PATH:LINE:COLUMN", with the path intact.
bool is_garbled(std::string_view file_name);
// `may_be_padded` if up to 7 of the last bytes may be the record's padding.
std::string_view mend_v8_file_name(std::string_view file_name, std::string_view function_name,
                                   bool may_be_padded);

// perf's JVMTI agent gives the address at which each line's code ends. Its rows move back by one.
void mend_lines(std::string_view function_name, std::vector<SourceLine>& rows);

// CPython 3.13.0 leaves the machine 0, so the recording's counts, unless the dump is from a 32-bit
// process on that machine.
Target target_of(const Header& header, std::optional<Target> recorded);

// The numbers in the name of a dump, or nothing if it is no dump's name. Besides jit-PID.dump there
// are jit-TID-PID.dump with a random suffix (JavaScriptCore), jit-PID-N.dump and jit-PID.dump.N.
std::optional<std::vector<u32>> numbers_in_dump_name(std::string_view file_name);

// Which of a name's numbers is the pid. The header tells, when it is among them.
u32 pid_of(const std::vector<u32>& numbers_in_name, const Header& header);

// wasmtime up to 7 opens, truncates and maps the dump again for each Engine, then writes a new
// header. `last_marker_time` is of the second or a later mapping of one path by one process.
bool was_restarted(const Header& header, u64 last_marker_time);

}  // namespace jitinject::jitdump
