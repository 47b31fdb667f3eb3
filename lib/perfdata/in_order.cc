#include "perfdata/in_order.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "io/prefetcher.h"
#include "io/spool.h"
#include "perfdata/decoder.h"

namespace jitinject::perfdata {
namespace {

bool has_user_stacks(const Header& header) {
  return std::ranges::any_of(header.events, [](const Event& event) {
    return EventLayout{.attr = event.attr()}.has_user_stacks();
  });
}

bool is_pipe_format(Bytes start) {
  Cursor cursor(start);
  cursor.skip(kMagic.size());
  return cursor.read<u64>() == kPipeHeaderSize;
}

bool reaches_a_sample(Bytes records) {
  bool found = false;
  for_each_record(records, [&](const Record& record, size_t /*at*/) {
    found |= record.type == PERF_RECORD_SAMPLE || record.is_compressed();
  });
  return found;
}

// Enough to hold the events, and in pipe format all of the header.
Buffer read_front(io::Stream& stream) {
  Buffer front(stream.start().begin(), stream.start().end());
  for (size_t size = 256 * kKiB; size <= kLargestPipeHeader; size *= 2) {
    const size_t had = front.size();
    front.resize(size);
    front.resize(had + stream.read(MutableBytes(front).subspan(had)));
    if (front.size() < size || !is_pipe_format(front) ||
        reaches_a_sample(Bytes(front).subspan(kPipeHeaderSize)))
      break;
  }
  return front;
}

// `input`, with the header that the spool has so far.
Input with_header_of(const io::Spool& spool, Input input) {
  read_header(
      std::make_shared<io::InputFile>(io::File::duplicate(spool.file().descriptor(), input.name)),
      input);
  return input;
}

bool announces_user_stacks(const io::Spool& front, const Input& input) {
  try {
    return has_user_stacks(with_header_of(front, input).header);
  } catch (const Error&) {
    return false;  // The events come later, or the whole file will show what is wrong.
  }
}

// In file format the build ids follow the records, and no stack can be walked without them. So
// the file is decompressed once for those alone. Leaves `stream` where it was.
Input with_header_from_both_ends(io::Stream& stream, Bytes front, const Input& input) {
  const Section data = Cursor(front).read<FileHeader>().data;
  io::Spool ends(input.name);
  ends.append(front);
  ends.append_rest(stream, Range::sized(data.offset, data.size ? data.size : UINT64_MAX));
  stream.rewind();
  Buffer again(front.size() - stream.start().size());
  stream.read(again);
  return with_header_of(ends, input);
}

// Nothing if the header cannot be had without keeping the records. `spool` holds `front`.
std::optional<Input> with_header_alone(io::Stream& stream, Bytes front, const io::Spool& spool,
                                       const Input& input) {
  if (!announces_user_stacks(spool, input)) return std::nullopt;
  if (is_pipe_format(front)) {
    Input opened = with_header_of(spool, input);
    opened.segments.back().range.end = UINT64_MAX;
    return opened;
  }
  if (stream.can_rewind()) return with_header_from_both_ends(stream, front, input);
  return std::nullopt;
}

// To its end, so that damage to the compression is noticed wherever it is.
void feed_from_stream(const Unread& unread, u64 end, Unpacker& unpacker, Passes& passes) {
  io::Prefetcher prefetcher(*unread.stream, 32 * kMiB);
  u64 wanted = end - std::min(end, unread.offset);
  for (Bytes bytes = prefetcher.next(); !bytes.empty(); bytes = prefetcher.next()) {
    const Bytes records = bytes.first(std::min<u64>(bytes.size(), wanted));
    wanted -= records.size();
    unpacker.feed(records);
    passes.advance(records.size());
  }
}

}  // namespace

void read_header(io::Stream stream, const TakesInOrder& in_order, Input& input) {
  if (stream.is_plain_file()) {
    read_header(std::make_shared<io::InputFile>(std::move(stream).plain_file()), input);
    return;
  }
  const Buffer front = read_front(stream);
  io::Spool spool(input.name);
  spool.append(front);
  std::optional<Input> opened =
      in_order ? with_header_alone(stream, front, spool, input) : std::nullopt;
  if (opened && in_order(opened->header)) {
    input = std::move(*opened);
    input.unread = {std::make_shared<io::Stream>(std::move(stream)), front.size()};
    return;
  }
  spool.append_rest(stream);
  read_header(std::make_shared<io::InputFile>(std::move(spool).finish()), input);
}

bool is_to_be_read_in_order(const Input& input, const TakesInOrder& in_order) {
  return input.unread.stream || (input.header.compression_level() &&
                                 has_user_stacks(input.header) && in_order(input.header));
}

void read_in_order(Input& input, const TakeStretch& take, Passes& passes) {
  const std::vector<Segment> segments = std::exchange(input.segments, {});
  const Unread unread = std::exchange(input.unread, {});
  for (const Segment& segment : segments) {
    ZstdStream stream;  // With --threads, each file has one of its own.
    Unpacker unpacker(segment, input.header.compression_level() ? &stream : nullptr, take);
    const bool goes_on = unread.stream && &segment == &segments.back();
    unpacker.feed_from_file(std::min(segment.range.end, goes_on ? unread.offset : UINT64_MAX),
                            passes);
    if (goes_on) feed_from_stream(unread, segment.range.end, unpacker, passes);
    unpacker.finish(input.damage);
  }
}

}  // namespace jitinject::perfdata
