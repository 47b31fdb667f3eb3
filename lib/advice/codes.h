#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace jitinject::advice {

// `top` shows these when it is asked for lines, even if they are only notes.
constexpr std::string_view kWasmFileSetAside = "wasm-file-set-aside";
constexpr std::string_view kWasmLinesMissing = "wasm-lines-missing";

// Scripts depend on these, so none is ever renamed or removed. docs/troubleshooting.md explains
// each.
inline constexpr auto kCodes = std::to_array<std::string_view>({"address-unmapped",
                                                                "already-injected",
                                                                "callers-missing",
                                                                "clock-mislabelled",
                                                                "clock-mismatch",
                                                                "code-not-described",
                                                                "debug-data-unreadable",
                                                                "dump-cut",
                                                                "dump-damaged",
                                                                "dump-empty",
                                                                "dump-missing",
                                                                "dump-overwritten",
                                                                "dump-set-aside",
                                                                "dump-too-short",
                                                                "dump-unreadable",
                                                                "dwz-file-missing",
                                                                "file-missing",
                                                                "file-of-other-build",
                                                                "file-stripped",
                                                                "file-unverified",
                                                                "function-too-large",
                                                                "interpreted-frames",
                                                                "jit-support-off",
                                                                "kernel-symbols-missing",
                                                                "loaded-too-late",
                                                                "machine-not-unwound",
                                                                "map-cut",
                                                                "map-empty",
                                                                "map-lines-unreadable",
                                                                "map-set-aside",
                                                                "map-unreadable",
                                                                "no-call-chains",
                                                                "no-jit-support",
                                                                "no-unwind-data",
                                                                "piece-missing",
                                                                "recorder-killed",
                                                                "recording-cut",
                                                                "records-lost",
                                                                "source-map-missing",
                                                                "source-map-set-aside",
                                                                "stack-of-32-bit-process",
                                                                "stacks-stop-early",
                                                                "stacks-too-deep",
                                                                "symbol-missing",
                                                                "text-moved",
                                                                kWasmFileSetAside,
                                                                kWasmLinesMissing});

inline bool is_code(std::string_view text) { return std::ranges::count(kCodes, text) > 0; }

}  // namespace jitinject::advice
