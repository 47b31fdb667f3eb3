// A gzipped protocol buffer.
#include <numeric>
#include <protozero/pbf_writer.hpp>

#include "base/text.h"
#include "exporters/formats.h"
#include "exporters/pprof_fields.h"
#include "io/gzip_writer.h"

namespace jitinject::exporters {
namespace {

using protozero::pbf_writer;

// Calls fill(field) for a new field of the message that `bytes` holds.
template <class Fill>
void write_field(std::string& bytes, u32 number, const Fill& fill) {
  pbf_writer message(bytes);
  pbf_writer field(message, number);
  fill(field);
}

// Several times as fast as add_packed_uint64(), which appends one byte at a time. A field may come
// in pieces.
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

// Fields may come in any order and be repeated, so a message can be made in parts. All strings get
// their numbers first. Ids count from 1, and ours from 0.
class PprofWriter {
 public:
  explicit PprofWriter(const profile::Profile& profile) : profile_(profile) {
    string_id("");
    write_types();
    make_labels();
    write_mappings();
    function_strings_.reserve(profile.functions.size());
    for (u32 id = 0; id < profile.functions.size(); ++id) {
      const profile::Function& function = profile.functions[id];
      function_strings_.push_back({string_id(function.name), string_id(function.mangled_name),
                                   string_id(function.file), string_id(function.origin)});
    }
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
    parts.emplace_back([&](std::string& bytes) { bytes = types_; });
    add_fields(profile_.stacks.size(), &PprofWriter::write_sample);
    parts.emplace_back([&](std::string& bytes) { bytes = mappings_; });
    add_fields(profile_.locations.size(), &PprofWriter::write_location);
    add_fields(profile_.functions.size(), &PprofWriter::write_function);
    add_fields(strings_.size(), &PprofWriter::write_string);
    io::write_gzip(file, parts.size(),
                   [&](size_t part, std::string& bytes) { parts[part](bytes); });
  }

 private:
  struct FunctionStrings {
    u32 name;
    u32 mangled_name;
    u32 file;
    u32 origin;
  };

  // `text` must outlive this.
  u32 string_id(std::string_view text) { return strings_.add(text); }

  void write_type(u32 number, std::string_view type, std::string_view unit) {
    write_field(types_, number, [&](pbf_writer& field) {
      field.add_uint64(ValueTypeField::kType, string_id(type));
      field.add_uint64(ValueTypeField::kUnit, string_id(unit));
    });
  }

  // pprof shows the last type unless asked for another.
  void write_types() {
    pbf_writer message(types_);
    const std::string_view period_unit = profile_.period_is_time ? "nanoseconds" : "count";
    write_type(ProfileField::kSampleType, "samples", "count");
    write_type(ProfileField::kSampleType, profile_.event, period_unit);
    if (profile_.formula) {
      write_type(ProfileField::kSampleType, "weight", profile_.unit);
      comment_ = std::string(kWeightComment) + *profile_.formula;
      message.add_uint64(ProfileField::kComment, string_id(comment_));
    }
    write_type(ProfileField::kPeriodType, profile_.event, period_unit);
    message.add_uint64(ProfileField::kPeriod,
                       as_value(profile_.total.period / std::max<u64>(profile_.total.samples, 1)));
    message.add_uint64(ProfileField::kDuration,
                       as_value(profile_.times.size() - !profile_.times.empty()));
  }

  static u64 as_value(u64 number) { return std::min<u64>(number, INT64_MAX); }

  std::string text_label(std::string_view key, std::string_view text) {
    std::string bytes;
    pbf_writer label(bytes);
    label.add_uint64(LabelField::kKey, string_id(key));
    label.add_uint64(LabelField::kText, string_id(text));
    return bytes;
  }

  // -tagfocus takes a number to mean a numeric label.
  std::string number_label(std::string_view key, i64 number) {
    std::string bytes;
    pbf_writer label(bytes);
    label.add_uint64(LabelField::kKey, string_id(key));
    label.add_int64(LabelField::kNumber, number);
    // pprof drops a zero that has no unit. The key is the unit that it assumes for the others.
    if (number == 0) label.add_uint64(LabelField::kUnit, string_id(key));
    return bytes;
  }

