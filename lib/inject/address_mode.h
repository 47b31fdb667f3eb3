#pragma once

#include <string_view>

#include "recording/recording.h"

namespace jitinject::inject {

struct AddressMode {
  enum Kind : u8 {
    kSymbolised,     // JIT addresses move into one mapping of the image
    kAddressesKept,  // the sampled functions are mapped where they ran
    kAllMapped,      // all are, because the recording has addresses that we cannot read
  };
  Kind kind = kSymbolised;
  std::string_view reason;  // why addresses are kept
};

// Moves addresses unless asked not to, or the recording has others that would then not match.
AddressMode choose_address_mode(const recording::Recording& recording, bool keep_addresses);

}  // namespace jitinject::inject
