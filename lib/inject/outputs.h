#pragma once

#include <memory>

#include "inject/edits.h"
#include "inject/options.h"
#include "io/pending_file.h"
#include "perfdata/writer.h"

namespace jitinject::inject {

// The files of a run: the recording and its images. They get their names only when all are whole.
class Outputs {
 public:
  // Throws at once if the output cannot be made.
  explicit Outputs(const Options& options);
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;
  ~Outputs();

  const io::File& recording_file() const { return stream_ ? *stream_ : pending_->file(); }
  perfdata::Format format() const {
    return stream_ ? perfdata::Format::kPipe : perfdata::Format::kFile;
  }
  // A --kcore recording is a folder, and so is its output.
  void keep_kcore(std::vector<std::filesystem::path> folders);
  // Forgets all that was written, which a stream must not have seen yet.
  void start_over();

  // The path that the recording gives for an image. Its length does not depend on the id.
  std::string recorded_path(size_t image, const image::BuildId& build_id) const;
  const io::File& begin_image();
  ImageReference end_image(const image::WrittenImage& written);

  // A stream's reader needs the images as soon as it has the first records.
  void publish_images();
  // Returns warnings, as for an image that could not be put in the build-id cache.
  std::vector<std::string> publish();

  std::vector<std::string> image_paths() const;

 private:
  struct Image {
    std::unique_ptr<io::PendingFile> pending;
    std::filesystem::path path;
    image::BuildId build_id{};
    bool is_new = false;  // It has been published, and replaced nothing.
  };

  std::filesystem::path image_path(size_t image, const image::BuildId& build_id) const;
  void publish_recording();

  const Options& options_;
  std::filesystem::path output_;
  std::optional<io::File> stream_;
  std::unique_ptr<io::PendingFile> pending_;
  std::filesystem::path image_folder_;
  bool discards_images_ = false;
  std::vector<std::filesystem::path> kcore_folders_;
  std::vector<Image> images_;
  bool is_published_ = false;
};

}  // namespace jitinject::inject
