// CoreCLR, the runtime of .NET.
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::dotnet {
namespace {

constexpr std::array<std::pair<Text, Tier::Rank>, 8> kRanks{
    {{"MinOptJitted", Tier::kUnoptimised},
     {"QuickJitted", Tier::kUnoptimised},
     {"InstrumentedTier", Tier::kUnoptimised},
     {"PreJIT", Tier::kBaseline},
     {"ReadyToRun", Tier::kBaseline},
     {"Optimized", Tier::kHighest},
     {"OptimizedTier1", Tier::kHighest},
     {"OptimizedTier1OSR", Tier::kOptimised}}};

Tier tier_named(Text name) {
  const auto* known = std::ranges::find(kRanks, name, &std::pair<Text, Tier::Rank>::first);
  return {std::string(name), known == kRanks.end() ? Tier::kOptimised : known->second};
}

// int32 [Assembly] Type::Method(int32)[OptimizedTier1]
std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  Text tier;
  if (const size_t at = text.rfind(")["); at != kNowhere && text.ends_with(']')) {
    tier = text.substr(at + 2, text.size() - at - 3);
    text = text.substr(0, at + 1);
  }
  const size_t colons = text.find("::");
  if (colons == kNowhere || !text.ends_with(')')) return std::nullopt;
  const size_t parameters = text.find('(', colons);
  const size_t close = text.rfind("] ", colons);
  const size_t open = text.rfind(" [", close);
  if (parameters == kNowhere || close == kNowhere || open == kNowhere) return std::nullopt;

  ParsedSymbol symbol = named(text.substr(0, parameters).substr(close + 2), tier_named(tier),
                              text.substr(0, close).substr(open + 2));
  symbol.function.signature = text.substr(parameters);
  symbol.function.variant = text.substr(0, open);  // Conversions differ only in their results.
  return symbol;
}

// A function's file is its assembly.
constexpr FrameRules kFrames{
    .library_files = "^System$|^System.|^Microsoft.|^netstandard$|^FSharp.Core$",
    .modules = "IL_STUB_",
    .files = "/shared/Microsoft.|/libclr|/libhostfxr.so|/libhostpolicy.so|/libSystem.|/dotnet$",
    .profiling = "^PerfMap::|PerfJitDump",
    .gc =
        "^WKS::GCHeap::GarbageCollect|^SVR::GCHeap::GarbageCollect|::gc_heap::garbage_collect|"
        "::gc_heap::bgc_thread|::gc_heap::gc_thread",
    .compiler =
        "^jitNativeCode|^CILJit::|^UnsafeJitFunction|^MethodDesc::JitCompile|^"
        "TieredCompilationManager::|^JIT_Patchpoint",
    .glue = "^stub|^CallDescrWorker|^ThePreStub",
    .operations = "^JIT_|^Rhp|^RhNew|^PreStubWorker|^VSD_",
    .gc_threads = "^.NET BGC|^.NET Server GC",
    .compiler_threads = "^.NET Tiered",
    .service_threads =
        "^.NET Finalizer|^.NET SynchMana|^.NET EventPipe|^.NET Debug|^.NET TP Gate|^.NET "
        "SigHandler"};

constexpr std::array kAll{
    Runtime{
        .name = ".NET",
        .id = "dotnet",
        .files = {"libcoreclr.so", "memfd:doublemapper*"},
        .switches = {"*_PerfMapEnabled=[123]"},
        .remedy = "set DOTNET_PerfMapEnabled=1 (with .NET 10 also DOTNET_PerfMapStubGranularity=2)",
        .settings = {Setting{"DOTNET_PerfMapEnabled", "1"},
                     Setting{"DOTNET_PerfMapStubGranularity", "2"}},
        .writes = {kMap, kDump, "*/perfinfo-+([0-9]).map"},
        .if_cut = {"PerfMapStubGranularity=2",
                   "With .NET 10, also set DOTNET_PerfMapStubGranularity=2."},
        .symbols = {.parse = parse_symbol},
        .frames = kFrames},
};

}  // namespace

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::dotnet
