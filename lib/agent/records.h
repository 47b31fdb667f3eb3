// Makes the DEBUG_INFO records that have our additions.
#pragma once

#include <jvmti.h>
#include <jvmticmlr.h>

#include "agent/hotspot.h"
#include "base/range.h"
#include "jitdump/agent_format.h"

namespace jitinject::agent {

// The lines and inlined calls of one compiled method. It keeps nothing for the next, so it needs no
// lock, and knows of no class that has since been unloaded or redefined.
class Compilation {
 public:
  // Unless an agent is listening, or DebugNonSafepoints is on, a compiler notes only where its
  // calls and safepoint polls are from.
  enum Places : u8 { kAll, kOnlySafepoints };

  // `compile_info` is as CompiledMethodLoad gives it.
  Compilation(jvmtiEnv* jvmti, jmethodID method, Bytes code, const void* compile_info,
              Places known);

  // Empty if the JVM would not tell, or memory ran out.
  std::string_view symbol() const;
  void put_record(u64 time, Output& out) const;

 private:
  struct Method {
    jmethodID id;
    size_t file;  // in `texts_`
    Range lines;  // in `lines_`
  };
  // The compiled method is the first.
  struct Call {
    jitdump::AgentCall written;
    jint bytecode = 0;  // of the call
    u32 first_callee = 0;
    u32 next_of_caller = 0;
  };
  struct Row {
    u64 address;
    u32 line;
    u32 call;
  };

  bool is_whole() const;
  u32 method_number(jmethodID id);
  u32 call_number(u32 caller, jint bytecode, jmethodID callee);
  u32 line_at(u32 call, jint bytecode) const;
  Row in_common_caller(Row row, u32 other_call) const;
  void add_rows(std::span<const PCStackInfo> places, Places known);
  void add_row(Row row);

  jvmtiEnv* jvmti_;
  Bytes code_;
  Output texts_;  // each method's symbol and file
  Growing<jvmtiLineNumberEntry> lines_;
  Growing<Method> methods_;
  Growing<Call> calls_;
  Growing<Row> rows_;
};

// The table of a class's methods, by which interpreted frames are named. Nothing if it has none.
void put_method_table(jvmtiEnv* jvmti, const HotSpot& hotspot, jclass owner, u64 time, Output& out);

}  // namespace jitinject::agent
