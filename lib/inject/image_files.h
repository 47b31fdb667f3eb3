#pragma once

#include "inject/edits.h"
#include "inject/plan.h"
#include "io/outputs.h"

namespace jitinject::inject {

struct ImageFile {
  std::filesystem::path path;
  image::BuildId build_id{};
};

// Says where a recording's images go, and adds them to the run's outputs.
class ImageFiles {
 public:
  // Throws at once if --image cannot be made.
  ImageFiles(const Options& options, bool recording_is_stream, io::Outputs& outputs);

  // The path that the recording gives for an image. Its length does not depend on the id.
  std::string recorded_path(size_t image, const image::BuildId& build_id) const;

  const io::File& begin_next();
  ImageReference end(const image::WrittenImage& written);
  void discard_all();
  // A stream's reader needs the images as soon as it has the first records.
  void publish_early();

  // Empty if they went to /dev/null.
  std::vector<ImageFile> files() const { return go_nowhere_ ? std::vector<ImageFile>{} : files_; }
  u64 functions() const { return functions_; }

 private:
  std::filesystem::path path_of(size_t image, const image::BuildId& build_id) const;
  io::Output& output_for(size_t image);

  io::Outputs& all_outputs_;
  std::filesystem::path named_;  // by --image
  std::filesystem::path folder_;
  bool go_nowhere_;
  std::vector<io::Output*> outputs_;
  std::vector<ImageFile> files_;
  u64 functions_ = 0;
};

}  // namespace jitinject::inject
