#include "dso/demangle.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "base/confined.h"
#include "base/limits.h"

#define HAVE_DECL_BASENAME 1  // or libiberty declares it, and differently from glibc
#include <libiberty/demangle.h>

namespace jitinject::dso {
namespace {

std::optional<std::string> through_libiberty(decltype(rust_demangle_callback)* demangler,
                                             const std::string& name) {
  // Back-references let a short name stand for gigabytes, and only an exception stops the library.
  const auto collect = [](const char* piece, size_t size, void* into) {
    if (static_cast<std::string*>(into)->append(piece, size).size() > limits::kNameSize)
      throw std::length_error("demangled name");
  };
  try {
    std::string text;
    if (demangler(name.c_str(), DMGL_NO_RECURSE_LIMIT, collect, &text)) return text;
  } catch (const std::length_error&) {
    return name;
  }
  return std::nullopt;
}

bool is_mangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }

// At least as many as a C++ name has. Each is an S or T, a number in base 36, and an underscore.
size_t count_back_references(std::string_view name) {
  size_t count = 0;
  bool may_be_in_one = false;
  for (const char c : name) {
    count += c == '_' && may_be_in_one ? 1 : 0;
    const bool is_digit = (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z');
    may_be_in_one = c == 'S' || c == 'T' || (may_be_in_one && is_digit);
  }
  return count;
}

// libiberty's stack grows with a name's length. Its work can double with each back-reference, and
// Rust's newer names have loops of any count.
bool is_safe_to_demangle(std::string_view name) {
  return name.starts_with("_Z") && name.size() <= 1024 && count_back_references(name) <= 7;
}

std::string from_mangled(const std::string& name) {
  // Rust's older names are also valid C++.
  std::optional<std::string> text = through_libiberty(rust_demangle_callback, name);
  if (!text) text = through_libiberty(cplus_demangle_v3_callback, name);
  return text.value_or(name);
}

}  // namespace

Demangler::Demangler(std::span<const std::string_view> names) {
  std::vector<std::string_view> unsafe;
  // By address, since a name can be long.
  std::unordered_map<const char*, size_t> seen;
  for (const std::string_view name : names) {
    if (!is_mangled(name) ||
        std::exchange(seen[std::to_address(name.begin())], name.size()) == name.size())
      continue;
    if (!is_safe_to_demangle(name) && confined_.try_emplace(name, name).second)
      unsafe.push_back(name);
  }
  std::ranges::sort(unsafe);  // Which are given up on must not depend on the order of the sites.
  std::vector<std::optional<std::string>> texts =
      make_confined(unsafe.size(), [&](size_t i) { return from_mangled(std::string(unsafe[i])); });
  for (size_t i = 0; i < unsafe.size(); ++i) {
    if (std::optional<std::string>& text = texts[i]) confined_[unsafe[i]] = std::move(*text);
  }
}

std::string Demangler::operator()(std::string_view name) const {
  if (!is_mangled(name)) return std::string(name);
  return is_safe_to_demangle(name) ? from_mangled(std::string(name)) : confined_.at(name);
}

}  // namespace jitinject::dso
