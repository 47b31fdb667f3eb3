// What the user asked for, and how it will be done.
#pragma once

#include <string_view>

#include "session/session.h"

namespace jitinject::inject {

// Which native files get a build id added to the recording.
enum class NativeBuildIds : u8 { kNone, kSampled, kAll };

struct Options {
  std::vector<std::string> inputs;  // pieces of one recording
  std::string output;
  session::Options session;

  bool unwind = false;
  bool keep_addresses = false;
  // A zstd level, or 0 for none. If not given, as the input was.
  std::optional<int> compression;
  NativeBuildIds native_build_ids = NativeBuildIds::kNone;

  std::string image;  // beside the output, named by its build id, if empty

  bool keep_old_output = false;
  bool require_own_input = false;
};

struct AddressMode {
  enum Kind : u8 {
    kMoved,          // JIT addresses move into one mapping of the image
    kAddressesKept,  // the sampled functions are mapped where they ran
    kAllMapped,      // all are, because the recording has addresses that we cannot read
  };
  Kind kind = kMoved;
  std::string_view reason;  // why addresses are kept
};

// How the outputs will be written. The records that we add name the image, and the image depends
// on which functions were sampled.
struct Plan {
  enum Strategy : u8 {
    kCopy,           // There is no JIT code.
    kOnePass,        // Give all functions a place, and fill in the image's name afterwards.
    kSurveyFirst,    // Read the samples twice: once for the image, and once to move addresses.
    kKeepAddresses,  // Likewise, but map functions where they ran.
  };

  Strategy strategy = kCopy;
  AddressMode addresses;
  int compression_level = 0;  // 0 for none
};

// `events` are as they were recorded, before any user stacks were replaced.
Plan choose_plan(const session::Session& session, std::span<const perfdata::EventLayout> events,
                 const Options& options, bool output_is_stream);

// For when the samples show that a plan cannot work. The last one always does.
Plan fallback_for(Plan plan);

}  // namespace jitinject::inject
