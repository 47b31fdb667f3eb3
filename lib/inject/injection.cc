#include "inject/injection.h"

#include "inject/output_recording.h"
#include "inject/rewrite.h"

namespace jitinject::inject {

using image::Placement;

std::optional<model::Tallies> Injection::run(const Plan& plan) {
  plan_ = plan;
  switch (plan.strategy) {
    case Plan::kCopy:
      return write_recording(repeated_target_maps(session_.recording()), {}, nullptr, {});
    case Plan::kOnePass:
      return write_in_one_pass();
    case Plan::kSurveyFirst:
      return write_after_survey();
    default:
      return write_with_addresses_kept();
  }
}

// This rests on two guesses: that some JIT code was sampled, and that no address which stays lies
// in the window.
std::optional<model::Tallies> Injection::write_in_one_pass() {
  passes_.begin("place");
  const std::optional<Placement> placement = Placement::of_all(sets_, session_.functions());
  const std::optional<u64> window =
      placement ? space_.find_window(placement->window_size()) : std::nullopt;
  if (!placement || !window) return std::nullopt;
  const Range window_range = Range::sized(*window, placement->window_size());

  Images images(placement->images().size());
  for (size_t image = 0; image < images.size(); ++image)
    images[image].path = image_files_.recorded_path(image, {});
  const std::vector<Edit> unnamed = window_edits(*placement, images, *window);
  perfdata::Header header = output_header(session_.recording(), 0);
  const io::File& file = output_.file();
  perfdata::Writer writer(file, perfdata::Format::kFile, header);
  const u64 records_offset = writer.offset();
  Resolvers resolvers(session_, space_, {&*placement, window_range});
  rewrite(session_.recording(), resolvers, unnamed, 0, writer, passes_);
  SeenCode seen = std::move(resolvers).finish();
  if (!seen.saw_jit_code() || !seen.space.is_free(window_range)) {
    space_ = seen.space;
    output_.discard();
    return std::nullopt;
  }

  images = write_images(*placement, seen.loads, *window);
  overwrite_edits(file, records_offset, unnamed, window_edits(*placement, images, *window));
  add_build_ids(header, session_, options_, seen, images);
  writer.finish(header);
  return std::move(seen.tallies);
}

std::optional<model::Tallies> Injection::write_after_survey() {
  // Only stack words in the window are looked at, so the survey needs the likely one.
  const std::optional<u64> likely = space_.find_window(2 * kGiB);
  SeenCode seen = surveyed({nullptr, likely ? Range::sized(*likely, 2 * kGiB) : Range{}});
  const Placement placement = Placement::of_marked(sets_, session_.functions(), seen.loads);
  const std::optional<u64> window = seen.space.find_window(placement.window_size());
  if (!window) return std::nullopt;

  const Images images = write_images(placement, seen.loads, *window);
  return write_recording(window_edits(placement, images, *window),
                         {&placement, Range::sized(*window, placement.window_size())}, &seen,
                         images);
}

model::Tallies Injection::write_with_addresses_kept() {
  const bool maps_all = plan_.addresses.kind == AddressMode::kAllMapped;
  SeenCode seen = surveyed({.collect_ranges = true});
  if (maps_all) seen.loads = image::all_marked(session_.code().index().load_count());
  const Placement placement = Placement::of_marked(sets_, session_.functions(), seen.loads);
  const Images images = write_images(placement, seen.loads, 0);

  EditList edits(session_, placement, images);
  if (maps_all) edits.map_all_loads();
  edits.map_sampled_ranges(seen.sampled_ranges);
  return write_recording(std::move(edits).finish(), {}, &seen, images);
}

SeenCode Injection::surveyed(const ResolveOptions& options) {
  Resolvers resolvers(session_, space_, options);
  survey(session_.recording(), resolvers, passes_);
  passes_.begin("place");
  return std::move(resolvers).finish();
}

std::vector<Edit> Injection::window_edits(const Placement& placement, const Images& images,
                                          u64 window) const {
  EditList edits(session_, placement, images);
  edits.map_window(window);
  return std::move(edits).finish();
}

Injection::Images Injection::write_images(const Placement& placement, image::LoadMarks& seen,
                                          u64 window) {
  passes_.begin("image");
  placement.mark_originals(seen);
  Images images;
  for (const image::ImagePlan& plan : placement.images()) {
    images.push_back(image_files_.end(image::write_image(image_files_.begin_next(), placement, plan,
                                                         seen, session_.debug_info(), window)));
  }
  session_.require_unchanged();
  return images;
}

model::Tallies Injection::write_recording(std::span<const Edit> edits,
                                          const ResolveOptions& resolve, const SeenCode* earlier,
                                          const Images& images) {
  session_.require_unchanged();
  perfdata::Header header = output_header(session_.recording(), plan_.compression_level);
  if (earlier) add_build_ids(header, session_, options_, *earlier, images);
  if (output_.is_stream()) image_files_.publish_early();
  const auto format = output_.is_stream() ? perfdata::Format::kPipe : perfdata::Format::kFile;
  perfdata::Writer writer(output_.file(), format, header);
  Resolvers resolvers(session_, space_, resolve);
  rewrite(session_.recording(), resolvers, edits, plan_.compression_level, writer, passes_);
  SeenCode seen = std::move(resolvers).finish();
  if (!earlier) add_build_ids(header, session_, options_, seen, images);
  writer.finish(header);
  return std::move(seen.tallies);
}

}  // namespace jitinject::inject
