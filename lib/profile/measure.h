#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace jitinject::profile {

// What counts: the samples of one event, the time off the CPU, or that and the running time.
enum class Timing : u8 { kSamples, kOffCpu, kWall };

// The flag that asks for waits, without its dashes. It is also the event of such a profile.
constexpr std::string_view name_of(Timing timing) {
  return timing == Timing::kWall ? "wall" : "off-cpu";
}

// What a profile's numbers mean.
struct Measure {
  std::string event;
  bool period_is_time = false;
  Timing timing = Timing::kSamples;
  std::optional<std::string> formula;  // of --weight; empty if an export has weights but no formula
  std::string unit = "samples";        // of the weights
  bool is_by_period = false;  // The periods differ, so they are the weights, though nobody asked.

  bool has_waits() const { return timing != Timing::kSamples; }
  // Whether the user asked for the weights. Otherwise they are samples or periods.
  bool has_own_weights() const { return formula || has_waits(); }
  bool counts_samples() const { return !has_own_weights() && !is_by_period; }
  std::string_view period_unit() const { return period_is_time ? "nanoseconds" : "events"; }

  static Measure of_waits(Timing timing) {
    return {std::string(name_of(timing)), true, timing, std::nullopt, "nanoseconds"};
  }
};

// Spaces do not matter, and a formula that is not known could be any.
bool could_be_same_formula(std::string_view a, std::string_view b);

// Throws unless the numbers of the two inputs can be added up or compared.
void require_alike(const Measure& first, const std::string& first_name, const Measure& other,
                   const std::string& other_name);

}  // namespace jitinject::profile
