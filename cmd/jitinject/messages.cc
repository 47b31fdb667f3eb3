#include "messages.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>

#include "base/text.h"

namespace jitinject::cli {
namespace {

using namespace std::chrono_literals;

std::mutex terminal_mutex;
bool progress_is_shown = false;

// Replaces the progress line, if one is shown.
void write_error_stream(std::string_view text, bool is_progress) {
  const std::scoped_lock lock(terminal_mutex);
  const std::string whole =
      std::string(std::exchange(progress_is_shown, is_progress) ? "\r\033[K" : "").append(text);
  std::fwrite(whole.data(), 1, whole.size(), stderr);
}

void paint_progress(const std::stop_token& stop, const Passes& passes) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleeper;
  for (auto delay = 1000ms;
       !sleeper.wait_for(lock, stop, delay, [&] { return stop.stop_requested(); }); delay = 200ms) {
    const auto [name, done, total] = passes.progress();
    write_error_stream(
        total ? fmt::format("jitinject: {} {}% of {} MB", name, 100 * std::min(done, total) / total,
                            grouped(total / 1'000'000))
              : fmt::format("jitinject: {}...", name),
        true);
  }
  write_error_stream("", false);
}

}  // namespace

bool is_interactive() { return isatty(STDERR_FILENO); }

void say(std::string_view text) {
  write_error_stream("jitinject: " + printable(text) + '\n', false);
}

void warn(std::string_view text) { say("warning: " + std::string(text)); }

void warn_about(std::span<const advice::Report> reports) {
  using advice::kMostWarningsShown;
  const advice::Report result = advice::sum_of(reports);
  std::vector<const advice::Finding*> warnings = result.all_findings();
  std::erase_if(warnings, [](const advice::Finding* finding) { return !finding->is_warning; });
  for (const advice::Finding* finding :
       std::span(warnings).first(std::min(warnings.size(), kMostWarningsShown))) {
    warn(finding->message + ". " + finding->remedy);
  }
  if (warnings.size() > kMostWarningsShown)
    warn(fmt::format("and {} more; `jitinject check` lists them all",
                     warnings.size() - kMostWarningsShown));
}

void warn_about(const profile::Description& profile) {
  warn_about(profile.reports);
  std::ranges::for_each(warnings_of(profile), warn);
}

std::string summary_of(const model::Tally& total) {
  std::string counts = fmt::format("{}, {} in JIT code", counted(total.samples, "sample"),
                                   grouped(total.jit_samples()));
  if (total.jit_samples())
    counts += fmt::format(", {} of those named",
                          advice::percent(total.named_samples(), total.jit_samples()));
  return counts;
}

void print_timings(const std::vector<Passes::Timing>& timings) {
  std::string table = fmt::format("{:<12}{:>10}{:>10}\n", "pass", "wall ms", "CPU ms");
  Passes::Timing total{"total"};
  const auto add_row = [&](const Passes::Timing& row) {
    table += fmt::format("{:<12}{:>10.1f}{:>10.1f}\n", row.name, row.wall_seconds * 1e3,
                         row.cpu_seconds * 1e3);
  };
  for (const Passes::Timing& timing : timings) {
    add_row(timing);
    total.wall_seconds += timing.wall_seconds;
    total.cpu_seconds += timing.cpu_seconds;
  }
  add_row(total);
  write_error_stream(table, false);
}

void print(const io::File& standard_output, std::string_view text) {
  write_error_stream("", false);
  standard_output.write(text_bytes(text));
}

size_t columns_of(const io::File& output) {
  constexpr size_t kFewest = 20;
  const char* variable = std::getenv("COLUMNS");
  winsize size{};
  ioctl(output.descriptor(), TIOCGWINSZ, &size);
  const size_t columns = parse_number<u16>(variable ? variable : "").value_or(size.ws_col);
  return columns == 0 ? 0 : std::max(columns, kFewest);
}

ProgressLine::ProgressLine(const Passes& passes) {
  if (!is_interactive()) return;
  try {
    painter_ = std::jthread(paint_progress, std::cref(passes));
  } catch (const std::system_error&) {
    return;  // No more threads are allowed, and the work matters more.
  }
}

}  // namespace jitinject::cli
