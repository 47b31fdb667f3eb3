#include "agent/records.h"

#include "agent/names.h"
#include "jitdump/format.h"

namespace jitinject::agent {
namespace {

void begin_record(u64 time, const void* code, u64 entries, Output& out) {
  out.put(jitdump::kDebugInfo, u32{0}, time, reinterpret_cast<u64>(code), entries);
}

// The record is all that `out` has.
void end_record(size_t start_of_additions, Output& out) {
  out.put(static_cast<u32>(out.size() - start_of_additions));
  out.set<u32>(sizeof jitdump::kDebugInfo, out.size());
}

}  // namespace

Compilation::Compilation(jvmtiEnv* jvmti, jmethodID method, Bytes code, const void* compile_info,
                         Places known)
    : jvmti_(jvmti), code_(code) {
  calls_.add({{method_number(method)}});
  const auto* header = static_cast<const jvmtiCompiledMethodLoadRecordHeader*>(compile_info);
  while (header && header->kind != JVMTI_CMLR_INLINE_INFO) header = header->next;
  const auto* record = reinterpret_cast<const jvmtiCompiledMethodLoadInlineRecord*>(header);
  add_rows(record ? std::span(record->pcinfo, record->numpcs) : std::span<PCStackInfo>(), known);
}

bool Compilation::is_whole() const {
  return texts_.is_whole() && lines_.is_whole() && methods_.is_whole() && calls_.is_whole() &&
         rows_.is_whole();
}

std::string_view Compilation::symbol() const {
  return is_whole() ? text_to_nul(texts_.items()) : "";
}

u32 Compilation::method_number(jmethodID id) {
  const std::span<Method> known = methods_.items();
  const u32 number = std::ranges::find(known, id, &Method::id) - known.begin();
  if (number < known.size()) return number;

  jclass owner = nullptr;
  jvmti_->GetMethodDeclaringClass(id, &owner);
  const ClassNames names(jvmti_, owner);
  if (!names.put_symbol(id, texts_)) texts_.put_text("");
  const size_t file = texts_.size();
  names.put_file(texts_);
  Answer<jvmtiLineNumberEntry> lines(jvmti_);
  jvmti_->GetLineNumberTable(id, &lines.count, &lines.items);
  methods_.add({id, file, Range::sized(lines_.size(), lines.all().size())});
  lines_.add_all(lines.all());
  return number;
}

// A class file may list its lines in any order. The bytecode of a method's entry is negative.
u32 Compilation::line_at(u32 call, jint bytecode) const {
  const Range lines = methods_[calls_[call].written.method].lines;
  jvmtiLineNumberEntry best{-1, 0};
  for (const jvmtiLineNumberEntry& entry : lines_.items().subspan(lines.begin, lines.size())) {
    if (entry.start_location <= std::max(bytecode, 0) && entry.start_location > best.start_location)
      best = entry;
  }
  return best.line_number;
}

u32 Compilation::call_number(u32 caller, jint bytecode, jmethodID callee) {
  for (u32 call = calls_[caller].first_callee; call != 0; call = calls_[call].next_of_caller) {
    if (calls_[call].bytecode == bytecode && methods_[calls_[call].written.method].id == callee)
      return call;
  }
  const u32 line = line_at(caller, bytecode);
  if (!calls_.add(
          {{method_number(callee), caller, line}, bytecode, 0, calls_[caller].first_callee}))
    return 0;
  return calls_[caller].first_callee = calls_.size() - 1;
}

void Compilation::add_row(Row row) {
  const Row* last = rows_.size() > 0 ? &rows_[rows_.size() - 1] : nullptr;
  if (!last || last->line != row.line || last->call != row.call) rows_.add(row);
}

// Moves a row outwards, into the innermost call that `other_call` is in too.
Compilation::Row Compilation::in_common_caller(Row row, u32 other_call) const {
  while (row.call != other_call) {
    if (other_call > row.call) {
      other_call = calls_[other_call].written.caller;
    } else {
      row = {row.address, calls_[row.call].written.line, calls_[row.call].written.caller};
    }
  }
  return row;
}

// A place describes the code that ends at its address, and has its frames innermost first.
void Compilation::add_rows(std::span<const PCStackInfo> places, Places known) {
  const Range code = Range::sized(reinterpret_cast<u64>(code_.data()), code_.size());
  u64 start = code.begin;
  u32 call_before = 0;
  for (const PCStackInfo& place : places) {
    const u64 end = std::min(reinterpret_cast<u64>(place.pc), code.end);
    if (end <= start || place.numstackframes <= 0) continue;
    u32 call = 0;
    for (jint frame = place.numstackframes - 1; frame > 0 && is_whole(); --frame)
      call = call_number(call, place.bcis[frame], place.methods[frame - 1]);
    if (!is_whole()) return;
    Row row{std::exchange(start, end), line_at(call, place.bcis[0]), call};
    // The code between two safepoints need not be of the method that has the second.
    if (known == kOnlySafepoints && row.address < end - 1) {
      add_row(in_common_caller(row, call_before));
      row.address = end - 1;
    }
    add_row(row);
    call_before = call;
  }
  if (start < code.end) add_row({start, 0, 0});  // Stubs and handlers follow, which have no line.
}

void Compilation::put_record(u64 time, Output& out) const {
  begin_record(time, code_.data(), rows_.size(), out);
  for (const auto& [address, line, call] : rows_.items()) {
    out.put(address, line, call);
    out.put_text(text_to_nul(texts_.items().subspan(methods_[calls_[call].written.method].file)));
  }
  const size_t additions = out.size();
  out.put(static_cast<u32>(calls_.size() - 1));
  for (const Call& call : calls_.items().subspan(1)) out.put(call.written);
  out.add_all(texts_.items());
  end_record(additions, out);
}

void put_method_table(jvmtiEnv* jvmti, const HotSpot& hotspot, jclass owner, u64 time,
                      Output& out) {
  Growing<HotSpot::Method> methods;
  hotspot.find_methods(jvmti, owner, methods);
  if (methods.size() == 0) return;
  const ClassNames names(jvmti, owner);
  begin_record(time, nullptr, 0, out);
  const size_t additions = out.size();
  names.put_file(out);
  for (const HotSpot::Method& method : methods.items()) {
    if (names.put_symbol(method.id, out)) out.put(method.address);
  }
  end_record(additions, out);
}

}  // namespace jitinject::agent
