#include "io/decompressor.h"

#include <fmt/format.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <array>

#include "base/cursor.h"
#include "base/error.h"
#include "base/exhaustion.h"
#include "base/limits.h"

namespace jitinject::io {
namespace {

using namespace std::string_view_literals;

class ZstdDecompressor final : public Decompressor {
 public:
  explicit ZstdDecompressor(std::string name) : Decompressor(std::move(name)) {
    if (!context_) throw OutOfMemory();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, limits::kZstdWindowLog);
  }

 private:
  size_t decode(Bytes& input, MutableBytes output) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
      fail(fmt::format("the zstd window is larger than the limit of {} MiB",
                       (u64{1} << limits::kZstdWindowLog) / kMiB));
    }
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw OutOfMemory();
    if (ZSTD_isError(result)) fail(fmt::format("bad zstd data: {}", ZSTD_getErrorName(result)));
    input = input.subspan(in.pos);
    return out.pos;
  }

  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class GzipDecompressor final : public Decompressor {
 public:
  explicit GzipDecompressor(std::string name) : Decompressor(std::move(name)) {
    constexpr int kGzipWrapper = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipWrapper) != Z_OK) throw OutOfMemory();
  }
  GzipDecompressor(const GzipDecompressor&) = delete;
  GzipDecompressor& operator=(const GzipDecompressor&) = delete;
  ~GzipDecompressor() override { inflateEnd(&stream_); }

 private:
  size_t decode(Bytes& input, MutableBytes output) override {
    stream_.next_in = input.data();
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = output.data();
    stream_.avail_out = static_cast<uInt>(output.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) throw OutOfMemory();
    if (result == Z_STREAM_END) {
      inflateReset(&stream_);  // Another member may follow.
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      fail(fmt::format("bad gzip data: {}", stream_.msg ? stream_.msg : zError(result)));
    }
    input = input.last(stream_.avail_in);
    return output.size() - stream_.avail_out;
  }

  z_stream stream_{};
};

class XzDecompressor final : public Decompressor {
 public:
  explicit XzDecompressor(std::string name) : Decompressor(std::move(name)) {
    if (lzma_stream_decoder(&stream_, u64{1} << limits::kZstdWindowLog, LZMA_CONCATENATED) !=
        LZMA_OK)
      throw OutOfMemory();
  }
  XzDecompressor(const XzDecompressor&) = delete;
  XzDecompressor& operator=(const XzDecompressor&) = delete;
  ~XzDecompressor() override { lzma_end(&stream_); }

 private:
  size_t decode(Bytes& input, MutableBytes output) override {
    stream_.next_in = input.data();
    stream_.avail_in = input.size();
    stream_.next_out = output.data();
    stream_.avail_out = output.size();
    const lzma_ret result = lzma_code(&stream_, LZMA_RUN);
    if (result == LZMA_MEM_ERROR) throw OutOfMemory();
    if (result != LZMA_OK && result != LZMA_BUF_ERROR) fail("bad xz data");
    input = input.last(stream_.avail_in);
    return output.size() - stream_.avail_out;
  }

  lzma_stream stream_{};
};

struct Wrapping {
  size_t offset;
  std::string_view magic;
  std::string_view description;
};

constexpr std::array kUnreadWrappings{
    Wrapping{0, "BZh", "compressed with bzip2"},
    Wrapping{0, "\x04\x22\x4d\x18", "compressed with lz4"},
    Wrapping{0, "PK\x03\x04", "a zip archive"},
    Wrapping{257, "ustar\0"sv, "a tar archive"},
    Wrapping{257, "ustar  \0"sv, "a tar archive"},
};

}  // namespace

// A file may start with a skippable frame, as all of pzstd's do.
bool Decompressor::starts_zstd_frame(Bytes start) {
  const u32 magic = Cursor(start).read<u32>();
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

std::unique_ptr<Decompressor> Decompressor::zstd(std::string name) {
  return std::make_unique<ZstdDecompressor>(std::move(name));
}

std::unique_ptr<Decompressor> Decompressor::xz(std::string name) {
  return std::make_unique<XzDecompressor>(std::move(name));
}

std::unique_ptr<Decompressor> Decompressor::for_file(const std::string& name, Bytes start) {
  const std::string_view text = as_text(start);
  if (starts_zstd_frame(start)) return zstd(name);
  if (text.starts_with("\x1f\x8b")) return std::make_unique<GzipDecompressor>(name);
  if (text.starts_with("\xfd\x37zXZ\0"sv)) return xz(name);
  for (const auto& [offset, magic, description] : kUnreadWrappings) {
    if (text.size() > offset && text.substr(offset).starts_with(magic)) {
      throw Error(name, fmt::format("this file is {}; unpack it first", description));
    }
  }
  return nullptr;
}

Decompressor::Decompressor(std::string name) : name_(std::move(name)) {}

void Decompressor::fail(std::string_view cause) const { throw Error(name_, bytes_in_, cause); }

size_t Decompressor::step(Bytes& input, MutableBytes output) {
  const size_t offered = input.size();
  const size_t filled = decode(input, output);
  bytes_in_ += offered - input.size();
  bytes_out_ += filled;
  if (bytes_out_ > limits::kExpansionAllowance + (bytes_in_ * limits::kExpansionRatio)) {
    fail(fmt::format("the data expands past the limit of {} times", limits::kExpansionRatio));
  }
  return filled;
}

void Decompressor::feed(Bytes input, const Sink& sink) {
  output_.resize(256 * kKiB);
  size_t filled = 0;
  while (!input.empty() || filled == output_.size()) {
    filled = step(input, output_);
    if (filled) sink(Bytes(output_).first(filled));
  }
}

}  // namespace jitinject::io
