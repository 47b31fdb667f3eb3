// Lists the files that may be a guest's. It tells only their kinds, by their first bytes.
#pragma once

#include <filesystem>
#include <vector>

#include "io/untrusted.h"
#include "jit/code.h"

namespace jitinject::guests {

struct Options {
  std::vector<std::filesystem::path> named;  // by the user: files and folders
  // What `record` knows of the processes: the words of their commands, and their working folders.
  std::vector<std::filesystem::path> mentioned;
  std::vector<std::filesystem::path> folders;

  // Throws Error if a named one is not there. No output may replace it afterwards.
  void require_named() const;
};

// Where the files of one or several recordings may be.
struct Places {
  Options options;
  io::Trust trust;
  jit::Cwasms cwasms{};

  // Adds what a recording tells.
  Places with(const jit::Code& code) &&;
};

// In the order in which they are searched.
enum class Place : u8 { kNamed, kMentioned, kNearby, kCache };

struct Listed {
  enum Kind : u8 { kUnknown, kModule, kCwasm };

  std::filesystem::path path;
  Kind kind = kUnknown;  // only if the user has named this very file
  // Of a large, compressed .cwasm, the page at each of wasm::kTextOffsets. One is its first code.
  std::vector<Buffer> first_pages{};
};

std::vector<Listed> list_files(const Places& places, Place place);

}  // namespace jitinject::guests