  // The fields that each of its samples ends with.
  std::string labels_of(const profile::Owner& owner) {
    std::vector labels{number_label("pid", static_cast<i32>(owner.pid)),
                       number_label("tid", static_cast<i32>(owner.tid)),
                       text_label("process", owner.process), text_label("thread", owner.thread)};
    if (profile_.has_waits) {
      labels.push_back(text_label("state", profile::kStateNames[static_cast<size_t>(owner.state)]));
      labels.push_back(
          number_label("thread_running_ns", static_cast<i64>(as_value(owner.running_time))));
    }
    if (!owner.tier.empty()) labels.push_back(text_label("tier", owner.tier));
    for (size_t i = 0; i < owner.labels.size(); ++i) {
      const std::string_view key = field_keys_[i];
      const std::optional<i64> number = parse_number<i64>(owner.labels[i]);
      labels.push_back(number ? number_label(key, *number) : text_label(key, owner.labels[i]));
    }
    std::string bytes;
    pbf_writer sample(bytes);
    for (const std::string& label : labels) sample.add_message(SampleField::kLabel, label);
    return bytes;
  }

  void make_labels() {
    for (const std::string& name : profile_.label_names) {
      const bool is_taken =
          name == "pid" || name == "tid" || name == "process" || name == "thread" || name == "tier";
      field_keys_.push_back(is_taken ? "field." + name : name);
    }
    labels_.resize(profile_.owners.size());
    for (u32 id = 0; id < labels_.size(); ++id) labels_[id] = labels_of(profile_.owners[id]);
  }

  void write_sample(u32 stack, std::string& bytes) const {
    profile_.stacks.prefetch_after(stack);
    const Words locations = profile_.locations_of(stack);
    const profile::Totals& totals = profile_.stacks.totals[stack];
    const std::array values{totals.samples, as_value(totals.period), totals.weight};
    write_field(bytes, ProfileField::kSample, [&](pbf_writer& sample) {
      add_packed(sample, SampleField::kLocations, locations, u32{1});
      add_packed(sample, SampleField::kValues, std::span(values).first(profile_.formula ? 3 : 2),
                 u64{0});
      bytes += labels_[profile_.stacks.owner_of(stack)];
    });
  }

  void write_mappings() {
    std::vector<bool> has_lines(profile_.modules.size());
    for (u32 id = 0; id < profile_.locations.size(); ++id) {
      const profile::Location& location = profile_.locations[id];
      if (location.lines.front().number) has_lines[location.module] = true;
    }
    // pprof takes the first to be the program.
    std::vector<u32> order(profile_.modules.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_partition(order, [&](u32 id) {
      const std::string& path = profile_.modules[id].path;
      return path.starts_with('/') && path.find(".so") == std::string::npos;
    });
    for (const u32 id : order) {
      const profile::Module& module = profile_.modules[id];
      write_field(mappings_, ProfileField::kMapping, [&](pbf_writer& mapping) {
        mapping.add_uint64(MappingField::kId, id + 1);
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

  void write_location(u32 id, std::string& bytes) const {
    const profile::Location& location = profile_.locations[id];
    write_field(bytes, ProfileField::kLocation, [&](pbf_writer& field) {
      field.add_uint64(LocationField::kId, id + 1);
      field.add_uint64(LocationField::kMapping, location.module + 1);
      field.add_uint64(LocationField::kAddress, location.address);
      for (const auto [function, number] : location.lines) {
        pbf_writer line(field, LocationField::kLine);
        line.add_uint64(LineField::kFunction, function + 1);
        line.add_uint64(LineField::kNumber, number);
      }
    });
  }

  // Given a system name that equals the name, pprof would cut whatever looks like C++ parameters.
  void write_function(u32 id, std::string& bytes) const {
    const FunctionStrings& function = function_strings_[id];
    write_field(bytes, ProfileField::kFunction, [&](pbf_writer& field) {
      field.add_uint64(FunctionField::kId, id + 1);
      field.add_uint64(FunctionField::kName, function.name);
      field.add_uint64(FunctionField::kSystemName, function.mangled_name);
      field.add_uint64(FunctionField::kFile, function.file);
      if (function.origin) field.add_uint64(FunctionField::kOrigin, function.origin);
    });
  }

  void write_string(u32 id, std::string& bytes) const {
    pbf_writer(bytes).add_string(ProfileField::kString, strings_[id].data(), strings_[id].size());
  }

  const profile::Profile& profile_;
  std::string comment_;
  std::vector<std::string> field_keys_;
  profile::Interner<std::string_view> strings_;
  std::string types_;
  std::string mappings_;
  std::vector<std::string> labels_;  // by owner
  std::vector<FunctionStrings> function_strings_;
};

}  // namespace

void write_pprof(const profile::Profile& profile, const io::File& file) {
  PprofWriter(profile).write(file);
}

}  // namespace jitinject::exporters
