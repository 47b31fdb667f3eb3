#include "exporters/pprof_reader.h"

#include <fmt/format.h>

#include <map>
#include <protozero/pbf_reader.hpp>

#include "base/error.h"
#include "base/limits.h"
#include "base/shared_map.h"
#include "base/text.h"
#include "exporters/pprof_fields.h"
#include "io/contents.h"
#include "profile/stack_tally.h"

namespace jitinject::exporters {
namespace {

using profile::CodeKind;
using protozero::pbf_wire_type;

constexpr std::string_view kDamaged = "this pprof profile is damaged or cut short";
constexpr std::string_view kForeign = "a pprof profile, but not one that `jitinject export` wrote";

// A message, taken apart by field number. protozero only asserts that a field has the type asked
// for, so each is read as what it is.
class Message {
 public:
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  template <class Visit>
  void for_each_part(u32 field, const Visit& visit) const {
    protozero::pbf_reader reader(bytes_.data(), bytes_.size());
    while (reader.next(field, pbf_wire_type::length_delimited)) {
      const protozero::data_view part = reader.get_view();
      visit(std::string_view(part.data(), part.size()));
    }
  }

  // Repeated numbers may be packed or not.
  template <class Visit>
  void for_each_number(u32 field, const Visit& visit) const {
    protozero::pbf_reader reader(bytes_.data(), bytes_.size());
    while (reader.next(field)) {
      if (reader.wire_type() == pbf_wire_type::varint) {
        visit(reader.get_uint64());
      } else if (reader.wire_type() == pbf_wire_type::length_delimited) {
        for (const u64 number : reader.get_packed_uint64()) visit(number);
      } else {
        reader.skip();
      }
    }
  }

  u64 number(u32 field) const {
    u64 last = 0;
    for_each_number(field, [&](u64 number) { last = number; });
    return last;
  }

 private:
  std::string_view bytes_;
};

CodeKind kind_of(const profile::Module& module, u64 address) {
  if (module.path == "[jit]") return CodeKind::kJit;
  if (module.path == "[unknown]") return CodeKind::kOther;
  const bool is_kernel =
      address > INT64_MAX || module.path.starts_with("[kernel") || module.path.ends_with(".ko");
  return is_kernel ? CodeKind::kKernel : CodeKind::kNative;
}

bool stands_in_for_a_name(std::string_view name) {
  const size_t plus = name.rfind("+0x");
  return name == "[unknown]" ||
         (plus != std::string_view::npos && parse_hex(name.substr(plus + 1)));
}

class PprofReader {
 public:
  PprofReader(std::string name, std::string_view bytes)
      : name_(std::move(name)),
        whole_(bytes),
        text_allowance_(limits::kExpansionAllowance + (kTextRatio * bytes.size())) {}

  profile::Profile read() && {
    whole_.for_each_part(ProfileField::kString, [&](auto text) { strings_.push_back(text); });
    read_types();
    each(ProfileField::kMapping, [&](const Message& mapping) { read_mapping(mapping); });
    each(ProfileField::kFunction, [&](const Message& function) {
      functions_.emplace(function.number(FunctionField::kId), function);
    });
    each(ProfileField::kLocation, [&](const Message& location) { read_location(location); });
    read_samples();
    if (profile_.total.samples == 0) throw Error(name_, "the profile has no samples");
    return std::move(profile_);
  }

 private:
  // A sample's, with texts as their indexes.
  struct Labels {
    u32 pid = 0;
    u32 tid = 0;
    u64 process = 0;
    u64 thread = 0;
    u64 state = 0;
    u64 running_time = 0;

    size_t hash() const { return profile::hash_of(pid, tid, process, thread, state, running_time); }
    bool operator==(const Labels&) const = default;
  };

  static constexpr size_t kMostTypes = 3;
  // A small file could refer to one long string a million times.
  static constexpr u64 kTextRatio = 64;

