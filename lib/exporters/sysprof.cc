// A capture as <sysprof-capture-types.h> lays it out. Sysprof's own writer is not used: it cannot
// write to a pipe, and stamps the capture with the time of writing.
//
// Every frame is given as a JIT symbol, so that the capture needs no other file.
#include "exporters/sysprof.h"

#include <fmt/format.h>

#include <map>

#include "base/text.h"
#include "exporters/buffered_file.h"
#include "exporters/frame_names.h"

namespace jitinject::exporters {
namespace {

constexpr u64 kJitSymbolMark = 0xe000000000000000;
constexpr size_t kLargestRecord = align_down(UINT16_MAX, 8);

// From release 45, Sysprof leaves out a sample that has more.
constexpr size_t kMostFrames = 1024;

struct CaptureHeader {
  u32 magic = 0xfdca975e;
  u8 version = 1;
  u8 is_little_endian = 1;
  u16 unused = 0;
  std::array<char, 64> date{"1970-01-01T00:00:00Z"};  // perf's clock does not tell it
  u64 start_time = 0;
  u64 end_time = 0;
  std::array<u8, 168> padding{};
};
static_assert(sizeof(CaptureHeader) == 256);

struct CaptureRecord {
  enum Type : u8 { kSample = 2, kProcess = 4, kJitSymbols = 7 };

  u16 size = 0;
  int16_t cpu = -1;
  u32 pid = 0;
  u64 time = 0;
  u64 type = 0;
};

void write_record(BufferedFile& out, CaptureRecord record, Buffer& body) {
  pad_to(body, 8);
  record.size = sizeof record + body.size();
  out.write(object_bytes(record));
  out.write(body);
  body.clear();
}

// Cuts a name that no record could hold, between two characters.
void shorten(std::string& name) {
  size_t size = kLargestRecord - 64;
  if (name.size() <= size) return;
  while ((name[size] & 0xc0) == 0x80) --size;
  name = name.substr(0, size) + "...";
}

void write_symbols(BufferedFile& out, const std::vector<std::string>& names, u64 time) {
  Buffer body;
  for (size_t id = 0; id < names.size(); ++id) {
    append<u32>(body, 1);  // how many the record has
    append<u64>(body, kJitSymbolMark + 1 + id);
    append_c_string(body, names[id]);
    write_record(out, {.time = time, .type = CaptureRecord::kJitSymbols}, body);
  }
}

// A pid has one name in Sysprof, so that is the last.
void write_processes(BufferedFile& out, const profile::Profile& profile) {
  std::map<u32, std::string> names;
  for (const profile::Owner& owner : profile.owners) names[owner.pid] = owner.process;
  Buffer body;
  for (auto& [pid, name] : names) {
    shorten(name);
    append_c_string(body, name);
    write_record(out, {.pid = pid, .time = profile.times.begin, .type = CaptureRecord::kProcess},
                 body);
  }
}

}  // namespace

std::string write_sysprof(const profile::Profile& profile, const profile::CodeNames& code_names,
                          const io::File& file) {
  const FrameNames names(profile, code_names, [](std::string& name, CodeKind) { shorten(name); });
  BufferedFile out(file);
  out.write(object_bytes(
      CaptureHeader{.start_time = profile.times.begin, .end_time = profile.times.end}));
  write_symbols(out, names.all(), profile.times.begin);
  write_processes(out, profile);

  u64 too_deep = 0;
  std::vector<u32> frames;
  Buffer body;
  const auto write_sample = [&](const profile::Timeline::Moment& moment) {
    const profile::StackId stack{moment.stack};
    const profile::Owner& owner = profile.owner_of(stack);
    names.table().expand(profile.stacks.key(stack), frames);
    too_deep += frames.size() > kMostFrames;
    const size_t count = std::min(frames.size(), kMostFrames);
    append<u32>(body, count);
    append<u32>(body, owner.tid);
    for (size_t i = 1; i <= count; ++i)
      append<u64>(body, kJitSymbolMark + 1 + frames[frames.size() - i]);
    write_record(
        out, {0, static_cast<int16_t>(moment.cpu), owner.pid, moment.time, CaptureRecord::kSample},
        body);
  };
  for (size_t part = 0; profile.timeline && part < profile.timeline->part_count(); ++part)
    profile.timeline->for_each_in(part, write_sample);
  out.flush();
  if (too_deep == 0) return {};
  return fmt::format(
      "Sysprof takes at most {} frames, so the outermost are cut from {}. The other formats have "
      "them all.",
      grouped(kMostFrames), counted(too_deep, "sample"));
}

}  // namespace jitinject::exporters
