#include "pprof/writer.h"

#include <protozero/pbf_writer.hpp>

#include "base/string_pool.h"
#include "base/text.h"
#include "io/gzip_writer.h"
#include "pprof/description.h"
#include "pprof/fields.h"

namespace jitinject::pprof {
namespace {

using profile::CodeId;
using profile::FileId;
using profile::LocationId;
using profile::ModuleId;
using profile::StackId;
using protozero::pbf_writer;

// Calls fill(field) for a new field of the message that `bytes` holds.
template <class Fill>
void write_field(std::string& bytes, u32 number, const Fill& fill) {
  pbf_writer message(bytes);
  pbf_writer field(message, number);
  fill(field);
}

// This is several times as fast as add_packed_uint64(), which appends one byte at a time. The
// format lets a packed field come in pieces.
template <class Number>
void add_packed(pbf_writer& message, u32 field, std::span<const Number> numbers, Number addend) {
  constexpr size_t kPiece = 1024;
  std::array<char, kPiece * protozero::max_varint_length> bytes;  // NOLINT(*-member-init)
  for (size_t first = 0; first < numbers.size(); first += kPiece) {
    size_t size = 0;
    for (const Number number : numbers.subspan(first, std::min(kPiece, numbers.size() - first)))
      size += protozero::add_varint_to_buffer(&bytes[size], number + addend);
    message.add_bytes(field, bytes.data(), size);
  }
}

// Fields may come in any order and be repeated, so threads can make parts of the message at once,
// after all strings have their numbers. pprof's ids count from 1, and ours from 0.
class Writer {
 public:
  Writer(const profile::Profile& profile, const profile::CodeNames& names)
      : profile_(profile), names_(names) {
    string_id("");
    write_front();
    for (const profile::Owner& owner : profile.owners) labels_.append(labels_of(owner));
    for (const Tier& tier : profile.tiers) {
      std::string& bytes = tier_labels_[tier_labels_.append({})];
      if (names.merges_tiers() && !tier.name.empty()) add_text_label("tier", tier.name, bytes);
    }
    write_mappings();
    number_functions();
  }

  void write(const io::File& file) const {
    std::vector<std::function<void(std::string&)>> parts;
    const auto add_fields = [&](size_t count, auto write_one) {
      constexpr size_t kFieldsInPart = 4096;
      for (size_t first = 0; first < count; first += kFieldsInPart) {
        parts.emplace_back([=, this](std::string& bytes) {
          for (size_t i = first; i < std::min(count, first + kFieldsInPart); ++i)
            (this->*write_one)(i, bytes);
        });
      }
    };
    parts.emplace_back([&](std::string& bytes) { bytes = front_; });
    add_fields(profile_.stacks.size(), &Writer::write_sample);
    parts.emplace_back([&](std::string& bytes) { bytes = mappings_; });
    add_fields(profile_.locations.size(), &Writer::write_location);
    add_fields(functions_.size(), &Writer::write_function);
    add_fields(strings_.size(), &Writer::write_string);
    io::write_gzip(file, parts.size(),
                   [&](size_t part, std::string& bytes) { parts[part](bytes); });
  }

 private:
  // What pprof calls a function has one file. So it is a code or an inlined function, in a file.
  struct FunctionRow {
    const profile::Code* code;  // null if it was inlined
    u32 name;
    u32 system_name;
    u32 file;
    u32 first_file = 0;
    u32 runtime = 0;
    const Function* declared = nullptr;
    u32 declared_name = 0;
    u32 declared_file = 0;
    u32 declared_signature = 0;
  };

  // `text` must outlive this.
  u32 string_id(std::string_view text) { return strings_.add(text); }

  void write_type(u32 number, std::string_view type, std::string_view unit) {
    write_field(front_, number, [&](pbf_writer& field) {
      field.add_uint64(ValueTypeField::kType, string_id(type));
      field.add_uint64(ValueTypeField::kUnit, string_id(unit));
    });
  }

  // pprof shows the last sample type unless it is asked for another.
  void write_front() {
    const profile::Measure& measure = profile_.measure;
    pbf_writer message(front_);
    const std::string_view period_unit = measure.period_is_time ? "nanoseconds" : "count";
    write_type(ProfileField::kSampleType, "samples", "count");
    write_type(ProfileField::kSampleType, measure.event, period_unit);
    if (measure.has_own_weights()) {
      write_type(ProfileField::kSampleType, "weight", measure.unit);
      const std::string formula =
          std::string(kWeightComment) + measure.formula.value_or(measure.event);
      message.add_uint64(ProfileField::kComment, string_id(made_texts_.keep(formula)));
    }
    message.add_uint64(ProfileField::kOurVersion, kVersion);  // where version_at_start() sees it
    write_type(ProfileField::kPeriodType, measure.event, period_unit);
    message.add_uint64(ProfileField::kPeriod,
                       profile_.total.period / std::max<u64>(profile_.total.samples, 1));
    if (profile_.date) message.add_uint64(ProfileField::kTime, as_signed(*profile_.date));
    message.add_uint64(ProfileField::kDuration,
                       as_signed(profile_.times.size() - !profile_.times.empty()));
    message.add_string(ProfileField::kDescription, description_as_json(profile_));
  }