  void require(bool condition, std::string_view cause = kDamaged) const {
    if (!condition) throw Error(name_, cause);
  }

  template <class Visit>
  void each(u32 field, const Visit& visit) const {
    whole_.for_each_part(field, [&](std::string_view part) { visit(Message(part)); });
  }

  template <class Map>
  const auto& find(const Map& by_id, u64 id) const {
    const auto found = by_id.find(id);
    require(found != by_id.end());
    return found->second;
  }

  std::string_view string_at(u64 index) const {
    require(index < strings_.size());
    return strings_[index];
  }

  std::string copy_of(u64 index) {
    const std::string_view text = string_at(index);
    require(text.size() <= text_allowance_, "its names repeat more than those of any export");
    text_allowance_ -= text.size();
    return printable(text);
  }

  void read_types() {
    std::vector<std::pair<std::string, std::string>> types;
    each(ProfileField::kSampleType, [&](const Message& type) {
      require(types.size() < kMostTypes, kForeign);
      types.emplace_back(copy_of(type.number(ValueTypeField::kType)),
                         copy_of(type.number(ValueTypeField::kUnit)));
    });
    require(types.size() >= 2 && types.front().first == "samples", kForeign);
    value_count_ = types.size();
    profile_.event = types[1].first;
    profile_.period_is_time = types[1].second == "nanoseconds";
    if (types.size() == 2) return;

    profile_.unit = types[2].second;
    profile_.formula = "";
    whole_.for_each_number(ProfileField::kComment, [&](u64 index) {
      if (string_at(index).starts_with(kWeightComment))
        profile_.formula = copy_of(index).substr(kWeightComment.size());
    });
    profile_.has_waits =
        profile_.event == profile::kOffCpuMeasure || profile_.event == profile::kWallMeasure;
  }

  void read_mapping(const Message& mapping) {
    modules_[mapping.number(MappingField::kId)] = profile_.modules.add(
        {copy_of(mapping.number(MappingField::kFile)),
         copy_of(mapping.number(MappingField::kBuildId)), mapping.number(MappingField::kStart),
         mapping.number(MappingField::kLimit), mapping.number(MappingField::kOffset)});
  }

  u32 enter_function(u64 id, CodeKind kind) {
    const auto [entry, is_new] = entered_functions_.try_emplace({id, kind});
    if (!is_new) return entry->second;
    const Message& function = find(functions_, id);
    const auto text = [&](u32 field) { return copy_of(function.number(field)); };
    const std::string name = text(FunctionField::kName);
    return entry->second = profile_.functions.add(
               {name, text(FunctionField::kSystemName), text(FunctionField::kFile), kind,
                text(FunctionField::kOrigin), !stands_in_for_a_name(name)});
  }

  void read_location(const Message& message) {
    const u64 mapping = message.number(LocationField::kMapping);
    require(mapping != 0, kForeign);
    profile::Location location{
        find(modules_, mapping), message.number(LocationField::kAddress), {}};
    const CodeKind kind = kind_of(profile_.modules[location.module], location.address);
    message.for_each_part(LocationField::kLine, [&](std::string_view bytes) {
      const Message line(bytes);
      require(location.lines.size() < limits::kInlinedFrames);
      location.lines.push_back({enter_function(line.number(LineField::kFunction), kind),
                                static_cast<u32>(line.number(LineField::kNumber))});
    });
    require(!location.lines.empty(), kForeign);
    locations_[message.number(LocationField::kId)] = profile_.locations.add(std::move(location));
  }

