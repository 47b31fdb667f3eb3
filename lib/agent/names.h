// Asks the JVM about classes and methods. What it will not tell, as when it is exiting, is empty.
#pragma once

#include <jvmti.h>

#include "agent/growing.h"

namespace jitinject::agent {

// Memory that a JVMTI function allocates for its answer.
template <class T>
class Answer {
 public:
  explicit Answer(jvmtiEnv* jvmti) : jvmti_(jvmti) {}
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  ~Answer() {
    if (items) jvmti_->Deallocate(reinterpret_cast<unsigned char*>(items));
  }

  std::span<T> all() const { return {items, items ? static_cast<size_t>(count) : 0}; }
  std::string_view text() const { return items ? items : ""; }

  T* items = nullptr;
  jint count = 0;

 private:
  jvmtiEnv* jvmti_;
};

class ClassNames {
 public:
  ClassNames(jvmtiEnv* jvmti, jclass owner);

  // Such as La/B;f(I)V, which perf demangles. Returns false, and puts nothing, if it is not known.
  bool put_symbol(jmethodID method, Output& out) const;
  // Such as a/B.java. A class file has only the last part, so the package stands for the folders.
  void put_file(Output& out) const;

 private:
  jvmtiEnv* jvmti_;
  Answer<char> signature_;
  Answer<char> file_;
};

}  // namespace jitinject::agent
