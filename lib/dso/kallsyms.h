#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace jitinject::dso {

// The text of /proc/kallsyms or System.map: "ADDRESS TYPE NAME", and "[MODULE]" for a module's.
class Kallsyms {
 public:
  explicit Kallsyms(std::string text);
  Kallsyms(const Kallsyms&) = delete;
  Kallsyms& operator=(const Kallsyms&) = delete;

  // Also if it has only zeros, as the kernel shows them to the unprivileged.
  bool empty() const { return is_empty_; }
  // Of _text or _stext, by which a recording says where the kernel was.
  std::optional<u64> address_of_anchor(std::string_view name) const;

  // `shift` is how much higher the kernel lay in the recorded boot than in this file's.
  std::string_view name_at(u64 address, u64 shift) const;

 private:
  // A kernel has over 100,000, so this is far smaller than an elf::Symbol.
  struct Symbol {
    u64 address = 0;
    const char* name = nullptr;
    u32 name_size = 0;  // 0 for data, which only ends the function before it
    u32 most_size = 0;  // It ends earlier if another begins.

    void end_with_page();
  };

  static void sort(std::vector<Symbol>& symbols);
  static std::string_view name_in(const std::vector<Symbol>& symbols, u64 address);

  std::string text_;
  bool is_empty_ = true;
  std::map<std::string_view, u64> anchors_;
  std::vector<Symbol> core_;
  std::vector<Symbol> modules_;
};

}  // namespace jitinject::dso
