#include "session/session.h"

namespace jitinject::session {

Session::Session(std::shared_ptr<const recording::Recording> recording, const Options& options,
                 Passes& passes, std::shared_ptr<dso::Dsos> dsos,
                 std::span<const jit::Source> earlier)
    : recording_(std::move(recording)),
      search_paths_(dso::search_paths_for(*recording_, options.dsos, options.trust)),
      code_(*recording_, options.sources, search_paths_, earlier, functions_, passes),
      debug_info_(functions_, {options.source_files, code_.folders(), search_paths_.trust},
                  guests::Places{options.wasm, search_paths_.trust}.with(code_)),
      all_dsos_(std::move(dsos)) {}

Session::Session(std::shared_ptr<const recording::Recording> recording, const Session& earlier,
                 Passes& passes)
    : recording_(std::move(recording)),
      search_paths_(earlier.search_paths_),
      code_(*recording_, earlier.code_, functions_, passes),
      debug_info_(functions_, earlier.debug_info_.finder(), earlier.debug_info_.guests().places()),
      all_dsos_(std::make_shared<dso::Dsos>()) {}

const dso::DsosByMapping& Session::dsos() {
  if (!dsos_) dsos_ = all_dsos_->add(*recording_, code_.target(), search_paths_);
  return *dsos_;
}

unwind::Unwinder* Session::unwinder() {
  const perfdata::Header& header = recording_->header();
  const bool is_unknown =
      !header.feature_text(perfdata::feature::kArch).empty() && !header.target();
  const unwind::Machine* machine =
      is_unknown ? nullptr : unwind::find_machine(code_.target().machine);
  if (machine && !unwinder_) {
    unwinder_ = std::make_unique<unwind::Unwinder>(*machine, code_.index(), functions_, dsos(),
                                                   code_.pointer_mask());
  }
  return unwinder_.get();
}

void Session::require_unchanged() const {
  all_dsos_->require_unchanged();
  functions_.require_unchanged();
}

}  // namespace jitinject::session
