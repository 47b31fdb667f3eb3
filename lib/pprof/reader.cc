#include "pprof/reader.h"

#include <unordered_map>

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/shared_numbering.h"
#include "base/text.h"
#include "io/contents.h"
#include "pprof/description.h"
#include "pprof/fields.h"
#include "pprof/first_version.h"
#include "pprof/message.h"
#include "runtimes/runtimes.h"

namespace jitinject::pprof {
namespace {

using profile::CodeId;
using profile::FileId;
using profile::FunctionId;
using profile::ModuleId;
using profile::Timing;

constexpr std::string_view kDamaged = "this pprof profile is damaged or cut short";
constexpr std::string_view kForeign =
    "a pprof profile of another tool. jitinject reads only those that `jitinject export` wrote";

// What follows a sample's values. Texts are still their indexes.
struct SampleLabels {
  struct Label {
    u64 key = 0;
    u64 text = 0;
    u64 number = 0;
    bool has_unit = false;

    bool operator==(const Label&) const = default;
  };

  std::vector<Label> labels;
  bool is_cut = false;
  u64 runtime = 0;

  size_t hash() const {
    size_t hash = is_cut;
    for (const Label& label : labels) hash = hash_of(hash, label.text, label.number);
    return hash;
  }
  bool operator==(const SampleLabels&) const = default;
};

class Reader {
 public:
  Reader(std::string name, std::string_view bytes)
      : name_(std::move(name)),
        whole_(bytes),
        text_allowance_(limits::kExpansionAllowance + (kTextRatio * bytes.size())) {}

  Stored read() && {
    whole_.for_each_part(ProfileField::kString, [&](auto text) { strings_.push_back(text); });
    read_measure();
    read_origin();
    each(ProfileField::kMapping, [&](const Message& mapping) { read_mapping(mapping); });
    each(ProfileField::kFunction, [&](const Message& function) {
      functions_.emplace(function.number(FunctionField::kId), function);
    });
    each(ProfileField::kLocation, [&](const Message& location) { read_location(location); });
    const u64 samples = read_samples();
    if (samples == 0) throw Error(name_, "the profile has no samples");
    for (const SampleLabels& labels : labels_.take_all()) draft_.owners.append(owner_of(labels));
    require(is_ours_, kForeign);
    return {std::move(description_), std::move(draft_), samples};
  }

 private:
  static constexpr size_t kMostTypes = 3;
  // A small file could refer to one long string a million times.
  static constexpr u64 kTextRatio = 64;
  static constexpr u32 kCutMark = UINT32_MAX;  // in place of a location's number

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

  void read_measure() {
    std::vector<std::pair<std::string, std::string>> types;
    each(ProfileField::kSampleType, [&](const Message& type) {
      require(types.size() < kMostTypes, kForeign);
      types.emplace_back(copy_of(type.number(ValueTypeField::kType)),
                         copy_of(type.number(ValueTypeField::kUnit)));
    });
    require(types.size() >= 2 && types.front().first == "samples", kForeign);
    value_count_ = types.size();
    profile::Measure& measure = description_.measure;
    measure = {types[1].first, types[1].second == "nanoseconds"};
    if (types.size() == 2) return;

    for (const Timing timing : {Timing::kOffCpu, Timing::kWall}) {
      if (measure.event == name_of(timing)) measure = profile::Measure::of_waits(timing);
    }
    if (measure.has_waits()) return;
    measure.unit = types[2].second;
    measure.formula = "";
    whole_.for_each_number(ProfileField::kComment, [&](u64 index) {
      if (string_at(index).starts_with(kWeightComment))
        measure.formula = copy_of(index).substr(kWeightComment.size());
    });
  }

  void read_origin() {
    if (const u64 date = whole_.number(ProfileField::kTime)) description_.date = date;
    description_.times = Range::sized(0, saturating_add(whole_.number(ProfileField::kDuration), 1));
    const u64 version = whole_.number(ProfileField::kOurVersion);
    require(version <= kVersion, "this export is from a later release of jitinject");
    has_facts_ = version > 1;
    description_.is_as_compiled = version < kFirstWithDeclarations;
    if (!has_facts_) {
      description_.reports = {{.input = name_, .is_known = false}};
      return;
    }
    std::string_view text;
    whole_.for_each_part(ProfileField::kDescription, [&](std::string_view part) { text = part; });
    require(read_description(text, name_, description_));
  }

  void read_mapping(const Message& mapping) {
    modules_[mapping.number(MappingField::kId)] = draft_.modules.append(
        {copy_of(mapping.number(MappingField::kFile)),
         copy_of(mapping.number(MappingField::kBuildId)), mapping.number(MappingField::kStart),
         mapping.number(MappingField::kLimit), mapping.number(MappingField::kOffset)});
  }

