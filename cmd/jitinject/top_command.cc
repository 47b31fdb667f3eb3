#include "advice/codes.h"
#include "advice/findings.h"
#include "base/text.h"
#include "collect/load.h"
#include "collect/source_files.h"
#include "io/contents.h"
#include "io/other_profiles.h"
#include "profile_flags.h"
#include "runtimes/symbols.h"
#include "table_flags.h"

namespace jitinject::cli {
namespace {

using analysis::Order;

// A source file, or a folder of them, is a likely pattern. So the contents decide.
bool names_input(const std::string& word) {
  std::error_code ignored;
  if (io::names_stream(word) || perfdata::is_recording_folder(word)) return true;
  if (!std::filesystem::is_regular_file(word, ignored)) return false;
  const Buffer start = io::peek_plain(io::File::open(word));
  return perfdata::has_magic(start) || io::starts_pprof(start);
}

// Runtimes have small guests of their own, which nobody misses the lines of.
bool has_guests_without_lines(const analysis::Top& top) {
  const profile::Profile& profile = top.profile;
  ById<profile::FunctionId, u8> is_one(profile.functions.size());
  for (const profile::Code& code : profile.codes) {
    const bool is_of_guest =
        code.kind == CodeKind::kJit &&
        (code.is_compiled_once() || runtimes::guest_name_in(code.symbol, code.runtime));
    is_one[code.function] = is_of_guest && code.first_file == profile::kNoFile &&
                            profile.functions[code.function].is_of_program();
  }
  u64 samples = 0;
  for (const analysis::HotSpot& hot : top.spots)
    samples += is_one[hot.spot.function] ? hot.self.samples : 0;
  return advice::is_noticeable(samples, profile.total.samples);
}

// The findings that are warnings have been shown.
void explain_guests_without_lines(const profile::Profile& profile) {
  bool is_explained = false;
  for (const advice::Finding& finding : advice::sum_of(profile.reports).findings) {
    if (finding.code != advice::kWasmLinesMissing && finding.code != advice::kWasmFileSetAside)
      continue;
    if (!finding.is_warning) warn(finding.message + ". " + finding.remedy);
    is_explained = true;
  }
  if (!is_explained)
    warn(
        "some WebAssembly functions have no lines. They need DWARF, and an injected recording or "
        "an export has only what was found when it was made: give --wasm to the command that makes "
        "it");
}

class TopCommand final : public Command {
 public:
  TopCommand()
      : Command("top", {"top [INPUT...] [OPTION...]"},
                "Lists the hot functions or lines of recordings, or of their pprof exports.") {
    flags_.add_input_flag(*this);
    table_flags_.add_to(*this);
    CLI::Option* lines = add_flag("--lines", by_lines_, "List source lines in place of functions.");
    add_value("--source", "REGEX",
              "Print the text of the five hottest functions, with each line's cost. With REGEX, of "
              "those whose name or file has a match.",
              [this](Text word) { source_ = word; })
        ->expected(0, 1)
        ->option_text(" [REGEX]")
        ->excludes(lines);
    add_value("--sort", "cost|self|total",
              "By what is charged to a function, which is the default; by the time in its own "
              "code; or by that with all that it calls.",
              [this](Text key) {
                const auto* found = std::ranges::find(analysis::kOrderNames, lower_case(key));
                if (found == analysis::kOrderNames.end())
                  throw UsageError("expected cost, self or total");
                order_ = static_cast<Order>(found - analysis::kOrderNames.begin());
              });
    flags_.add_charge_flags(*this);
    flags_.add_selection_flags(*this);
    flags_.add_name_flags(*this);
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    if (count("--source") > 0 && !source_) source_.emplace();
    // In `top --source perf.data`, the word is the input.
    if (source_ && operands.empty() && flags_.inputs.empty() && names_input(*source_))
      flags_.inputs.push_back(std::exchange(*source_, ""));
    try {
      if (source_ && !source_->empty()) pattern_.emplace(*source_);
    } catch (const std::invalid_argument& error) {
      throw UsageError(std::string("--source: ") + error.what());
    }
    flags_.options.native_lines = by_lines_ || source_;
    flags_.accept_inputs(operands);
    table_flags_.accept();
  }

  ExitCode run(Passes& passes) override {
    io::Outputs outputs;
    flags_.report_flags.add_report(outputs);
    io::Output& output = table_flags_.add_output(outputs);
    const profile::Profile profile = collect::load(flags_.inputs, flags_.options, passes);
    passes.begin("rank");
    const analysis::Top top = analysis::rank(profile, by_lines_, order_);
    passes.begin("write");
    if (source_) {
      write_listings(top, output.file());
    } else {
      table_flags_.write(top, output.file());
    }
    flags_.report_flags.write_report(profile.reports);
    outputs.publish();

    warn_about(profile);
    const auto has_line = [](const analysis::HotSpot& hot) { return hot.spot.line != 0; };
    if (flags_.options.native_lines && has_guests_without_lines(top))
      explain_guests_without_lines(profile);
    else if (top.has_lines && std::ranges::none_of(top.spots, has_line))
      warn(
          "no frame has a source line, so these are functions. `jitinject check` says which dumps "
          "have lines");
    const auto is_native = [](const profile::Code& code) {
      return code.kind == CodeKind::kNative && code.has_name;
    };
    if (flags_.options.native_lines && profile.lacks_native_lines &&
        std::ranges::any_of(profile.codes, is_native))
      warn("native code has no lines in an export that was made without --lines");
    return flags_.report_flags.judge(profile.reports);
  }

 private:
  void write_listings(const analysis::Top& top, const io::File& file) const {
    collect::SourceFiles files(top.profile, flags_.inputs, flags_.options.session);
    const analysis::Listings listings =
        list_sources(top, pattern_, table_flags_.listed_functions(),
                     std::bind_front(&collect::SourceFiles::read, &files));
    table_flags_.write(listings, file);
    if (!listings.entries.empty()) return;
    warn(pattern_ ? "no function that has a cost and source lines has a match"
                  : "no function has source lines. `jitinject check` says which dumps have lines");
  }

  ProfileFlags flags_;
  TableFlags table_flags_;
  Order order_ = Order::kCost;
  bool by_lines_ = false;
  std::optional<std::string> source_;  // the word after --source, which may be empty
  std::optional<profile::Pattern> pattern_;
};

}  // namespace

std::unique_ptr<Command> make_top_command() { return std::make_unique<TopCommand>(); }

}  // namespace jitinject::cli