  // Only a damaged recording has a time that pprof's signed numbers cannot hold.
  static i64 as_signed(u64 time) { return static_cast<i64>(std::min<u64>(time, INT64_MAX)); }

  void add_text_label(std::string_view key, std::string_view text, std::string& sample) {
    write_field(sample, SampleField::kLabel, [&](pbf_writer& label) {
      label.add_uint64(LabelField::kKey, string_id(key));
      label.add_uint64(LabelField::kText, string_id(text));
    });
  }

  void add_number_label(std::string_view key, i64 number, std::string& sample) {
    write_field(sample, SampleField::kLabel, [&](pbf_writer& label) {
      label.add_uint64(LabelField::kKey, string_id(key));
      label.add_int64(LabelField::kNumber, number);
      // pprof drops a zero that has no unit. The key is the unit that it assumes for the others.
      if (number == 0) label.add_uint64(LabelField::kUnit, string_id(key));
    });
  }

  // The fields that each of the owner's samples ends with.
  std::string labels_of(const profile::Owner& owner) {
    std::string bytes;
    add_number_label("pid", static_cast<i32>(owner.pid), bytes);
    add_number_label("tid", static_cast<i32>(owner.tid), bytes);
    add_text_label("process", owner.process, bytes);
    add_text_label("thread", owner.thread, bytes);
    if (profile_.measure.has_waits()) {
      add_text_label("state", name_of(owner.state), bytes);
      add_number_label("thread_running_ns", as_signed(owner.running_time), bytes);
    }
    for (const auto& [field, value] : owner.labels) {
      const std::string_view key = std::ranges::count(kOwnLabels, field)
                                       ? made_texts_.keep(std::string(kFieldPrefix) + field)
                                       : std::string_view(field);
      // pprof's -tagfocus takes a number to mean a numeric label.
      if (const std::optional<i64> number = parse_number<i64>(value)) {
        add_number_label(key, *number, bytes);
      } else {
        add_text_label(key, value, bytes);
      }
    }
    if (owner.runtime)
      pbf_writer(bytes).add_uint64(SampleField::kRuntime, string_id(owner.runtime->name));
    if (owner.is_cut) pbf_writer(bytes).add_bool(SampleField::kIsCut, true);
    return bytes;
  }

  void write_sample(u32 number, std::string& bytes) const {
    const StackId stack{number};
    profile_.stacks.prefetch_after(stack);
    const profile::StackKey key = profile_.stacks.key(stack);
    const profile::Totals& totals = profile_.stacks.totals(stack);
    const std::array values{totals.samples, totals.period, totals.weight};
    write_field(bytes, ProfileField::kSample, [&](pbf_writer& sample) {
      add_packed(sample, SampleField::kLocations, key.words.subspan(1), u32{1});
      add_packed(sample, SampleField::kValues,
                 std::span(values).first(profile_.measure.has_own_weights() ? 3 : 2), u64{0});
      bytes += labels_[key.owner()];
      if (names_.merges_tiers() && !key.locations().empty())
        bytes += tier_labels_[profile_.code_at(key.locations().front()).tier];
    });
  }

  void write_mappings() {
    ById<ModuleId, u8> has_lines(profile_.modules.size());
    for (const profile::Location& location : profile_.locations) {
      if (location.line != 0 || !location.inlined.empty())
        has_lines[profile_.codes[location.code].module] = true;
    }
    // pprof takes the first mapping to be the program.
    std::vector<ModuleId> order;
    std::ranges::copy(profile_.modules.ids(), std::back_inserter(order));
    std::ranges::stable_partition(order, [&](ModuleId id) {
      const std::string& path = profile_.modules[id].path;
      return path.starts_with('/') && path.find(".so") == std::string::npos;
    });
    for (const ModuleId id : order) {
      const profile::Module& module = profile_.modules[id];
      write_field(mappings_, ProfileField::kMapping, [&](pbf_writer& mapping) {
        mapping.add_uint64(MappingField::kId, number_of(id) + 1);
        mapping.add_uint64(MappingField::kStart, module.start);
        mapping.add_uint64(MappingField::kLimit, module.end);
        mapping.add_uint64(MappingField::kOffset, module.file_offset);
        mapping.add_uint64(MappingField::kFile, string_id(module.path));
        mapping.add_uint64(MappingField::kBuildId, string_id(module.build_id));
        mapping.add_bool(MappingField::kHasFunctions, true);
        for (const u32 flag :
             {MappingField::kHasFiles, MappingField::kHasLines, MappingField::kHasInlines})
          mapping.add_bool(flag, has_lines[id]);
      });
    }
  }

  // Given a system name that equals the name, pprof would cut whatever looks like C++ parameters.
  FunctionRow row_of(CodeId id, u32 file) {
    const profile::Code& code = profile_.codes[id];
    FunctionRow row{&code,
                    string_id(names_[id]),
                    names_[id] == code.symbol ? 0 : string_id(code.symbol),
                    file,
                    file_strings_[code.first_file],
                    code.runtime ? string_id(code.runtime->name) : 0};
    if (code.declared) declare(profile_.functions[*code.declared], row);
    return row;
  }

