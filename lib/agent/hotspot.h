#pragma once

#include <jvmti.h>

#include "agent/growing.h"

namespace jitinject::agent {

// Finds the Method* by which HotSpot's interpreter knows a method. JVMTI has no word for it, so
// this is the only part of the agent that relies on a JVM's insides. In any other JVM it finds
// none.
class HotSpot {
 public:
  struct Method {
    jmethodID id;
    u64 address;
  };

  void learn_layout(jvmtiEnv* jvmti);
  void find_methods(jvmtiEnv* jvmti, jclass owner, Growing<Method>& found) const;

 private:
  // Up to JDK 25, a jmethodID points to the Method*. From 26 it is only a number, but the class has
  // a table of each.
  enum Way : u8 { kNone, kThroughId, kThroughClass };

  void find_in_class(jclass owner, std::span<jmethodID> ids, Growing<Method>& found) const;

  Way way_ = kNone;
  // These are offsets of fields.
  u64 klass_in_mirror_ = 0;
  u64 methods_in_klass_ = 0;
  u64 ids_in_klass_ = 0;
  u64 constant_in_method_ = 0;
  u64 number_in_constant_ = 0;
};

}  // namespace jitinject::agent