  FileId file_at(u64 index) {
    const auto [entry, is_new] = files_.try_emplace(index);
    if (is_new) entry->second = draft_.files.append(copy_of(index));
    return entry->second;
  }

  // The name that pprof shows may be demangled or merged, and today's rules start from the symbol.
  std::string symbol_of(const Message& function) {
    const u64 system_name = function.number(FunctionField::kSystemName);
    return copy_of(string_at(system_name).empty() ? function.number(FunctionField::kName)
                                                  : system_name);
  }

  std::optional<Function> declared_in(const Message& function) {
    std::optional<Function> declared;
    function.for_each_part(FunctionField::kDeclaration, [&](std::string_view bytes) {
      const Message fields(bytes);
      declared =
          profile::function_declared_as({copy_of(fields.number(DeclarationField::kName)),
                                         copy_of(fields.number(DeclarationField::kFile)),
                                         static_cast<u32>(fields.number(DeclarationField::kLine)),
                                         static_cast<u32>(fields.number(DeclarationField::kColumn)),
                                         fields.number(DeclarationField::kIsThirdParty) != 0,
                                         copy_of(fields.number(DeclarationField::kSignature))});
    });
    return declared;
  }

  FunctionId inlined_function(u64 id, const Message& function) {
    const auto [entry, is_new] = inlined_.try_emplace(id);
    if (!is_new) return entry->second;
    std::optional<Function> declared = declared_in(function);
    return entry->second = draft_.functions.append(declared ? std::move(*declared)
                                                            : Function{symbol_of(function)});
  }

  profile::Code code_of(const Message& function, ModuleId module, u64 address) {
    profile::Code code{symbol_of(function), module};
    const u64 first_file = function.number(FunctionField::kFirstFile);
    if (!has_facts_) {
      const std::string_view name = string_at(function.number(FunctionField::kName));
      if (infer_facts(code, draft_.modules[module], address, name, string_at(first_file)))
        code.first_file = file_at(first_file);
      return code;
    }
    const u64 kind = function.number(FunctionField::kKind);
    if (kind > static_cast<u8>(CodeKind::kUnseen)) throw Error(name_, kDamaged);
    code.kind = static_cast<CodeKind>(kind);
    code.has_name = function.number(FunctionField::kLacksName) == 0;
    code.is_plt_stub = function.number(FunctionField::kIsPltStub) != 0;
    code.first_file = file_at(first_file);
    code.code_hash = function.number(FunctionField::kCodeHash);
    code.size = function.number(FunctionField::kCodeSize);
    code.start = function.number(FunctionField::kStart);
    code.runtime = runtimes::find(string_at(function.number(FunctionField::kRuntime)));
    if (std::optional<Function> declared = declared_in(function))
      code.declared = draft_.functions.append(std::move(*declared));
    return code;
  }

  void read_location(const Message& message) {
    const u64 mapping = message.number(LocationField::kMapping);
    require(mapping != 0, kForeign);
    const ModuleId module = find(modules_, mapping);
    std::vector<Message> lines;
    message.for_each_part(LocationField::kLine, [&](std::string_view bytes) {
      require(lines.size() < limits::kInlinedFrames);
      lines.emplace_back(bytes);
    });
    require(!lines.empty(), kForeign);

    profile::Location location{.address = message.number(LocationField::kAddress)};
    for (const Message& line : lines) {
      const u64 id = line.number(LineField::kFunction);
      const Message& function = find(functions_, id);
      location.file = file_at(function.number(FunctionField::kFile));
      location.line = line.number(LineField::kNumber);
      if (&line == &lines.back()) {
        location.code = codes_.add({id, module});
        if (draft_.codes.size() < codes_.size())
          draft_.codes.append(code_of(function, module, location.address));
      } else {
        location.inlined.push_back({inlined_function(id, function), location.file, location.line});
      }
    }
    // The mark of --mark-cut goes back to being a fact about the stack.
    const bool is_mark = draft_.codes[location.code].kind == CodeKind::kMarker;
    locations_[message.number(LocationField::kId)] =
        is_mark ? kCutMark : number_of(draft_.locations.append(std::move(location)));
  }

  static void read_labels(const Message& sample, SampleLabels& into) {
    into.labels.clear();
    sample.for_each_part(SampleField::kLabel, [&](std::string_view bytes) {
      const Message label(bytes);
      into.labels.push_back({label.number(LabelField::kKey), label.number(LabelField::kText),
                             label.number(LabelField::kNumber),
                             label.number(LabelField::kUnit) != 0});
    });
    into.is_cut = sample.number(SampleField::kIsCut) != 0;
    into.runtime = sample.number(SampleField::kRuntime);
  }

