// The parts of perf.data that <linux/perf_event.h> leaves out, or that older copies of it lack.
// perf defines them in tools/perf/util/header.h and tools/lib/perf/include/perf/event.h.
//
//   file:  FileHeader, ids, attrs, records, a Section for each feature bit, feature bodies
//   pipe:  magic, 16, then records; attrs and features come as the first of those
#pragma once

#include <linux/perf_event.h>

#include <array>

#include "base/bytes.h"

namespace jitinject::perfdata {

constexpr std::string_view kMagic = "PERFILE2";
constexpr u64 kPipeHeaderSize = 16;
constexpr u64 kLargestPipeHeader = 64 * kMiB;  // with the formats of every tracepoint that there is
constexpr u32 kFeatureBits = 256;
constexpr u64 kMaxRecordSize = UINT16_MAX;

struct Section {
  u64 offset = 0;
  u64 size = 0;
};

struct FileHeader {
  u64 magic = 0;
  u64 size = 0;
  u64 attr_size = 0;
  Section attrs;
  Section data;
  Section event_types;
  std::array<u64, kFeatureBits / 64> feature_bits{};
};
static_assert(sizeof(FileHeader) == 104);

namespace record_type {
constexpr u32 kCallchainDeferred = 22;
constexpr u32 kFirstUser = 64;  // From here on perf makes the records, not the kernel.
constexpr u32 kAttr = 64;
constexpr u32 kEventType = 65;
constexpr u32 kTracingData = 66;
constexpr u32 kBuildId = 67;
constexpr u32 kFinishedRound = 68;
constexpr u32 kIdIndex = 69;
constexpr u32 kAuxtraceInfo = 70;
constexpr u32 kAuxtrace = 71;
constexpr u32 kThreadMap = 73;
constexpr u32 kCpuMap = 74;
constexpr u32 kEventUpdate = 78;
constexpr u32 kTimeConv = 79;
constexpr u32 kFeature = 80;
constexpr u32 kCompressed = 81;
constexpr u32 kCompressed2 = 83;
constexpr u32 kLimit = 128;  // Leaves room for types that perf has yet to add.
}  // namespace record_type

namespace feature {
constexpr u32 kTracingData = 1;
constexpr u32 kBuildId = 2;
constexpr u32 kHostname = 3;
constexpr u32 kOsRelease = 4;
constexpr u32 kArch = 6;
constexpr u32 kCpuDesc = 8;
constexpr u32 kCmdline = 11;
constexpr u32 kEventDesc = 12;
constexpr u32 kBranchStack = 15;
constexpr u32 kAuxtrace = 18;
constexpr u32 kStat = 19;
constexpr u32 kCache = 20;
constexpr u32 kSampleTime = 21;
constexpr u32 kDirFormat = 24;
constexpr u32 kCompressed = 27;
constexpr u32 kClockData = 29;
constexpr u32 kHybridTopology = 30;
}  // namespace feature

constexpr u64 kKnownSampleFields = (u64{PERF_SAMPLE_WEIGHT_STRUCT} << 1) - 1;
constexpr u64 kFormatLost = 1U << 4;
constexpr u64 kBranchCounters = 1U << 19;
constexpr u64 kContextUserDeferred = static_cast<u64>(-640);
constexpr u16 kMiscBuildIdSize = 1U << 15;
constexpr u16 kMiscLostSamplesBpf = 1U << 15;
constexpr size_t kBuildIdCapacity = 20;

}  // namespace jitinject::perfdata
