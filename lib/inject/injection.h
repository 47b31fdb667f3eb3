#pragma once

#include "inject/image_files.h"
#include "inject/resolver.h"

namespace jitinject::inject {

// Writes a session's recording and images.
class Injection {
 public:
  Injection(const session::Session& session, const Options& options, io::Output& output,
            ImageFiles& image_files, Passes& passes)
      : session_(session),
        options_(options),
        output_(output),
        image_files_(image_files),
        passes_(passes),
        sets_(image::sets_of(session.code().index())),
        space_(session.recording(), session.code().index()) {}

  // Runs the plan's passes, and returns what became of the samples. Nothing if the plan cannot
  // work, and then nothing has been written.
  std::optional<model::Tallies> run(const Plan& plan);

 private:
  using Images = std::vector<ImageReference>;

  std::optional<model::Tallies> write_in_one_pass();
  std::optional<model::Tallies> write_after_survey();
  model::Tallies write_with_addresses_kept();

  SeenCode surveyed(const ResolveOptions& options);
  std::vector<Edit> window_edits(const image::Placement& placement, const Images& images,
                                 u64 window) const;
  Images write_images(const image::Placement& placement, image::LoadMarks& seen, u64 window);
  // `earlier` is null if the samples have not been read yet.
  model::Tallies write_recording(std::span<const Edit> edits, const ResolveOptions& resolve,
                                 const SeenCode* earlier, const Images& images);

  const session::Session& session_;
  const Options& options_;
  io::Output& output_;
  ImageFiles& image_files_;
  Passes& passes_;
  std::vector<const model::CodeSet*> sets_;
  AddressSpace space_;
  Plan plan_;
};

}  // namespace jitinject::inject
