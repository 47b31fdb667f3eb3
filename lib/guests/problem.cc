#include "guests/problem.h"

#include <fmt/format.h>

#include <array>

namespace jitinject::guests {
namespace {

// In the order of Problem::Kind. In a message, {0} is the file and {1} the detail.
struct Wording {
  std::string_view message;
  std::string_view remedy;
};

constexpr std::string_view kNameTheBuild = "Name the file of the build that ran with --wasm.";

constexpr std::array<Wording, Problem::kUnusedFile + 1> kWordings{{
    {"{0}: WebAssembly code in it has no lines, because what wasmtime compiled was not found",
     "`jitinject record` copies that from a guest that lives for a second. Or run a .cwasm from "
     "`wasmtime compile`, and name it and the .wasm with --wasm."},
    {"a WebAssembly guest has no lines, because wasmtime made no address map for it",
     "Leave `-D address-map` and Config::generate_address_map on."},
    {"{0}: its guest has no lines, because the address map has an unknown format",
     "The file is damaged, or is from a later wasmtime than this jitinject knows."},
    {"a WebAssembly guest has no lines, because no .wasm file was found that fits its code",
     "Name that file with --wasm. It needs DWARF: build it with -g, or in Cargo with "
     "`debug = true`."},
    {"a WebAssembly guest has no lines, because it is stripped, and V8 gives only names by which "
     "to "
     "know its file",
     "Run the module with its name section and DWARF."},
    {"{0} fits the code that ran, but has no DWARF, and so gives no lines",
     "Build it with -g, or in Cargo with `debug = true`. If it was stripped, name the unstripped "
     "copy with --wasm."},
    {"{0} gives no lines, because its DWARF is in {1}, which was not found or is of another build",
     "Put that file beside it."},
    {"{0} has DWARF, but none for some of the functions that ran",
     "Compile those with -g too. wasm-opt can also lose it, and clang runs that if it is installed "
     "and you link with -O."},
    {"{0}: its DWARF is set aside for some functions, because it describes other code",
     "A tool such as wasm-opt has changed the code and not the DWARF. Leave that step out."},
    {"{0} and {1} are set aside, because both fit the code that ran and their lines differ",
     kNameTheBuild},
    {"{0} is set aside: {1}", kNameTheBuild},
    {"{0} is set aside, because it fits no sampled code. It may be from another build",
     kNameTheBuild},
}};

}  // namespace

std::string Problem::message() const {
  return fmt::format(fmt::runtime(kWordings[kind].message), file, detail);
}

std::string Problem::remedy() const { return std::string(kWordings[kind].remedy); }

}  // namespace jitinject::guests
