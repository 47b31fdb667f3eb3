#pragma once

#include <span>
#include <string>
#include <unordered_map>

namespace jitinject::dso {

class Demangler {
 public:
  // It can be asked for these names, which outlive it and may repeat. Make it outside of parallel
  // work. Then any thread may ask.
  explicit Demangler(std::span<const std::string_view> names);

  // A name of C++ or Rust as its source has it, and any other as it is. As in perf, C++
  // names lose their parameters, and Rust's their hashes.
  std::string operator()(std::string_view name) const;

 private:
  std::unordered_map<std::string_view, std::string> confined_;
};

}  // namespace jitinject::dso
