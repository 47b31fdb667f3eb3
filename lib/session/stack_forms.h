// What a sample holds in place of its user stack, once that has been walked.
#pragma once

#include "perfdata/decoder.h"
#include "perfdata/input.h"
#include "unwind/walk.h"

namespace jitinject::session {

enum class StackForm : u8 {
  // What perf would have recorded if all code had frame pointers.
  kCallChain,
  // For our own use. The field of the stack has the walk's ending and frames, so that the sample is
  // still marked and counted as if it were walked only when it is selected.
  kWalk,
};

void append_in_form(StackForm form, Buffer& out, const perfdata::Record& record,
                    const perfdata::Sample& sample, const unwind::StackWalk& walk);

// Makes `input` say that its samples have this form.
void declare_form(StackForm form, perfdata::Input& input);

// Of a sample in the form kWalk.
unwind::StackWalk stored_walk(const perfdata::Sample& sample);

}  // namespace jitinject::session