  FunctionRow row_of(const Function& inlined, u32 file) {
    FunctionRow row{nullptr, string_id(inlined.name), string_id(inlined.signature), file};
    if (inlined.kind == CodeKind::kJit) declare(inlined, row);
    return row;
  }

  void declare(const Function& function, FunctionRow& row) {
    row.declared = &function;
    row.declared_name = string_id(function.name);
    row.declared_file = string_id(function.file);
    row.declared_signature = string_id(function.signature);
  }

  void number_functions() {
    for (const std::string& file : profile_.files) file_strings_.append(string_id(file));
    Interner<std::tuple<bool, u32, FileId>> numbers;  // whether it is inlined, its id, and its file
    const auto add = [&](bool is_inlined, u32 id, FileId file, const auto& make_row) {
      const u32 number = numbers.add({is_inlined, id, file});
      if (number == functions_.size()) functions_.push_back(make_row(file_strings_[file]));
      line_functions_.push_back(number);
    };
    first_lines_.reserve(profile_.locations.size());
    for (const profile::Location& location : profile_.locations) {
      first_lines_.append(line_functions_.size());
      for (const profile::Frame& frame : location.inlined) {
        add(true, number_of(frame.function), frame.file,
            [&](u32 file) { return row_of(profile_.functions[frame.function], file); });
      }
      add(false, number_of(location.code), location.file,
          [&](u32 file) { return row_of(location.code, file); });
    }
  }

  void write_location(u32 number, std::string& bytes) const {
    const profile::Location& location = profile_.locations[LocationId{number}];
    write_field(bytes, ProfileField::kLocation, [&](pbf_writer& field) {
      field.add_uint64(LocationField::kId, number + 1);
      field.add_uint64(LocationField::kMapping,
                       number_of(profile_.codes[location.code].module) + 1);
      field.add_uint64(LocationField::kAddress, location.address);
      u32 next = first_lines_[LocationId{number}];
      const auto write_line = [&](u32 line_number) {
        pbf_writer line(field, LocationField::kLine);
        line.add_uint64(LineField::kFunction, line_functions_[next++] + 1);
        line.add_uint64(LineField::kNumber, line_number);
      };
      for (const profile::Frame& frame : location.inlined) write_line(frame.line);
      write_line(location.line);
    });
  }

  void write_function(u32 number, std::string& bytes) const {
    const FunctionRow& row = functions_[number];
    write_field(bytes, ProfileField::kFunction, [&](pbf_writer& field) {
      const auto add = [&](u32 tag, u64 value) {
        if (value != 0) field.add_uint64(tag, value);
      };
      add(FunctionField::kId, number + 1);
      add(FunctionField::kName, row.name);
      add(FunctionField::kSystemName, row.system_name);
      add(FunctionField::kFile, row.file);
      if (row.declared) {
        add(FunctionField::kStartLine, row.declared->line);
        pbf_writer declaration(field, FunctionField::kDeclaration);
        declaration.add_uint64(DeclarationField::kName, row.declared_name);
        declaration.add_uint64(DeclarationField::kFile, row.declared_file);
        declaration.add_uint64(DeclarationField::kLine, row.declared->line);
        declaration.add_uint64(DeclarationField::kColumn, row.declared->column);
        declaration.add_bool(DeclarationField::kIsThirdParty, row.declared->is_third_party);
        declaration.add_uint64(DeclarationField::kSignature, row.declared_signature);
      }
      if (!row.code) return;
      add(FunctionField::kFirstFile, row.first_file);
      add(FunctionField::kStart, row.code->start);
      add(FunctionField::kKind, static_cast<u8>(row.code->kind));
      add(FunctionField::kRuntime, row.runtime);
      add(FunctionField::kLacksName, !row.code->has_name);
      add(FunctionField::kIsPltStub, row.code->is_plt_stub);
      add(FunctionField::kCodeHash, row.code->code_hash);
      add(FunctionField::kCodeSize, row.code->size);
    });
  }

  void write_string(u32 number, std::string& bytes) const {
    const std::string_view text = strings_[number];
    pbf_writer(bytes).add_string(ProfileField::kString, std::to_address(text.begin()), text.size());
  }

  const profile::Profile& profile_;
  const profile::CodeNames& names_;
  StringPool made_texts_;
  Interner<std::string_view> strings_;
  ById<FileId, u32> file_strings_;
  std::string front_;
  std::string mappings_;
  ById<profile::OwnerId, std::string> labels_;
  ById<profile::TierId, std::string> tier_labels_;
  std::vector<FunctionRow> functions_;
  // The functions of all locations' lines, end to end, and where each location's begin.
  std::vector<u32> line_functions_;
  ById<LocationId, u32> first_lines_;
};

}  // namespace

void write(const profile::Profile& profile, const profile::CodeNames& names, const io::File& file) {
  Writer(profile, names).write(file);
}

}  // namespace jitinject::pprof
