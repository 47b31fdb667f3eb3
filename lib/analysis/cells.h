// How the tables of `top` and `diff` write amounts, names and places.
#pragma once

#include <span>

#include "base/function.h"
#include "profile/measure.h"

namespace jitinject::analysis {

// Such as 12.5%, <0.1% or 0%.
std::string share_of(double part, double whole);
std::string share_of(u64 part, u64 whole);
// To three digits, with its unit if it is a time.
std::string quantity(double value, const profile::Measure& measure);
// Paths in the current folder are shown from there.
std::string short_place(const Function& function);
// Only the functions that are shown are given, because a hidden namesake needs no telling apart.
std::vector<std::string> names_of(std::span<const Function> shown);

}  // namespace jitinject::analysis
