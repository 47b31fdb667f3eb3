// A gzipped protocol buffer.
#include <numeric>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>

#include "base/text.h"
#include "exporters/formats.h"
#include "exporters/pprof_fields.h"
#include "io/gzip_writer.h"

namespace jitinject::exporters {
namespace {

using protozero::pbf_writer;

// Fields may come in any order and be repeated, so each goes out as soon as it is whole.
// Ids count from 1, and ours from 0.
class PprofWriter {
 public:
  PprofWriter(const profile::Profile& profile, const io::File& file)
      : profile_(profile), out_(file) {}

  void write() {
    string_id("");
    write_types();
    write_samples();
    write_mappings();
    for (u32 id = 0; id < profile_.locations.size(); ++id) write_location(id);
    for (u32 id = 0; id < profile_.functions.size(); ++id) write_function(id);
    for (const std::string_view text : strings_) {
      message_.add_string(ProfileField::kString, text.data(), text.size());
      pass_on();
    }
    out_.finish();
  }

 private:
  // `text` must outlive this.
  u64 string_id(std::string_view text) {
    const auto [entry, is_new] = string_ids_.try_emplace(text, strings_.size());
    if (is_new) strings_.push_back(text);
    return entry->second;
  }

  void pass_on() {
    out_.write(text_bytes(buffer_));
    buffer_.clear();
  }

  template <class Fill>
  void write_field(u32 number, const Fill& fill) {
    {
      pbf_writer field(message_, number);
      fill(field);
    }
    pass_on();
  }

  void write_type(u32 number, std::string_view type, std::string_view unit) {
    write_field(number, [&](pbf_writer& field) {
      field.add_uint64(ValueTypeField::kType, string_id(type));
      field.add_uint64(ValueTypeField::kUnit, string_id(unit));
    });
  }

  // pprof shows the last type unless asked for another.
  void write_types() {
    const std::string_view period_unit = profile_.period_is_time ? "nanoseconds" : "count";
    write_type(ProfileField::kSampleType, "samples", "count");
    write_type(ProfileField::kSampleType, profile_.event, period_unit);
    if (profile_.formula) {
      write_type(ProfileField::kSampleType, "weight", profile_.unit);
      comment_ = std::string(kWeightComment) + *profile_.formula;
      message_.add_uint64(ProfileField::kComment, string_id(comment_));
    }
    write_type(ProfileField::kPeriodType, profile_.event, period_unit);
    message_.add_uint64(ProfileField::kPeriod,
                        as_value(profile_.total.period / profile_.total.samples));
    message_.add_uint64(ProfileField::kDuration,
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

  std::vector<std::string> labels_of(const profile::Owner& owner) {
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
    return labels;
  }

  void write_samples() {
    bool has_tiers = false;
    for (u32 id = 0; id < profile_.owners.size(); ++id)
      has_tiers |= !profile_.owners[id].tier.empty();
    for (const std::string& name : profile_.label_names) {
      const bool is_taken = name == "pid" || name == "tid" || name == "process" ||
                            name == "thread" || (name == "tier" && has_tiers);
      field_keys_.push_back(is_taken ? "field." + name : name);
    }
    std::vector<std::vector<std::string>> labels(profile_.owners.size());
    for (u32 id = 0; id < labels.size(); ++id) labels[id] = labels_of(profile_.owners[id]);

    std::vector<u64> numbers;
    for (u32 stack = 0; stack < profile_.stacks.size(); ++stack) {
      write_field(ProfileField::kSample, [&](pbf_writer& sample) {
        numbers.clear();
        for (const u32 location : profile_.locations_of(stack)) numbers.push_back(location + 1);
        sample.add_packed_uint64(SampleField::kLocations, numbers.begin(), numbers.end());
        const profile::Totals& totals = profile_.stacks.totals[stack];
        numbers = {totals.samples, as_value(totals.period)};
        if (profile_.formula) numbers.push_back(totals.weight);
        sample.add_packed_uint64(SampleField::kValues, numbers.begin(), numbers.end());
        for (const std::string& label : labels[profile_.stacks.keys[stack].front()])
          sample.add_message(SampleField::kLabel, label);
      });
    }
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
      write_field(ProfileField::kMapping, [&](pbf_writer& mapping) {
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

  void write_location(u32 id) {
    const profile::Location& location = profile_.locations[id];
    write_field(ProfileField::kLocation, [&](pbf_writer& field) {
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
  void write_function(u32 id) {
    const profile::Function& function = profile_.functions[id];
    write_field(ProfileField::kFunction, [&](pbf_writer& field) {
      field.add_uint64(FunctionField::kId, id + 1);
      field.add_uint64(FunctionField::kName, string_id(function.name));
      field.add_uint64(FunctionField::kSystemName, string_id(function.mangled_name));
      field.add_uint64(FunctionField::kFile, string_id(function.file));
      if (!function.origin.empty())
        field.add_uint64(FunctionField::kOrigin, string_id(function.origin));
    });
  }

  const profile::Profile& profile_;
  io::GzipWriter out_;
  std::string comment_;
  std::string buffer_;
  pbf_writer message_{buffer_};
  std::vector<std::string> field_keys_;
  std::vector<std::string_view> strings_;
  std::unordered_map<std::string_view, u64> string_ids_;
};

}  // namespace

void write_pprof(const profile::Profile& profile, const io::File& file) {
  PprofWriter(profile, file).write();
}

}  // namespace jitinject::exporters