  profile::Owner owner_of(const SampleLabels& all) {
    profile::Owner owner{.is_cut = all.is_cut, .runtime = runtimes::find(string_at(all.runtime))};
    const bool has_waits = description_.measure.has_waits();
    bool has_thread = false;
    for (const auto& [key_index, text, number, has_unit] : all.labels) {
      const std::string key = copy_of(key_index);
      has_thread |= key == "tid";
      if (key == "pid" || key == "tid") {
        (key == "pid" ? owner.pid : owner.tid) = number;
      } else if (key == "process" || key == "thread") {
        (key == "process" ? owner.process : owner.thread) = copy_of(text);
      } else if (has_waits && key == "state") {
        const auto* state = std::ranges::find(profile::kStateNames, string_at(text));
        require(state != profile::kStateNames.end());
        owner.state = static_cast<profile::State>(state - profile::kStateNames.begin());
      } else if (has_waits && key == "thread_running_ns") {
        owner.running_time = number;
      } else if (key != "tier") {
        const bool is_number = number != 0 || has_unit;
        owner.labels.emplace_back(
            key.substr(key.starts_with(kFieldPrefix) ? kFieldPrefix.size() : 0),
            is_number ? std::to_string(static_cast<i64>(number)) : copy_of(text));
      }
    }
    // Go's CPU profiles have the same sample types as ours, but not our labels.
    is_ours_ |= has_thread;
    return owner;
  }

  profile::Totals totals_of(const Message& sample) const {
    std::array<u64, kMostTypes> values{};
    size_t count = 0;
    sample.for_each_number(SampleField::kValues, [&](u64 value) {
      require(value <= INT64_MAX && count < value_count_);
      values[count++] = value;
    });
    require(count == value_count_);
    return {values[0], values[1], values[value_count_ == kMostTypes ? 2 : 0]};
  }

  u64 add_samples(std::span<const Message> samples) {
    PerWorker<std::pair<SampleLabels, u64>> workers;  // scratch space, and a count
    draft_.stacks.append(samples.size(), [&](size_t index, std::vector<u32>& key) {
      const profile::Totals totals = totals_of(samples[index]);
      if (totals.samples == 0) return totals;
      auto& [labels, count] = workers.local();
      count = saturating_add(count, totals.samples);
      read_labels(samples[index], labels);
      key.push_back(0);
      samples[index].for_each_number(SampleField::kLocations, [&](u64 id) {
        require(key.size() < limits::kExportedFrames);
        const u32 location = find(locations_, id);
        labels.is_cut |= location == kCutMark;
        if (location != kCutMark) key.push_back(location);
      });
      key.front() = labels_.add(labels);
      return totals;
    });
    draft_.position_limit += samples.size();
    u64 sum = 0;
    workers.for_each([&](const auto& worker) { sum = saturating_add(sum, worker.second); });
    return sum;
  }

  // One thread finds the samples, since each starts where the one before ends. All decode them.
  u64 read_samples() {
    constexpr size_t kAtOnce = 65'536;
    u64 count = 0;
    std::vector<Message> samples;
    each(ProfileField::kSample, [&](const Message& sample) {
      if (samples.size() == kAtOnce)
        count = saturating_add(count, add_samples(std::exchange(samples, {})));
      samples.push_back(sample);
    });
    return saturating_add(count, add_samples(samples));
  }

  std::string name_;
  Message whole_;
  u64 text_allowance_;
  size_t value_count_ = 0;
  bool has_facts_ = false;
  bool is_ours_ = false;
  std::vector<std::string_view> strings_;

  // These are by the ids and indexes that the file has.
  std::unordered_map<u64, ModuleId> modules_;
  std::unordered_map<u64, FileId> files_;
  std::unordered_map<u64, Message> functions_;
  Interner<std::tuple<u64, ModuleId>, CodeId> codes_;
  std::unordered_map<u64, FunctionId> inlined_;
  std::unordered_map<u64, u32> locations_;

  SharedNumbering<SampleLabels> labels_;
  profile::Description description_;
  profile::Draft draft_;
};

}  // namespace

Stored read(const io::File& file) {
  const std::string bytes = io::read_plain(file, limits::kExportSize);
  try {
    return Reader(file.name(), bytes).read();
  } catch (const protozero::exception&) {
    throw Error(file.name(), kDamaged);
  }
}

u64 version_at_start(Bytes start) {
  protozero::pbf_reader reader(std::to_address(as_text(start).begin()), start.size());
  try {
    const bool has_version =
        reader.next(ProfileField::kOurVersion, protozero::pbf_wire_type::varint);
    return has_version ? reader.get_uint64() : 1;
  } catch (const protozero::exception&) {
    return 1;  // The start ended first.
  }
}

}  // namespace jitinject::pprof
