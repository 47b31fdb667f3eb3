// Starts the agent in a JVM, without giving that an option. A JVM refuses to start if -agentpath
// names a file that it cannot read, or if it is to write a CDS archive, and tools such as JMH pass
// their own options on to other JVMs.
//
// The launcher calls JVM_FindClassFromBootLoader() before it loads the main class, and so does any
// class loader that asks its parent. We stand in for that function.
#include <atomic>

#include "preload/jvm_options.h"
#include "preload/process.h"

namespace preload {
namespace {

using FindClass = void*(void* jni, const char* name);

Next<FindClass> next_find_class("JVM_FindClassFromBootLoader");
constinit std::atomic<bool> is_agent_due = true;

// Returns false if it is too early.
[[gnu::noinline]] bool start_agent(void* jni) {
  withdraw_options_for_this_jvm();
  void* agent = dlopen(Path(run_folder(), kAgentName).c_str(), RTLD_NOW);
  auto* start = reinterpret_cast<StartAgent*>(agent ? dlsym(agent, kStartAgentName) : nullptr);
  if (!start) dlerror();  // The program must not meet our error.
  return !start || start(jni, own_folder().c_str());
}

// A program that embeds a JVM may have loaded it for itself alone, where RTLD_NEXT does not look.
FindClass* real_find_class() {
  if (FindClass* next = next_find_class.get()) return next;
  void* jvm = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
  return reinterpret_cast<FindClass*>(jvm ? dlsym(jvm, "JVM_FindClassFromBootLoader") : nullptr);
}

}  // namespace

extern "C" FindClass our_find_class INTERPOSES("JVM_FindClassFromBootLoader");

void* our_find_class(void* jni, const char* name) {
  if (is_agent_due.exchange(false) && !start_agent(jni)) is_agent_due = true;
  FindClass* real = real_find_class();
  return real ? real(jni, name) : nullptr;
}

}  // namespace preload
