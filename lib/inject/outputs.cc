#include "inject/outputs.h"

#include <fmt/core.h>

#include "base/error.h"
#include "image/cache.h"
#include "io/copy.h"
#include "io/destination.h"

namespace jitinject::inject {
namespace {

namespace fs = std::filesystem;

fs::path without_final_slash(const fs::path& path) {
  return path.has_filename() || !path.has_relative_path() ? path : path.parent_path();
}

fs::path real_folder_of(const fs::path& file) {
  std::error_code error;
  const fs::path folder = fs::canonical(io::folder_of(file), error);
  if (error) throw Error(file.string(), "cannot create: " + error.message());
  return folder;
}

bool is_recording_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path / "data", ignored);
}

}  // namespace

Outputs::Outputs(const Options& options)
    : options_(options), output_(without_final_slash(options.output)) {
  if (!options.keep_old_output &&
      io::is_same_file(options.input == "-" ? "/dev/stdin" : options.input, output_) &&
      (is_recording_folder(output_) || !io::names_stream(output_))) {
    throw Error(options.output,
                "this is the input; to replace it and keep it as .old, give it with -i");
  }
  if (!is_recording_folder(output_) && io::names_stream(output_)) {
    stream_ = io::open_stream_for_binary(output_);
  } else {
    pending_ = std::make_unique<io::PendingFile>(io::folder_of(output_), options.output);
  }

  const bool is_image_named = !options.image.empty();
  discards_images_ = io::is_same_file(is_image_named ? options.image : options.output, "/dev/null");
  if (is_image_named && !discards_images_) {
    if (io::names_stream(options.image))
      throw Error(options.image, "the image must be a regular file");
    const bool is_output =
        !stream_ && real_folder_of(options.image) / fs::path(options.image).filename() ==
                        real_folder_of(output_) / output_.filename();
    if (is_output || io::is_same_file(options.image, options.input)) {
      throw Error(options.image, "the image would replace the input or the output");
    }
  }
  const fs::path neighbour = stream_ ? "./" : output_;
  image_folder_ = real_folder_of(is_image_named ? fs::path(options.image) : neighbour);
}

Outputs::~Outputs() {
  std::error_code ignored;
  for (const Image& image : images_) {
    if (image.is_new && !is_published_) fs::remove(image.path, ignored);
  }
}

void Outputs::keep_kcore(std::vector<fs::path> folders) {
  kcore_folders_ = std::move(folders);
  if (pending_ && kcore_folders_.empty() && is_recording_folder(output_) &&
      !options_.keep_old_output) {
    throw Error(options_.output, "cannot create: Is a directory");
  }
}

void Outputs::start_over() {
  images_.clear();
  if (pending_)
    pending_ = std::make_unique<io::PendingFile>(io::folder_of(output_), options_.output);
}

fs::path Outputs::image_path(size_t image, const image::BuildId& build_id) const {
  if (options_.image.empty()) return image_folder_ / image::default_name(build_id);
  fs::path path = image_folder_ / fs::path(options_.image).filename();
  return image == 0 ? path : path += fmt::format(".{}", image + 1);
}

std::string Outputs::recorded_path(size_t image, const image::BuildId& build_id) const {
  // perf takes /tmp/perf-* for a text map, and gives /tmp/jitted-* a load base of its own.
  std::string path = image_path(image, build_id);
  if (path.starts_with("/tmp/perf-") || path.starts_with("/tmp/jitted-"))
    path.insert(strlen("/tmp"), "/.");
  return path;
}

const io::File& Outputs::begin_image() {
  images_.emplace_back();
  if (discards_images_) {
    static const io::File null = io::File::open_stream("/dev/null");
    return null;
  }
  const std::string name =
      options_.image.empty() ? (image_folder_ / "jitted-*.so").string() : options_.image;
  images_.back().pending = std::make_unique<io::PendingFile>(image_folder_, name);
  return images_.back().pending->file();
}

ImageReference Outputs::end_image(const image::WrittenImage& written) {
  images_.back().path = image_path(images_.size() - 1, written.build_id);
  images_.back().build_id = written.build_id;
  return {recorded_path(images_.size() - 1, written.build_id), written};
}

void Outputs::publish_images() {
  for (Image& image : images_) {
    if (!image.pending) continue;
    std::error_code ignored;
    const bool existed = fs::exists(image.path, ignored);
    std::exchange(image.pending, nullptr)->publish(image.path);
    image.is_new = !existed;
  }
}

void Outputs::publish_recording() {
  // The input is never lost, even if it is named like the backup.
  const bool backs_up =
      options_.keep_old_output && !io::is_same_file(options_.input, output_.string() + ".old");
  const bool is_in_place = io::is_same_file(options_.input, output_);
  if (backs_up) io::keep_as_old(output_);
  if (kcore_folders_.empty()) {
    pending_->publish(output_);
    return;
  }
  if (!fs::is_directory(output_)) fs::remove(output_);
  fs::create_directory(output_);
  fs::permissions(output_, fs::perms::owner_all);
  for (const fs::path& folder : kcore_folders_) {
    const fs::path from =
        is_in_place ? fs::path(output_.string() + ".old") / folder.filename() : folder;
    fs::create_directory(output_ / folder.filename());
    for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
      if (fs::is_regular_file(entry.symlink_status()))
        io::link_or_copy(entry, output_ / folder.filename() / entry.path().filename());
    }
  }
  pending_->publish(output_ / "data");
}

std::vector<std::string> Outputs::publish() {
  {
    const io::SignalsHeld held;
    publish_images();
    if (pending_) publish_recording();
    is_published_ = true;
  }
  std::vector<std::string> warnings;
  if (stream_ && !kcore_folders_.empty())
    warnings.emplace_back("a stream cannot hold the input's kcore_dir, so it is left out");
  for (const Image& image : images_) {
    try {
      if (options_.cache && !discards_images_)
        image::add_to_cache(*options_.cache, image.path, image.build_id);
    } catch (const Error& error) {
      warnings.push_back(fmt::format("the image is not in the build-id cache: {}", error.what()));
    }
  }
  return warnings;
}

std::vector<std::string> Outputs::image_paths() const {
  std::vector<std::string> paths;
  for (const Image& image : images_) {
    if (!discards_images_) paths.push_back(image.path);
  }
  return paths;
}

}  // namespace jitinject::inject
