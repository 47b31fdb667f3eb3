#include "collect/time_selection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <stdexcept>

#include "base/text.h"

namespace jitinject::collect {
namespace {

[[noreturn]] void refuse_time() {
  throw std::invalid_argument(
      "expected START,STOP in seconds as perf script prints them, or a share such as 10%/2 or "
      "0%-10%");
}

u64 parse_seconds(std::string_view text) {
  constexpr size_t kDigits = 9;
  const size_t point = std::min(text.find('.'), text.size());
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  if (fraction.size() > kDigits) refuse_time();
  fraction.resize(kDigits, '0');
  const std::optional<u64> time = parse_number<u64>(std::string(text.substr(0, point)) + fraction);
  if (!time) refuse_time();
  return *time;
}

Range parse_interval(std::string_view text) {
  const size_t comma = std::min(text.find(','), text.size());
  const u64 start = parse_seconds(text.substr(0, comma));
  const u64 stop = parse_seconds(text.substr(std::min(comma + 1, text.size())));
  if (stop != 0 && stop < start) throw std::invalid_argument("it stops before it starts");
  return {start, stop == 0 ? UINT64_MAX : saturating_add(stop, 1)};
}

double parse_fraction(std::string_view text) {
  if (!text.ends_with('%')) refuse_time();
  double percent = 0;
  const char* end = &text.back();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, percent);
  if (error != std::errc{} || stop != end) refuse_time();
  return percent / 100;
}

}  // namespace

TimeSelection::Share TimeSelection::parse_share(std::string_view text) {
  Share share{};
  if (const size_t dash = text.find('-'); dash != std::string_view::npos) {
    share = {parse_fraction(text.substr(0, dash)), parse_fraction(text.substr(dash + 1))};
  } else {
    const size_t slash = text.find('/');
    const double size = parse_fraction(text.substr(0, slash));
    const std::optional<u32> slice =
        slash == std::string_view::npos ? 1 : parse_number<u32>(text.substr(slash + 1));
    if (!slice) refuse_time();
    share = {size * (*slice - 1.0), size * *slice};
  }
  constexpr double kWhole = 1 + 1e-12;  // with room for rounding
  if (share.from >= 0 && share.from < share.to && share.to <= kWhole) return share;
  throw std::invalid_argument("a share must rise, and lie between 0% and 100%");
}

TimeSelection::TimeSelection(std::string_view text) {
  const bool is_relative = text.find('%') != std::string_view::npos;
  for (const std::string_view part : split(text, is_relative ? ", " : " ")) {
    if (is_relative) {
      shares_.push_back(parse_share(part));
    } else {
      absolute_.push_back(parse_interval(part));
    }
  }
  if (shares_.empty() && absolute_.empty()) refuse_time();
}

std::string TimeSelection::description() const {
  std::vector<std::string> parts;
  parts.reserve(shares_.size());
  for (const auto [from, to] : shares_)
    parts.push_back(fmt::format("{:g}%-{:g}%", 100 * from, 100 * to));
  if (is_relative()) return fmt::format("{}", fmt::join(parts, ","));
  u64 length = 0;
  for (const Range range : absolute_) {
    if (range.begin == 0 || range.end == UINT64_MAX) return "in seconds";
    length = saturating_add(length, range.size());
  }
  return fmt::format("of {:.2g} s", static_cast<double>(length) / 1e9);
}

std::vector<Range> TimeSelection::ranges(Range sampled) const {
  std::vector<Range> ranges = absolute_;
  if (sampled.empty()) return ranges;
  const u64 length = sampled.size() - 1;
  const auto offset = [&](double share) {
    return static_cast<u64>(std::min<long double>(std::roundl(share * 1.0L * length), length));
  };
  for (const auto [from, to] : shares_) {
    ranges.push_back({sampled.begin + offset(from),
                      offset(to) == length ? sampled.end : sampled.begin + offset(to)});
  }
  return ranges;
}

}  // namespace jitinject::collect
