#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/bytes.h"

namespace jitinject::io {

// Decodes a compressed stream that arrives in pieces and may end anywhere.
class Decompressor {
 public:
  using Sink = std::function<void(Bytes)>;

  // `name` is the file that errors blame.
  static std::unique_ptr<Decompressor> zstd(std::string name);
  static std::unique_ptr<Decompressor> xz(std::string name);
  static bool starts_zstd_frame(Bytes start);
  // The decoder for a file that begins with `start`, or null if it is not compressed.
  // Throws for an archive or compression that we know but do not read.
  static std::unique_ptr<Decompressor> for_file(const std::string& name, Bytes start);

  virtual ~Decompressor() = default;
  void feed(Bytes input, const Sink& sink);
  // Consumes from the front of `input`, and returns how much of `output` it filled.
  size_t step(Bytes& input, MutableBytes output);

 protected:
  explicit Decompressor(std::string name);
  [[noreturn]] void fail(std::string_view cause) const;

 private:
  virtual size_t decode(Bytes& input, MutableBytes output) = 0;

  std::string name_;
  Buffer output_;
  u64 bytes_in_ = 0;
  u64 bytes_out_ = 0;
};

}  // namespace jitinject::io