  Labels labels_of(const Message& sample) const {
    Labels labels;
    sample.for_each_part(SampleField::kLabel, [&](std::string_view bytes) {
      const Message label(bytes);
      const std::string_view key = string_at(label.number(LabelField::kKey));
      if (key == "pid") labels.pid = label.number(LabelField::kNumber);
      if (key == "tid") labels.tid = label.number(LabelField::kNumber);
      if (key == "process") labels.process = label.number(LabelField::kText);
      if (key == "thread") labels.thread = label.number(LabelField::kText);
      if (!profile_.has_waits) return;
      if (key == "state") labels.state = label.number(LabelField::kText);
      if (key == "thread_running_ns") labels.running_time = label.number(LabelField::kNumber);
    });
    return labels;
  }

  u32 enter_owner(const Labels& labels) {
    profile::Owner owner{labels.pid, labels.tid, copy_of(labels.process), copy_of(labels.thread)};
    const auto* state = std::ranges::find(profile::kStateNames, string_at(labels.state));
    if (state != profile::kStateNames.end())
      owner.state = static_cast<profile::State>(state - profile::kStateNames.begin());
    owner.running_time = labels.running_time;
    return profile_.owners.add(std::move(owner));
  }

  profile::Totals totals_of(const Message& sample) const {
    std::array<u64, kMostTypes> values{};
    size_t count = 0;
    sample.for_each_number(SampleField::kValues, [&](u64 value) {
      require(value <= INT64_MAX && count < value_count_);
      values[count++] = value;
    });
    require(count == value_count_);
    return {values[0], values[1], values[profile_.formula ? 2 : 0]};
  }

  // Until all are read, a stack's owner is the number of its labels.
  void add_samples(std::span<const Message> samples, profile::StackTally& stacks) {
    std::vector<profile::Totals> totals(samples.size());
    stacks.append(samples.size(), [&](size_t index, std::vector<u32>& key) {
      const profile::Totals its = totals_of(samples[index]);
      if (its.samples == 0) return its;
      key.push_back(labels_.add(labels_of(samples[index])));
      samples[index].for_each_number(SampleField::kLocations, [&](u64 id) {
        require(key.size() < limits::kExportedFrames);
        key.push_back(find(locations_, id));
      });
      return totals[index] = its;
    });
    for (const profile::Totals& more : totals) {
      profile_.total += more;
      require(profile_.total.samples <= INT64_MAX && profile_.total.weight <= INT64_MAX);
    }
  }

  // One thread finds them, since a sample starts where the one before ends.
  void read_samples() {
    constexpr size_t kAtOnce = 65'536;
    profile::StackTally stacks;
    std::vector<Message> samples;
    each(ProfileField::kSample, [&](const Message& sample) {
      if (samples.size() == kAtOnce) add_samples(std::exchange(samples, {}), stacks);
      samples.push_back(sample);
    });
    add_samples(samples, stacks);
    profile_.stacks = std::move(stacks).in_order().stacks;
    const std::vector<Labels> labels = labels_.all();
    profile_.stacks.replace_owners([&](u32 stack) { return profile_.stacks.owner_of(stack); },
                                   [&](u64 number) { return enter_owner(labels[number]); });
  }

  std::string name_;
  Message whole_;
  u64 text_allowance_;
  size_t value_count_ = 0;
  std::vector<std::string_view> strings_;
  // By the ids that the file has
  std::map<u64, u32> modules_;
  std::map<u64, Message> functions_;
  std::map<std::pair<u64, CodeKind>, u32> entered_functions_;
  std::unordered_map<u64, u32> locations_;

  SharedNumbering<Labels> labels_{1024};
  profile::Profile profile_;
};

}  // namespace

// Every writer starts with the first field, which is a message.
bool starts_pprof(Bytes start) {
  return !start.empty() &&
         start.front() ==
             protozero::tag_and_type(ProfileField::kSampleType, pbf_wire_type::length_delimited);
}

profile::Profile read_pprof(const io::File& file) {
  const std::string bytes = io::read_plain(file, limits::kExportSize);
  try {
    return PprofReader(file.name(), bytes).read();
  } catch (const protozero::exception&) {
    throw Error(file.name(), kDamaged);
  }
}

}  // namespace jitinject::exporters
