#pragma once

#include <string>

#include "base/bytes.h"

namespace jitinject::guests {

// Why a guest has no lines, or why a file was not used.
struct Problem {
  enum Kind : u8 {
    kNoCwasm,
    kNoAddressMap,
    kUnknownAddressMap,
    kNoModule,
    kNoNames,
    kNoDwarf,
    kNoExternalDwarf,
    kPartialDwarf,
    // From here on, a file is set aside.
    kStaleDwarf,
    kSeveralModules,
    kUnreadableFile,
    kUnusedFile,
  };

  Kind kind;
  std::string file{};
  std::string detail{};  // a cause, or another file
  bool is_serious = false;

  bool sets_file_aside() const { return kind >= kStaleDwarf; }
  std::string message() const;
  std::string remedy() const;

  auto operator<=>(const Problem&) const = default;
};

}  // namespace jitinject::guests
