#include "debuginfo/v8_inlining.h"

#include <algorithm>
#include <array>

#include "debuginfo/javascript.h"

namespace jitinject::debuginfo {

namespace {

bool has_several_files(std::span<const SourceLine> rows) {
  return !std::ranges::all_of(
      rows, [&](const SourceLine& row) { return is_same_text(row.file, rows.front().file); });
}

}  // namespace

class V8Inlining::Finder {
 public:
  Finder(const V8Inlining& inlining, FunctionKey compiled, bool is_from_maglev,
         std::span<const SourceLine> rows)
      : inlining_(inlining),
        index_(inlining.index_),
        compiled_(compiled),
        rows_(rows),
        names_scripts_(has_several_files(rows)),
        misplaces_(is_from_maglev && !names_scripts_) {}

  // Small lines and columns recur in every script. But an inlined function has many rows in a row,
  // so we take the function that goes on having their positions the longest.
  std::vector<std::optional<Owner>> find() {
    std::vector<std::optional<Owner>> owners;
    owners.reserve(rows_.size());
    while (owners.size() < rows_.size()) {
      const size_t row = owners.size();
      const Run best = longest_run_from(row);
      const size_t least = is_in_named_script(best.function, row) ? 1 : 2 + misplaces_;
      const std::optional<FunctionKey> enclosing =
          best.positions >= least ? std::nullopt : find_enclosing(row);
      // A true owner's offsets can be beyond our sight, so one offset that fits may be chance.
      const bool is_chance = misplaces_ && best.positions < std::min<size_t>(least, 2) &&
                             !std::ranges::count(seen_, best.function);
      if (enclosing) {
        owners.emplace_back(Owner{position_of(row), *enclosing});
      } else if (best.size == 0 || is_chance) {
        owners.emplace_back();
      } else {
        for (size_t each = row; each < row + best.size; ++each) {
          const Position position = is_misplaced(best.function)
                                        ? position_in(best.function, each).value_or(Position())
                                        : position_of(each);
          owners.emplace_back(Owner{position, best.function});
        }
        if (best.positions > 1 && !std::ranges::count(seen_, best.function))
          seen_.push_back(best.function);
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
    if (!names_scripts_) return function.script == compiled_.script;
    return std::ranges::count(scripts_named_by(row), index_.scripts()[function.script].path) > 0;
  }

  bool is_misplaced(FunctionKey key) const { return misplaces_ && key.script != compiled_.script; }

  std::span<const IndexedOwner> misplaced_at(size_t row) const {
    const SourceText* text = inlining_.text_of_(compiled_.script);
    const std::optional<u32> index = text ? text->index_of(position_of(row)) : std::nullopt;
    return index ? inlining_.owners_at(*index) : std::span<const IndexedOwner>();
  }

  // Nothing unless the function is known to have the row's position.
  std::optional<Position> position_in(FunctionKey key, size_t row) const {
    if (is_misplaced(key)) {
      for (const auto& [index, owner] : misplaced_at(row)) {
        if (owner.function == key) return owner.position;
      }
      return std::nullopt;
    }
    const ScriptFunction& function = index_[key];
    const Position position = position_of(row);
    const bool may_be_there =
        !names_scripts_ || row + 1 == rows_.size() || is_in_named_script(key, row);
    return may_be_there && function.has(position) ? std::optional(position) : std::nullopt;
  }

  Run run_of(FunctionKey function, size_t first) const {
    Run run{function};
    for (size_t row = first; row < rows_.size() && position_in(function, row); ++row, ++run.size)
      run.positions += row == first || position_of(row) != position_of(row - 1);
    return run;
  }

  Run longest_run_from(size_t row) const {
    const auto merit = [&](const Run& run) {
      return std::tuple(run.size, run.function == compiled_,
                        run.function.script == compiled_.script,
                        std::ranges::count(seen_, run.function) > 0);
    };
    Run best = run_of(compiled_, row);
    if (row + best.size == rows_.size()) return best;
    const auto consider = [&](FunctionKey function) {
      if (best.size > 0 && !position_in(function, row + best.size - 1)) return;
      if (const Run run = run_of(function, row); run.size > 0 && merit(run) > merit(best))
        best = run;
    };
    for (const Owner& owner : index_.owners_of(position_of(row))) {
      if (!is_misplaced(owner.function) && owner.function != compiled_) consider(owner.function);
    }
    if (!misplaces_ || best.size > 0) return best;
    for (const auto& [index, owner] : misplaced_at(row)) consider(owner.function);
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
    const SourceText* text =
        index_[compiled_].start.column == 0 ? nullptr : inlining_.text_of_(*script);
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
    if (!offset || (misplaces_ && is_within_word(text.text(), *offset))) return std::nullopt;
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
  // ended. And the nearest is a fair guess only if all that ran are listed, and the position is of
  // this script.
  std::optional<FunctionKey> guess_enclosing(FunctionKey last) const {
    if (compiled_.script == last.script && compiled_ <= last && index_[compiled_].positions.empty())
      return compiled_;
    const bool is_fair =
        index_.has_interpreted_functions() && !misplaces_ && !index_[last].is_top_level();
    return is_fair ? std::optional(last) : std::nullopt;
  }

  const V8Inlining& inlining_;
  const V8Index& index_;
  FunctionKey compiled_;
  std::span<const SourceLine> rows_;
  bool names_scripts_;
  bool misplaces_;                 // the positions of other scripts
  std::vector<FunctionKey> seen_;  // that have had a run of several positions
  std::map<FunctionKey, size_t> ends_;
};

std::vector<V8Inlining::IndexedOwner> V8Inlining::index_owners() const {
  std::vector<IndexedOwner> indexed;
  const auto add = [&](FunctionKey key, const SourceText& text, Position position) {
    if (const std::optional<u32> found = text.index_of(position))
      indexed.push_back({*found, {position, key}});
  };
  for (u32 script = 0; script < index_.scripts().size(); ++script) {
    const std::vector<ScriptFunction>& functions = index_.scripts()[script].functions;
    for (u32 number = 0; number < functions.size(); ++number) {
      const ScriptFunction& function = functions[number];
      const SourceText* text = function.positions.empty() ? nullptr : text_of_(script);
      if (!text || function.is_top_level()) continue;
      add({script, number}, *text, function.start);
      for (const Position position : function.positions) add({script, number}, *text, position);
    }
  }
  std::ranges::stable_sort(indexed, {}, &IndexedOwner::first);
  return indexed;
}

std::span<const V8Inlining::IndexedOwner> V8Inlining::owners_at(u32 index) const {
  const std::vector<IndexedOwner>& indexed = indexed_.get([this] { return index_owners(); });
  return std::ranges::equal_range(indexed, index, {}, &IndexedOwner::first);
}

std::vector<std::optional<V8Inlining::Owner>> V8Inlining::find_owners(
    FunctionKey compiled, bool is_from_maglev, std::span<const SourceLine> rows) const {
  return Finder(*this, compiled, is_from_maglev, rows).find();
}

}  // namespace jitinject::debuginfo
