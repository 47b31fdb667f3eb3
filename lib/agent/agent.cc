// The JVMTI agent, which writes a jitdump. docs/java.md says what it does for users.
//
// It has three entries: -agentpath, attaching, and lib/preload. All begin once the JVM is up, by
// asking for the code and classes that exist already.
#include <pthread.h>
#include <unistd.h>

#include <cerrno>

#include "agent/end_of_recording.h"
#include "agent/names.h"
#include "agent/records.h"
#include "preload/protocol.h"
#include "preload/text.h"

namespace jitinject::agent {
namespace {

constinit DumpFile dump;
constinit HotSpot layout;
constinit EndOfRecording end_of_recording;
constinit std::atomic<bool> has_begun = false;
// No code that the JVM has yet to tell of can have had its address before this time.
constinit std::atomic<u64> last_unload = 0;
constinit const char* folder_for_later = nullptr;
// The thread that is being told of the code from before the agent, and what is known of that code.
constinit std::atomic<pthread_t> catching_up{};
constinit Compilation::Places places_of_old_code = Compilation::kOnlySafepoints;

// The JVM tells of code through a queue, when that may have been running for a while. An unload
// goes through the same queue, before any code that takes its place, so it is safe to date a load
// back to the last of those.
u64 time_of_load() {
  constexpr u64 kLongestDelay = 1'000'000'000;
  return std::max(now(), last_unload + kLongestDelay) - kLongestDelay;
}

Bytes code_at(const void* address, jint size) {
  return {static_cast<const u8*>(address), static_cast<size_t>(std::max(size, 0))};
}

void set_events(jvmtiEnv* jvmti, jvmtiEventMode mode) {
  for (const jvmtiEvent event :
       {JVMTI_EVENT_COMPILED_METHOD_UNLOAD, JVMTI_EVENT_COMPILED_METHOD_LOAD,
        JVMTI_EVENT_DYNAMIC_CODE_GENERATED, JVMTI_EVENT_CLASS_PREPARE})
    jvmti->SetEventNotificationMode(mode, event, nullptr);
}

// Only a thread of the JVM's can turn its events off.
bool goes_on(jvmtiEnv* jvmti) {
  if (!dump.is_on()) set_events(jvmti, JVMTI_DISABLE);
  return dump.is_on();
}

void JNICALL on_compiled_method(jvmtiEnv* jvmti, jmethodID method, jint size, const void* address,
                                jint /*map_size*/, const jvmtiAddrLocationMap* /*map*/,
                                const void* compile_info) {
  if (!goes_on(jvmti) || size <= 0) return;
  const u64 time = time_of_load();
  const Compilation compilation(
      jvmti, method, code_at(address, size), compile_info,
      pthread_self() == catching_up ? places_of_old_code : Compilation::kAll);
  if (compilation.symbol().empty()) return;
  Output records;
  compilation.put_record(time, records);
  dump.write_load(records, time, compilation.symbol(), code_at(address, size));
}

void JNICALL on_unload(jvmtiEnv* /*jvmti*/, jmethodID /*method*/, const void* /*address*/) {
  last_unload = now();
}

// The JVM may hold its own locks here, so this does not call it.
void JNICALL on_stub(jvmtiEnv* /*jvmti*/, const char* name, const void* address, jint size) {
  Output records;
  if (name && size > 0) dump.write_load(records, time_of_load(), name, code_at(address, size));
}

void write_methods(jvmtiEnv* jvmti, jclass owner, u64 time) {
  Output record;
  put_method_table(jvmti, layout, owner, time, record);
  if (record.size() > 0) dump.write(record);
}

void JNICALL on_class(jvmtiEnv* jvmti, JNIEnv* /*jni*/, jthread /*thread*/, jclass owner) {
  if (goes_on(jvmti)) write_methods(jvmti, owner, now());
}

void write_what_exists(jvmtiEnv* jvmti, JNIEnv* jni) {
  const u64 time = last_unload;
  jvmti->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
  catching_up = pthread_self();
  jvmti->GenerateEvents(JVMTI_EVENT_COMPILED_METHOD_LOAD);
  catching_up = pthread_t{};
  // The references to the classes would otherwise keep them all from being unloaded.
  if (jni->PushLocalFrame(1) != JNI_OK) {
    jni->ExceptionClear();
    return;
  }
  Answer<jclass> classes(jvmti);
  jvmti->GetLoadedClasses(&classes.count, &classes.items);
  for (jclass owner : classes.all()) write_methods(jvmti, owner, time);
  jni->PopLocalFrame(nullptr);
}

enum class Age : u8 { kJustStarted, kRunning };

// Returns whether a dump is being written.
bool begin(jvmtiEnv* jvmti, JNIEnv* jni, const char* folder, Age age) {
  if (has_begun.exchange(true)) return dump.is_on();
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_compiled_method_load_events = 1;
  capabilities.can_get_line_numbers = 1;
  capabilities.can_get_source_file_name = 1;
  jvmtiEventCallbacks callbacks{};
  callbacks.CompiledMethodLoad = on_compiled_method;
  callbacks.CompiledMethodUnload = on_unload;
  callbacks.DynamicCodeGenerated = on_stub;
  callbacks.ClassPrepare = on_class;
  if (jvmti->AddCapabilities(&capabilities) != JVMTI_ERROR_NONE ||
      jvmti->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE ||
      end_of_recording.has_come())
    return false;
  const bool has_dump = dump.create(folder && *folder ? folder : "/tmp");
  end_of_recording.turn_off_then(dump);
  if (!has_dump) return false;
  // Stock perf loses a load from before the dump was made, so that time stands for the JVM's start.
  last_unload = age == Age::kJustStarted ? dump.time_of_header() : now();
  layout.learn_layout(jvmti);
  set_events(jvmti, JVMTI_ENABLE);
  write_what_exists(jvmti, jni);
  return true;
}

void JNICALL on_start(jvmtiEnv* jvmti, JNIEnv* jni, jthread /*thread*/) {
  if (begin(jvmti, jni, folder_for_later, Age::kJustStarted)) return;
  const preload::Path message("jitinject's agent cannot write a jitdump in ",
                              folder_for_later ? folder_for_later : "/tmp", ": ", strerror(errno),
                              "\n");
  [[maybe_unused]] const ssize_t size =
      write(STDERR_FILENO, message.c_str(), message.text().size());
}

jint connect_to(JavaVM* vm, jvmtiEnv*& jvmti) {
  return vm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_0);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): JVMTI's own

// It never reports a failure, since the JVM would then refuse to start.
extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options, void* /*reserved*/) {
  jvmtiEnv* jvmti = nullptr;
  if (connect_to(vm, jvmti) != JNI_OK) return JNI_OK;
  folder_for_later = options ? strdup(options) : nullptr;
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = on_start;
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr);
  return JNI_OK;
}

extern "C" JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options, void* /*reserved*/) {
  jvmtiEnv* jvmti = nullptr;
  JNIEnv* jni = nullptr;
  if (options && std::string_view(options).starts_with(preload::kAllPlacesKnown)) {
    places_of_old_code = Compilation::kAll;
    options += preload::kAllPlacesKnown.size();
  }
  const bool is_writing = vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6) == JNI_OK &&
                          connect_to(vm, jvmti) == JNI_OK &&
                          begin(jvmti, jni, options, Age::kRunning);
  return is_writing ? JNI_OK : JNI_ERR;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)

extern "C" JNIEXPORT preload::StartAgent jitinject_start_agent;

bool jitinject_start_agent(void* environment, const char* folder) {
  auto* jni = static_cast<JNIEnv*>(environment);
  JavaVM* vm = nullptr;
  jvmtiEnv* jvmti = nullptr;
  const jint status = jni->GetJavaVM(&vm) == JNI_OK ? connect_to(vm, jvmti) : JNI_ERR;
  if (status != JNI_OK) return status != JNI_EDETACHED;
  begin(jvmti, jni, folder, Age::kJustStarted);
  return true;
}

}  // namespace jitinject::agent
