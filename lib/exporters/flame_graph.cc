// One HTML file: the page under flame_graph/, with the profile in it as JSON.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "exporters/buffered_file.h"
#include "exporters/flame_graph/page.h"
#include "exporters/formats.h"
#include "exporters/named_stacks.h"

namespace jitinject::exporters {
namespace {

// Without '<', nothing can end the script element or open a comment in it.
std::string json_string(const std::string& text) {
  std::string safe;
  for (const char c :
       nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace))
    safe += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return safe;
}

// As the class Stacks in tree.js reads them.
void write_coded_stacks(const profile::StackTable& stacks, BufferedFile& out) {
  Words previous;
  for (u32 stack = 0; stack < stacks.size(); ++stack) {
    const Words frames = stacks.keys[stack];
    const size_t shared = std::ranges::mismatch(frames, previous).in1 - frames.begin();
    out.write(fmt::format("{}{},{},{}", stack ? ",\n" : "", stacks.totals[stack].weight, shared,
                          frames.size() - shared));
    for (const u32 frame : frames.subspan(shared)) out.write(fmt::format(",{}", frame));
    previous = frames;
  }
}

}  // namespace

void write_flame_graph(const profile::Profile& profile, const io::File& file) {
  const FrameNames names(profile);
  const std::string measure =
      profile.formula ? fmt::format("{} in {}", *profile.formula, profile.event) : profile.event;
  BufferedFile out(file);
  out.write(kPageFront);
  out.write(fmt::format(R"({{"title":{},"measure":{},"unit":{},"names":[)",
                        json_string(profile.title), json_string(measure),
                        json_string(profile.unit)));
  std::string kinds;
  for (const Name& name : names.all()) {
    out.write((kinds.empty() ? "" : ",\n") + json_string(name.text));
    kinds += std::to_string(static_cast<int>(name.kind));
  }
  out.write(fmt::format(R"(],"kinds":"{}","stacks":[)", kinds));
  write_coded_stacks(names.merged(), out);
  out.write("]}");
  out.write(kPageBack);
  out.flush();
}

}  // namespace jitinject::exporters
