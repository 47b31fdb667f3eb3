#include "guests/wasm_file.h"

#include "io/spool.h"

namespace jitinject::guests {

Guest::Guest(wasm::Module module, const std::string& file)
    : module_(std::move(module)), file_(file) {
  if (!module_.custom_section(".debug_info").empty())
    dwarf_ = std::make_shared<GuestDwarf>(module_.custom_sections);
}

std::span<const std::string_view> Guest::names() const {
  return names_.get([&] { return module_.read_names(); });
}

std::string_view Guest::name_of(u32 index) const {
  const u64 number = u64{index} - module_.imported_functions;
  return number < names().size() ? names()[number] : "";
}

// The lender may have been left without code, and either may lack a build id.
void Guest::borrow_dwarf(const Guest& lender) {
  const wasm::Module& other = lender.module_;
  const std::string_view id = as_text(module_.custom_section("build_id"));
  const std::string_view other_id = as_text(other.custom_section("build_id"));
  bool is_same_build = id.empty() || other_id.empty() || id == other_id;
  if (!other.bodies.empty()) {
    is_same_build &=
        std::ranges::equal(module_.bodies, other.bodies, {}, &Range::size, &Range::size);
  }
  if (is_same_build) dwarf_ = lender.dwarf_;
}

const wasm::Cwasm* WasmFile::cwasm() {
  if (listed_.kind != Listed::kModule) open_once();
  return cwasm_.get();
}

std::deque<Guest>& WasmFile::guests() {
  if (listed_.kind != Listed::kCwasm) open_once();
  return guests_;
}

void WasmFile::open_once() {
  if (std::exchange(is_open_, true)) return;
  try {
    std::optional<io::File> file = listed_.kind == Listed::kUnknown
                                       ? io::File::open(name_)
                                       : io::open_untrusted(listed_.path, trust_);
    if (file) read(std::move(*file));
  } catch (const Error& error) {
    damage_ = error.cause();
  }
}

void WasmFile::read(io::File file) {
  constexpr std::string_view kOtherKind = "not a WebAssembly module, a component or a .cwasm";
  bool is_module = false;
  const io::File plain = io::as_plain_file(std::move(file), [&](Bytes start) {
    is_module = wasm::has_magic(start);
    if (!is_module && !as_text(start).starts_with(ELFMAG)) throw Error(name_, kOtherKind);
  });
  if (is_module) {
    const Bytes bytes = mapped_.emplace(plain, Range{0, plain.size()}).bytes();
    for (wasm::Module& module : wasm::read_modules(bytes, name_))
      guests_.emplace_back(std::move(module), name_);
    return;
  }
  std::optional<elf::Reader> elf = elf::Reader::open(plain.descriptor());
  if (!elf || elf->is_cut_short()) throw Error(name_, "it is cut short");
  cwasm_ = wasm::Cwasm::read(std::move(*elf), name_);
  // A search meets object files too.
  if (!cwasm_ && listed_.kind == Listed::kUnknown) throw Error(name_, kOtherKind);
}

}  // namespace jitinject::guests
