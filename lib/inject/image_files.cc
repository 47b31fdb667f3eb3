#include "inject/image_files.h"

#include <fmt/format.h>

#include "base/error.h"
#include "io/paths.h"

namespace jitinject::inject {
namespace {

namespace fs = std::filesystem;

fs::path real_folder_of(const fs::path& file) {
  std::error_code error;
  const fs::path folder = fs::canonical(io::folder_of(file), error);
  if (error) throw Error(file.string(), "cannot create: " + error.message());
  return folder;
}

}  // namespace

ImageFiles::ImageFiles(const Options& options, bool recording_is_stream, io::Outputs& outputs)
    : all_outputs_(outputs),
      named_(options.image),
      go_nowhere_(io::is_same_file(named_.empty() ? options.output : options.image, "/dev/null")) {
  if (named_.empty()) {
    folder_ = real_folder_of(recording_is_stream ? "-" : options.output);
    return;
  }
  if (!go_nowhere_ && (io::names_stream(named_) || !named_.has_filename()))
    throw Error(options.image, "the image must be a regular file");
  folder_ = real_folder_of(named_);
  output_for(0);
}

fs::path ImageFiles::path_of(size_t image, const image::BuildId& build_id) const {
  if (named_.empty()) return folder_ / image::default_name(build_id);
  fs::path path = folder_ / named_.filename();
  return image == 0 ? path : path += fmt::format(".{}", image + 1);
}

std::string ImageFiles::recorded_path(size_t image, const image::BuildId& build_id) const {
  // perf takes /tmp/perf-* for a text map, and gives /tmp/jitted-* a load base of its own.
  std::string path = path_of(image, build_id);
  if (path.starts_with("/tmp/perf-") || path.starts_with("/tmp/jitted-"))
    path.insert(strlen("/tmp"), "/.");
  return path;
}

io::Output& ImageFiles::output_for(size_t image) {
  if (image == outputs_.size()) {
    // Until it is written, an image has no id to be named by.
    const fs::path path =
        named_.empty() ? folder_ / fmt::format("jitted-<id {}>.so", image + 1) : path_of(image, {});
    outputs_.push_back(&all_outputs_.add(go_nowhere_ ? "/dev/null" : path, io::kImageOutput));
  }
  return *outputs_[image];
}

const io::File& ImageFiles::begin_next() { return output_for(files_.size()).file(); }

ImageReference ImageFiles::end(const image::WrittenImage& written) {
  const size_t image = files_.size();
  files_.push_back({path_of(image, written.build_id), written.build_id});
  functions_ += written.functions;
  outputs_[image]->rename(files_.back().path);
  return {recorded_path(image, written.build_id), written};
}

void ImageFiles::discard_all() {
  for (io::Output* output : outputs_) output->discard();
  files_.clear();
  functions_ = 0;
}

void ImageFiles::publish_early() {
  for (io::Output* output : outputs_) {
    if (!output->is_stream()) all_outputs_.publish_early(*output);
  }
}

}  // namespace jitinject::inject
