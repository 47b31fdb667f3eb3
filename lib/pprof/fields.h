// The field numbers of pprof's proto/profile.proto. Those from 1001 on are ours, and other readers
// skip them. docs/formats.md describes each.
#pragma once

#include <array>
#include <string_view>

#include "base/bytes.h"

namespace jitinject::pprof {

// Version 1 has no field for its version, and of ours only FunctionField::kFirstFile.
// Version 2 has no declarations, and no inlined JIT frames.
constexpr u64 kVersion = 3;
constexpr u64 kFirstWithDeclarations = 3;

// clang-format off
struct ProfileField { enum : u16 { kSampleType = 1, kSample = 2, kMapping = 3, kLocation = 4,
                                   kFunction = 5, kString = 6, kTime = 9, kDuration, kPeriodType,
                                   kPeriod, kComment, kOurVersion = 1001, kDescription }; };
struct ValueTypeField { enum : u8 { kType = 1, kUnit }; };
struct SampleField { enum : u16 { kLocations = 1, kValues, kLabel, kIsCut = 1001, kRuntime }; };
struct LabelField { enum : u8 { kKey = 1, kText, kNumber, kUnit }; };
struct MappingField { enum : u8 { kId = 1, kStart, kLimit, kOffset, kFile, kBuildId, kHasFunctions,
                                  kHasFiles, kHasLines, kHasInlines }; };
struct LocationField { enum : u8 { kId = 1, kMapping, kAddress, kLine }; };
struct LineField { enum : u8 { kFunction = 1, kNumber }; };
struct FunctionField { enum : u16 { kId = 1, kName, kSystemName, kFile, kStartLine,
                                    kFirstFile = 1001, kStart, kKind, kRuntime, kLacksName,
                                    kIsPltStub, kCodeHash, kDeclaration, kCodeSize }; };
struct DeclarationField { enum : u8 { kName = 1, kFile, kLine, kColumn, kIsThirdParty, kSignature }; };
// clang-format on

// A comment that starts so goes on with the formula of --weight.
constexpr std::string_view kWeightComment = "weight: ";

// A tracepoint's field that has the name of one of our own labels gets the prefix.
constexpr std::array<std::string_view, 5> kOwnLabels{"pid", "tid", "process", "thread", "tier"};
constexpr std::string_view kFieldPrefix = "field.";

}  // namespace jitinject::pprof
