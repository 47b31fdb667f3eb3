#include "debuginfo/v8_inlining.h"

#include <algorithm>
#include <array>

#include "debuginfo/javascript.h"

namespace jitinject::debuginfo {
namespace {

class OwnerFinder {
 public:
  OwnerFinder(const V8Index& index, FunctionKey compiled, std::span<const SourceLine> rows,
              const TextOfScript& text_of)
      : index_(index),
        compiled_(compiled),
        rows_(rows),
        text_of_(text_of),
        names_scripts_(std::ranges::any_of(
            rows, [&](const SourceLine& row) { return row.file != rows.front().file; })) {}

  // Small lines and columns recur in every script. But an inlined function has many rows in a row,
  // so we take the function that goes on having their positions the longest.
  std::vector<std::optional<FunctionKey>> find() {
    std::vector<std::optional<FunctionKey>> owners;
    while (owners.size() < rows_.size()) {
      const size_t row = owners.size();
      const Run best = longest_run_from(row);
      const bool is_plain =
          best.size > 0 && (best.positions > 1 || is_in_named_script(best.function, row));
      const std::optional<FunctionKey> enclosing = is_plain ? std::nullopt : find_enclosing(row);
      if (enclosing || best.size == 0) {
        owners.push_back(enclosing);
      } else {
        owners.resize(row + best.size, best.function);
      }
    }
    return owners;
  }

 private:
  struct Run {
    FunctionKey function;
    size_t size = 0;       // in rows
    size_t positions = 0;  // Rows that repeat one count once.
  };

  Position position_of(size_t row) const { return {rows_[row].line, rows_[row].column}; }

  // A row's script is named by it or by the next, in the releases that name any.
  std::array<std::string_view, 2> scripts_named_by(size_t row) const {
    const std::string_view own = index_.scripts()[compiled_.script].path;
    if (!names_scripts_) return {own, own};
    return {row + 1 < rows_.size() ? rows_[row + 1].file : own, rows_[row].file};
  }

  bool is_in_named_script(FunctionKey function, size_t row) const {
    return std::ranges::count(scripts_named_by(row), index_.scripts()[function.script].path) > 0;
  }

  bool has(FunctionKey key, size_t row) const {
    const ScriptFunction& function = index_[key];
    const bool may_be_there =
        !names_scripts_ || row + 1 == rows_.size() || is_in_named_script(key, row);
    return may_be_there && (function.start == position_of(row) ||
                            std::ranges::binary_search(function.positions, position_of(row)));
  }

  Run run_of(FunctionKey function, size_t first) const {
    Run run{function};
    for (size_t row = first; row < rows_.size() && has(function, row); ++row, ++run.size)
      run.positions += row == first || position_of(row) != position_of(row - 1);
    return run;
  }

  Run longest_run_from(size_t row) {
    const auto merit = [&](const Run& run) {
      return std::tuple(run.size, run.function == compiled_,
                        run.function.script == compiled_.script,
                        std::ranges::count(seen_, run.function) > 0);
    };
    Run best = run_of(compiled_, row);
    if (row + best.size == rows_.size()) return best;
    for (const V8Index::Owner& owner : index_.owners_of(position_of(row))) {
      if (best.size > 0 && !has(owner.function, row + best.size - 1)) continue;
      if (const Run run = run_of(owner.function, row); run.size > 0 && merit(run) > merit(best))
        best = run;
    }
    if (best.positions > 1 && !std::ranges::count(seen_, best.function))
      seen_.push_back(best.function);
    return best;
  }

  // For a function that never reached Sparkplug. The dump says only where it starts.
  std::optional<FunctionKey> find_enclosing(size_t row) {
    // The first row is of the compiled function's entry. node 18's symbols do not have its column.
    if (position_of(row) == position_of(0) && rows_[0].line == index_[compiled_].start.line)
      return compiled_;
    const std::optional<u32> script = index_.find_script(scripts_named_by(row).front());
    if (!script) return std::nullopt;
    const std::vector<ScriptFunction>& functions = index_.scripts()[*script].functions;
    const u32 earlier =
        std::ranges::upper_bound(functions, position_of(row), {}, &ScriptFunction::start) -
        functions.begin();
    if (earlier == 0) return std::nullopt;
    const SourceText* text = index_[compiled_].start.column == 0 ? nullptr : text_of_(*script);
    const std::optional<FunctionKey> found =
        text ? enclosing_in(*text, {*script, earlier - 1}, position_of(row))
             : guess_enclosing({*script, earlier - 1});
    // Had it reached Sparkplug, it would be known to have the position.
    return found && index_[*found].positions.empty() ? found : std::nullopt;
  }

  // `last` is the last function that starts before the position.
  std::optional<FunctionKey> enclosing_in(const SourceText& text, FunctionKey last,
                                          Position position) {
    constexpr u32 kMostNested = 64;
    const std::optional<size_t> offset = text.offset_of(position);
    if (!offset) return std::nullopt;
    for (u32 back = 0; back <= std::min(last.number, kMostNested); ++back) {
      const FunctionKey key{last.script, last.number - back};
      if (*offset <= end_of(key, text)) return key;
    }
    const bool could_be_own = compiled_.script == last.script && compiled_ <= last;
    return could_be_own && *offset <= end_of(compiled_, text) ? std::optional(compiled_)
                                                              : std::nullopt;
  }

  // 0 if it cannot be here. V8 inlines only small functions.
  size_t end_of(FunctionKey key, const SourceText& text) {
    constexpr size_t kLargestInlined = 16 * kKiB;
    const auto [entry, is_new] = ends_.try_emplace(key);
    if (!is_new) return entry->second;
    const size_t limit = key == compiled_ ? text.text().size() + 1 : kLargestInlined;
    if (index_[key].is_top_level()) return entry->second = key == compiled_ ? limit : 0;
    const std::optional<size_t> start = text.offset_of(index_[key].start);
    return entry->second = start ? end_of_function(text.text(), *start, limit).value_or(0) : 0;
  }

  // Without the text, a later function may as well be one within the compiled function, which has
  // ended. And the nearest is a fair guess only if all that ran are listed.
  std::optional<FunctionKey> guess_enclosing(FunctionKey last) const {
    if (compiled_.script == last.script && compiled_ <= last && index_[compiled_].positions.empty())
      return compiled_;
    const bool is_fair = index_.has_interpreted_functions() && !index_[last].is_top_level();
    return is_fair ? std::optional(last) : std::nullopt;
  }

  const V8Index& index_;
  FunctionKey compiled_;
  std::span<const SourceLine> rows_;
  const TextOfScript& text_of_;
  bool names_scripts_;
  std::vector<FunctionKey> seen_;  // that have had a run of several positions
  std::map<FunctionKey, size_t> ends_;
};

}  // namespace

std::vector<std::optional<FunctionKey>> find_owners(const V8Index& index, FunctionKey compiled,
                                                    std::span<const SourceLine> rows,
                                                    const TextOfScript& text_of) {
  return OwnerFinder(index, compiled, rows, text_of).find();
}

}  // namespace jitinject::debuginfo
