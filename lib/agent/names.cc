#include "agent/names.h"

#include "preload/text.h"

namespace jitinject::agent {

ClassNames::ClassNames(jvmtiEnv* jvmti, jclass owner)
    : jvmti_(jvmti), signature_(jvmti), file_(jvmti) {
  if (!owner) return;
  jvmti->GetClassSignature(owner, &signature_.items, nullptr);
  jvmti->GetSourceFileName(owner, &file_.items);
}

bool ClassNames::put_symbol(jmethodID method, Output& out) const {
  Answer<char> name(jvmti_);
  Answer<char> descriptor(jvmti_);
  if (!signature_.items ||
      jvmti_->GetMethodName(method, &name.items, &descriptor.items, nullptr) != JVMTI_ERROR_NONE)
    return false;
  out.put_text(signature_.text(), name.text(), descriptor.text());
  return true;
}

void ClassNames::put_file(Output& out) const {
  const std::string_view name = preload::after(signature_.text(), 1);
  // JDK 8 ends the name of a generated class with a slash and a number.
  const std::string_view package = preload::folder_in(preload::before(name, name.find('$')));
  out.put_text(file_.items ? package : "", file_.text());
}

}  // namespace jitinject::agent
