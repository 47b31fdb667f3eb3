#include "debuginfo/source_text.h"

#include <algorithm>
#include <bit>

namespace jitinject::debuginfo {
namespace {

constexpr std::string_view kLineSeparator = "\u2028";
constexpr std::string_view kParagraphSeparator = "\u2029";
// One page fault can make this much of a file resident.
constexpr u64 kRegionSize = 2 * kMiB;

// A byte that starts no valid sequence counts as one character.
size_t character_size(std::string_view rest) {
  const size_t size = std::countl_one(static_cast<u8>(rest.front()));
  const auto continues = [](char c) { return (c & 0xc0) == 0x80; };
  const bool is_valid = size >= 2 && size <= std::min<size_t>(4, rest.size()) &&
                        std::ranges::all_of(rest.substr(1, size - 1), continues);
  return is_valid ? size : 1;
}

}  // namespace

SourceText::SourceText(std::string text) : text_(std::move(text)), anchors_{{{1, 1}, 0}} {
  const std::string_view all = text_;
  for (size_t at = 0; at < all.size();) {
    if (static_cast<signed char>(all[at]) > '\r') {
      ++at;
      continue;
    }
    const std::string_view rest = all.substr(at);
    const size_t size = rest.starts_with("\r\n") ? 2 : character_size(rest);
    const auto [position, offset, index] = anchors_.back();
    const auto next = static_cast<u32>(at + size);
    const auto units = static_cast<u32>(
        at - offset + (size == 4 || rest[0] == '\r' ? std::min<size_t>(size, 2) : 1));
    if (rest[0] == '\n' || rest[0] == '\r' || rest.starts_with(kLineSeparator) ||
        rest.starts_with(kParagraphSeparator)) {
      anchors_.push_back({{position.line + 1, 1}, next, index + units});
    } else if (size > 1) {
      anchors_.push_back({{position.line, position.column + units}, next, index + units});
    }
    at = next;
  }
}

void SourceText::read_again_from(const io::File& file) {
  const bool is_same = text_.size() > 4 * kRegionSize && file.size() == text_.size() &&
                       text_.starts_with(as_text(file.read_up_to(0, kPageSize)));
  if (!is_same) return;
  mapped_ = std::make_unique<io::MappedBytes>(file, Range{0, text_.size()});
  std::string().swap(text_);
}

std::optional<size_t> SourceText::offset_of(Position position) const {
  const auto later = std::ranges::upper_bound(anchors_, position, {}, &Anchor::position);
  if (later == anchors_.begin() || later[-1].position.line != position.line) return std::nullopt;
  const size_t offset = size_t{later[-1].offset} + (position.column - later[-1].position.column);
  const size_t end = later == anchors_.end() ? text().size() + 1 : later->offset;
  if (mapped_ && last_region_.exchange(offset / kRegionSize) != offset / kRegionSize)
    mapped_->release({0, text().size()});
  return offset < end ? std::optional(offset) : std::nullopt;
}

Position SourceText::position_of(size_t offset) const {
  const Anchor& anchor = std::ranges::upper_bound(anchors_, offset, {}, &Anchor::offset)[-1];
  return {anchor.position.line, static_cast<u32>(anchor.position.column + offset - anchor.offset)};
}

std::optional<u32> SourceText::index_of(Position position) const {
  const std::optional<size_t> offset = offset_of(position);
  if (!offset) return std::nullopt;
  const Anchor& anchor = std::ranges::upper_bound(anchors_, *offset, {}, &Anchor::offset)[-1];
  return anchor.index + (*offset - anchor.offset);
}

std::optional<u32> SourceText::line_between(u32 first, u32 end) const {
  const Anchor& anchor = std::ranges::upper_bound(anchors_, first, {}, &Anchor::index)[-1];
  if (anchor.index != first || anchor.position.column != 1 || end < first) return std::nullopt;
  const std::optional<size_t> offset = offset_of({anchor.position.line, end - first + 1});
  const bool is_at_end = offset && (*offset == text().size() || text()[*offset] == '\n');
  return is_at_end ? std::optional(anchor.position.line) : std::nullopt;
}

std::vector<std::string_view> SourceText::lines() const {
  std::vector<std::string_view> lines;
  size_t start = 0;
  for (const auto& [position, offset, index] : anchors_) {
    if (position.column != 1 || offset == 0) continue;
    const std::string_view line = text().substr(start, offset - start);
    size_t ending = line.ends_with("\r\n") ? 2 : 1;
    if (line.back() != '\n' && line.back() != '\r') ending = kLineSeparator.size();
    lines.push_back(line.substr(0, line.size() - ending));
    start = offset;
  }
  if (start < text().size()) lines.push_back(text().substr(start));
  return lines;
}

}  // namespace jitinject::debuginfo
