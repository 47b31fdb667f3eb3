// HotSpot, the JVM of OpenJDK.
#include "runtimes/jvm.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtimes/preloaded.h"
#include "runtimes/runtime.h"
#include "runtimes/symbol_text.h"

namespace jitinject::runtimes::jvm {
namespace {

constexpr Text kLettersOfPrimitives = "BCDFIJSZV";

// Takes one type off the front of a descriptor (The Java Virtual Machine Specification, 4.3). Empty
// if none is there.
Text take_type(Text& rest) {
  const size_t first = rest.find_first_not_of('[');
  if (first == kNowhere) return {};
  size_t last = rest[first] == 'L' ? rest.find(';', first) : kNowhere;
  if (kLettersOfPrimitives.find(rest[first]) != kNowhere) last = first;
  if (last == kNowhere) return {};
  return std::exchange(rest, rest.substr(last + 1)).substr(0, last + 1);
}

// As Java's source has it.
std::string spell(Text type) {
  static constexpr std::array kPrimitives{"byte", "char",  "double",  "float", "int",
                                          "long", "short", "boolean", "void"};
  const size_t dimensions = type.find_first_not_of('[');
  type.remove_prefix(dimensions);
  std::string text(take_front(type, "L") ? type.substr(0, type.size() - 1)
                                         : kPrimitives[kLettersOfPrimitives.find(type)]);
  std::ranges::replace(text, '/', '.');
  for (size_t i = 0; i < dimensions; ++i) text += "[]";
  return text;
}

struct MethodParts {
  Text owner;
  Text name;
  Text parameters;
};

// JVMTI agents join a class's descriptor, a method's name, and the method's descriptor.
std::optional<MethodParts> split_method(Text rest) {
  if (!rest.starts_with('L')) return std::nullopt;
  const Text owner = take_type(rest);
  const size_t open = rest.find('(');
  if (owner.empty() || open == kNowhere) return std::nullopt;
  MethodParts parts{owner, rest.substr(0, open), rest.substr(open + 1)};
  for (rest = parts.parameters; !rest.starts_with(')');) {
    if (take_type(rest).empty()) return std::nullopt;
  }
  parts.parameters.remove_suffix(rest.size());
  rest.remove_prefix(1);
  return !take_type(rest).empty() && rest.empty() ? std::optional(parts) : std::nullopt;
}

std::optional<std::string> demangle_method(Text symbol) {
  const std::optional<MethodParts> parts = split_method(symbol);
  if (!parts) return std::nullopt;
  std::vector<std::string> parameters;
  for (Text rest = parts->parameters; !rest.empty();) parameters.push_back(spell(take_type(rest)));
  return fmt::format("{}.{}({})", spell(parts->owner), parts->name, fmt::join(parameters, ", "));
}

// A perf map has "int a.B.method(int)". An agent's symbol is demangled to that without the result.
std::optional<ParsedSymbol> parse_symbol(Text text, Text /*first_file*/) {
  const size_t parameters = text.find('(');
  if (parameters == kNowhere || !text.ends_with(')')) return std::nullopt;
  Text name = text.substr(0, parameters);
  if (name.find(':') != kNowhere) return std::nullopt;
  // Kotlin allows spaces in a method's name, so the first word is the result only before a class.
  const auto starts_with_class = [](Text words) { return words.find('.') < words.find(' '); };
  if (const Text rest = name.substr(name.find(' ') + 1); starts_with_class(rest)) name = rest;
  if (!starts_with_class(name)) return std::nullopt;

  ParsedSymbol symbol = named(name);
  symbol.function.signature = text.substr(parameters);
  symbol.first_file = FirstFile::kMayBeInlined;
  // A lambda's class is named by its address, and up to release 17 also by a count.
  for (const Text mark : {"/0x", ".0x"})
    move_to_variant(symbol.function, mark, "0123456789abcdef", 8);
  if (name.find("$$Lambda$") != kNowhere) move_to_variant(symbol.function, "$", kDigits, 1);
  // Up to release 14, an agent has a hash in place of the address.
  if (name.find("Lambda") != kNowhere) move_to_variant(symbol.function, ".", kDigits, 1);
  return symbol;
}

std::optional<std::string> respell(Text symbol, const Function& /*function*/) {
  return demangle_method(symbol);
}

// javac is in com.sun, so that is not listed.
constexpr FrameRules kFrames{
    .library_names = "^java.|^javax.|^jdk.|^sun.|^kotlin.|^scala.",
    .modules = "^jdk.internal.reflect.|^java.lang.reflect.|^java.lang.invoke.|^sun.launcher.",
    .files = "/libjli.so|/libjava.so|/libjimage.so|/libnio.so|/libnet.so|/libjitinject-jvmti.so",
    .profiling =
        "CodeCache::write_perf_map|^JvmtiExport::post_compiled|^JvmtiDeferredEvent|^jitinject::"
        "agent::|^jitinject_start_agent",
    .gc =
        "^VM_G1|^VM_ParallelGC|^VM_GenCollect|^VM_SerialCollect|^VM_Z|^VM_Shenandoah|^VM_GC_|^VM_"
        "CollectFor|"
        "^G1CollectedHeap::do_collection|^ZPageAllocator::alloc_page_stall|^ConcurrentGCThread::",
    .compiler =
        "^CompileBroker::|^CompilationPolicy::|^Deoptimization::|^InterpreterRuntime::frequency_"
        "counter|"
        "^Runtime1::counter_overflow",
    .glue =
        "adapters|table stub|^call_stub|^StubRoutines (1)|^StubRoutines "
        "(initial|^JavaCalls::|^MethodHandles|^InlineCacheBuffer",
    .operations =
        "^OptoRuntime::|^Runtime1::|^InterpreterRuntime::|^SharedRuntime::|_Java|^new_|^fast_new|"
        "^slow_subtype_check|^resolve_|^wrong_method|^ic_miss|barrier|^SafepointBlob",
    .gc_threads =
        "^GC Thread|^G1 "
        "|^ZWorker|^ZDriver|^ZDirector|^ZUncommitter|^ZUnmapper|^XWorker|^Shenandoah|^ParGC Thread",
    .compiler_threads = "^C1 Compiler|^C2 Compiler|^JVMCI|^Sweeper thread",
    .service_threads =
        "^VM Thread|^VM Periodic|^Reference Handl|^Finalizer$|^Common-Cleaner|^Signal Dispatch|"
        "^Service Thread|^Monitor Deflati|^Notification Th|^Attach Listener|^process "
        "reaper|^jitinject agent",
    .launcher = "java"};

// The map is of the JVM's last moment. It is right for earlier ones only if no address is reused.
constexpr Setting kKeepAllCode{.variable = preload::kJvmMap.variable,
                               .value = "-XX:-MethodFlushing",
                               .separator = ' ',
                               .is_only_without_agent = true};

constexpr std::array kAll{
    Runtime{
        .name = "the JVM",
        .id = preload::kJvmMap.runtime,
        .files = {"libjvm.so", "java"},
        .switches = {"*-XX:+DumpPerfMapAtExit*", "*-agentpath:*-jvmti.so*"},
        .remedy = "add -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit (16 or later)",
        .program = "java",
        .settings = {setting_of(preload::kJvmMap, "-Xinternalversion"),
                     setting_of(preload::kJvmFrames), kKeepAllCode},
        .writes = {kMap},
        .if_silent = "The JVM writes a map from release 16, and only if it exits in good order.",
        .valued_options = "-cp -classpath --class-path -p --module-path --add-modules "
                          "--add-opens --add-exports --add-reads --patch-module --source",
        .callers = Runtime::kInterpreterFrames,
        .frame_pointer_flag = "-XX:+PreserveFramePointer",
        .write_now = "jcmd {} Compiler.perfmap",
        .symbols = {.parse = parse_symbol,
                    .demangle = demangle_method,
                    .respell = respell,
                    .interpreter = {kInterpreter, "",
                                    "Naming them takes our agent and stack dumps, both of which "
                                    "`jitinject record` uses by default."}},
        .frames = kFrames},
};

}  // namespace

bool is_method(Text symbol) { return split_method(symbol).has_value(); }

std::optional<Function> parse_method(Text symbol) {
  const std::optional<std::string> plain = demangle_method(symbol);
  std::optional<ParsedSymbol> parsed = plain ? parse_symbol(*plain, "") : std::nullopt;
  return parsed ? std::optional(std::move(parsed->function)) : std::nullopt;
}

extern std::span<const Runtime> all() { return kAll; }

}  // namespace jitinject::runtimes::jvm
