// The field numbers of pprof's proto/profile.proto.
#pragma once

#include <string_view>

#include "base/bytes.h"

namespace jitinject::exporters {

// clang-format off
struct ProfileField { enum : u8 { kSampleType = 1, kSample = 2, kMapping = 3, kLocation = 4,
                                  kFunction = 5, kString = 6, kDuration = 10, kPeriodType = 11,
                                  kPeriod = 12, kComment = 13 }; };
struct ValueTypeField { enum : u8 { kType = 1, kUnit }; };
struct SampleField { enum : u8 { kLocations = 1, kValues, kLabel }; };
struct LabelField { enum : u8 { kKey = 1, kText, kNumber, kUnit }; };
struct MappingField { enum : u8 { kId = 1, kStart, kLimit, kOffset, kFile, kBuildId, kHasFunctions,
                                  kHasFiles, kHasLines, kHasInlines }; };
struct LocationField { enum : u8 { kId = 1, kMapping, kAddress, kLine }; };
struct LineField { enum : u8 { kFunction = 1, kNumber }; };
struct FunctionField { enum : u16 { kId = 1, kName, kSystemName, kFile,
                                   kOrigin = 1001 /* ours, which other readers skip */ }; };
// clang-format on

// A comment that starts so goes on with the formula of --weight.
constexpr std::string_view kWeightComment = "weight: ";

}  // namespace jitinject::exporters
