#include "agent/hotspot.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>

#include "agent/names.h"

namespace jitinject::agent {
namespace {

// Replaces each address with the field that is `offset` bytes after it, or with 0 if that cannot be
// read. The kernel does the reading, because the collector may move an object, and a redefinition
// may free a method, while we look at it.
template <class Field>
void follow(std::span<u64> addresses, u64 offset) {
  constexpr size_t kMostAtOnce = 64;
  std::array<iovec, kMostAtOnce> from{};
  std::array<iovec, kMostAtOnce> to{};
  while (!addresses.empty()) {
    const size_t count = std::min(addresses.size(), kMostAtOnce);
    for (size_t i = 0; i < count; ++i) {
      from[i] = {std::bit_cast<void*>(std::exchange(addresses[i], 0) + offset), sizeof(Field)};
      to[i] = {&addresses[i], sizeof(Field)};
    }
    syscall(SYS_process_vm_readv, getpid(), to.data(), count, from.data(), count, 0UL);
    addresses = addresses.subspan(count);
  }
}

template <class Field>
u64 peek(u64 address) {
  follow<Field>({&address, 1}, 0);
  return address;
}

// The table in which HotSpot describes its own structures to debuggers.
class VmStructs {
 public:
  explicit VmStructs(void* library) : library_(library) {}

  bool is_present() const { return variable<const u8*>("gHotSpotVMStructs") != nullptr; }
  // These two are 0 if there is no such field.
  u64 offset_of(std::string_view type, std::string_view field) const {
    return find(type, field, "gHotSpotVMStructEntryOffsetOffset");
  }
  u64 address_of(std::string_view type, std::string_view field) const {
    return find(type, field, "gHotSpotVMStructEntryAddressOffset");
  }

 private:
  template <class T>
  T variable(const char* name) const {
    const auto* address = static_cast<const u8*>(dlsym(library_, name));
    return address ? load<T>(address) : T{};
  }

  u64 find(std::string_view type, std::string_view field, const char* column) const {
    const u64 stride = variable<u64>("gHotSpotVMStructEntryArrayStride");
    const u64 type_at = variable<u64>("gHotSpotVMStructEntryTypeNameOffset");
    const u64 field_at = variable<u64>("gHotSpotVMStructEntryFieldNameOffset");
    for (const u8* row = variable<const u8*>("gHotSpotVMStructs"); row && stride > 0;
         row += stride) {
      const char* its_type = load<const char*>(row + type_at);
      const char* its_field = load<const char*>(row + field_at);
      if (!its_type || !its_field) break;
      if (its_type == type && its_field == field) return load<u64>(row + variable<u64>(column));
    }
    return 0;
  }

  void* library_;
};

}  // namespace

void HotSpot::learn_layout(jvmtiEnv* jvmti) {
  constexpr jint kLastWithPointers = 25;
  Dl_info jvm{};
  if (!dladdr(reinterpret_cast<void*>(jvmti->functions->GetVersionNumber), &jvm)) return;
  void* library = dlopen(jvm.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  const VmStructs structs(library);
  jint version = 0;
  if (!library || !structs.is_present() || jvmti->GetVersionNumber(&version) != JVMTI_ERROR_NONE)
    return;
  if ((version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR <= kLastWithPointers) {
    way_ = kThroughId;
    return;
  }
  klass_in_mirror_ = peek<u32>(structs.address_of("java_lang_Class", "_klass_offset"));
  methods_in_klass_ = structs.offset_of("InstanceKlass", "_methods");
  ids_in_klass_ = structs.offset_of("InstanceKlass", "_methods_jmethod_ids");
  constant_in_method_ = structs.offset_of("Method", "_constMethod");
  number_in_constant_ = structs.offset_of("ConstMethod", "_method_idnum");
  if (std::min({klass_in_mirror_, methods_in_klass_, ids_in_klass_, constant_in_method_,
                number_in_constant_}) > 0)
    way_ = kThroughClass;
}

// A method counts only if the way leads to one of `ids`, which a wrong turn would not.
void HotSpot::find_in_class(jclass owner, std::span<jmethodID> ids, Growing<Method>& found) const {
  std::ranges::sort(ids);
  const u64 klass = peek<u64>(peek<u64>(reinterpret_cast<u64>(owner)) + klass_in_mirror_);
  // Each of the two tables starts with a word for its length.
  const u64 method_table = peek<u64>(klass + methods_in_klass_);
  const u64 id_table = peek<u64>(klass + ids_in_klass_);
  const u64 count = std::min<u64>(peek<u32>(method_table), UINT16_MAX);
  Growing<u64> methods;
  for (u64 index = 0; index < count; ++index) methods.add(method_table + (index * sizeof(u64)));
  follow<u64>(methods.items(), sizeof(u64));

  Growing<u64> way;  // It leads from each method to its constants, to its number, and to its id.
  way.add_all(methods.items());
  follow<u64>(way.items(), constant_in_method_);
  follow<u16>(way.items(), number_in_constant_);
  for (u64& number : way.items()) number = id_table + (number * sizeof(u64));
  follow<u64>(way.items(), sizeof(u64));
  for (size_t i = 0; i < way.size(); ++i) {
    auto* id = std::bit_cast<jmethodID>(way[i]);
    if (std::ranges::binary_search(ids, id)) found.add({id, methods[i]});
  }
}

void HotSpot::find_methods(jvmtiEnv* jvmti, jclass owner, Growing<Method>& found) const {
  Answer<jmethodID> ids(jvmti);
  if (way_ == kNone || jvmti->GetClassMethods(owner, &ids.count, &ids.items) != JVMTI_ERROR_NONE ||
      ids.all().empty())
    return;
  if (way_ == kThroughClass) {
    find_in_class(owner, ids.all(), found);
    if (found.size() == 0) find_in_class(owner, ids.all(), found);  // It may just have been moved.
    return;
  }
  for (jmethodID id : ids.all()) {
    if (id) found.add({id, load<u64>(reinterpret_cast<const u8*>(id))});
  }
}

}  // namespace jitinject::agent
