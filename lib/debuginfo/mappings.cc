#include "debuginfo/mappings.h"

#include <algorithm>
#include <stdexcept>

#include "debuginfo/base64.h"

namespace jitinject::debuginfo {
namespace {

constexpr size_t kSegmentsInBlock = 32;

// A digit holds five bits, the lowest first, and its sixth says that more follow. The lowest bit of
// all is the sign.
constexpr unsigned kBitsInDigit = 5;
constexpr u8 kMoreDigits = 32;

void append_difference(std::string& text, u32& state, u32 value) {
  u64 bits = value >= state ? u64{value - state} * 2 : (u64{state - value} * 2) + 1;
  for (; bits >= kMoreDigits; bits /= kMoreDigits)
    text += kBase64Digits[kMoreDigits + (bits % kMoreDigits)];
  text += kBase64Digits[bits];
  state = value;
}

}  // namespace

class Mappings::Decoder {
 public:
  Decoder(const Section& section, State state) : section_(section), state_(state) {}

  const State& state() const { return state_; }

  std::optional<Segment> next() {
    const std::string_view text = section_.text;
    for (; state_.offset < text.size() && text[state_.offset] == ';'; ++state_.offset) {
      ++state_.line;
      state_.column = 0;
    }
    if (state_.offset == text.size()) return std::nullopt;
    const u32 column = read(state_.column) + (state_.line == 0 ? section_.start.column : 1);
    Segment segment{{section_.start.line + state_.line, column}};
    if (has_field()) {
      segment.source = number_among(section_.sources, read(state_.source));
      segment.original = {read(state_.original_line) + 1, read(state_.original_column) + 1};
    }
    if (has_field()) segment.name = number_among(section_.names, read(state_.name));
    if (has_field()) throw std::invalid_argument("a segment has too many fields");
    if (state_.offset < text.size() && text[state_.offset] == ',') ++state_.offset;
    return segment;
  }

 private:
  bool has_field() const {
    const std::string_view text = section_.text;
    return state_.offset < text.size() && text[state_.offset] != ',' && text[state_.offset] != ';';
  }

  u32 read(u32& field) {
    constexpr unsigned kMostBits = 35;
    u64 bits = 0;
    for (unsigned shift = 0;; shift = std::min(shift + kBitsInDigit, kMostBits)) {
      const bool has_ended = state_.offset == section_.text.size();
      const u8 digit = has_ended ? kNoDigit : base64_value(section_.text[state_.offset++]);
      if (digit == kNoDigit) throw std::invalid_argument("a segment is damaged or cut short");
      bits |= u64{digit & (kMoreDigits - 1U)} << shift;
      if (digit < kMoreDigits) break;
    }
    const auto size = static_cast<i64>(bits / 2);
    const i64 value = field + (bits % 2 ? -size : size);
    // A zero with a sign stands for -2^31.
    if (value < 0 || value > INT32_MAX || bits == 1)
      throw std::invalid_argument("a segment is out of range");
    return field = value;
  }

  static u32 number_among(Range numbers, u32 index) {
    if (index >= numbers.size())
      throw std::invalid_argument("a segment has a source or name that is not listed");
    return numbers.begin + index;
  }

  const Section& section_;
  State state_;
};

bool Mappings::add_blocks(const Section& section) {
  const size_t first_block = blocks_.size();
  Decoder decoder(section, {});
  Position last = section.start;
  for (size_t count = 0;; ++count) {
    const State before = decoder.state();
    const std::optional<Segment> segment = decoder.next();
    if (!segment) break;
    if (segment->generated < std::exchange(last, segment->generated)) {
      blocks_.resize(first_block);
      return false;
    }
    if (count % kSegmentsInBlock == 0)
      blocks_.push_back({last, static_cast<u32>(sections_.size()), before});
  }
  sections_.push_back(section);
  last_ = last;
  return true;
}

// The format allows any order within a line, though hardly a tool makes use of that.
std::string Mappings::sorted_text(const Section& section) {
  const Section alone{section.text, {0, 1}, {0, section.sources.size()}, {0, section.names.size()}};
  Decoder decoder(alone, {});
  std::vector<Segment> segments;
  while (const std::optional<Segment> segment = decoder.next()) segments.push_back(*segment);
  std::ranges::stable_sort(segments, {}, &Segment::generated);

  std::string text;
  State state;
  for (const auto& [generated, source, original, name] : segments) {
    if (generated.line > state.line) {
      text.append(generated.line - std::exchange(state.line, generated.line), ';');
      state.column = 0;
    } else if (!text.empty()) {
      text += ',';
    }
    append_difference(text, state.column, generated.column - 1);
    if (source == Segment::kNone) continue;
    append_difference(text, state.source, source);
    append_difference(text, state.original_line, original.line - 1);
    append_difference(text, state.original_column, original.column - 1);
    if (name != Segment::kNone) append_difference(text, state.name, name);
  }
  return text;
}

void Mappings::add(Section section) {
  if (section.start < last_)
    throw std::invalid_argument("its sections overlap or are out of order");
  if (add_blocks(section)) return;
  section.text = sorted_texts_.emplace_back(sorted_text(section));
  if (!add_blocks(section)) throw std::invalid_argument("a segment is out of range");
}

size_t Mappings::block_at(Position position) const {
  const auto later = std::ranges::upper_bound(blocks_, position, {}, &Block::first);
  return std::max<size_t>(later - blocks_.begin(), 1) - 1;
}

std::optional<Segment> Mappings::find(Position position) const {
  if (blocks_.empty()) return std::nullopt;
  const Block& block = blocks_[block_at(position)];
  Decoder decoder(sections_[block.section], block.state);
  std::optional<Segment> found;
  while (const std::optional<Segment> segment = decoder.next()) {
    if (segment->generated > position) break;
    // terser gives a statement and its first name one position.
    const bool keeps_name = found && found->generated == segment->generated &&
                            found->name != Segment::kNone && segment->name == Segment::kNone;
    if (!keeps_name) found = segment;
  }
  return found && found->generated.line == position.line ? found : std::nullopt;
}

std::optional<Segment> Mappings::first_in_line(u32 line) const {
  for (size_t block = blocks_.empty() ? 0 : block_at({line, 0}); block < blocks_.size(); ++block) {
    for (const Segment& segment : segments_in(block)) {
      if (segment.generated.line == line) return segment;
      if (segment.generated.line > line) return std::nullopt;
    }
  }
  return std::nullopt;
}

std::vector<Segment> Mappings::segments_in(size_t block) const {
  Decoder decoder(sections_[blocks_[block].section], blocks_[block].state);
  std::vector<Segment> segments;
  while (segments.size() < kSegmentsInBlock) {
    const std::optional<Segment> segment = decoder.next();
    if (!segment) break;
    segments.push_back(*segment);
  }
  return segments;
}

}  // namespace jitinject::debuginfo
