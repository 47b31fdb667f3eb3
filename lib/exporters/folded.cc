// A line for each stack: its frames, outermost first and joined by ';', a space, and its weight.
#include <fmt/format.h>

#include "exporters/buffered_file.h"
#include "exporters/formats.h"
#include "exporters/named_stacks.h"

namespace jitinject::exporters {

namespace {

// flamegraph.pl and inferno take "NAME 404 17" for a line of a difference, from 404 to 17.
void hide_trailing_number(std::string& name) {
  const size_t end = name.find_last_not_of(' ') + 1;
  const size_t space = std::string_view(name).substr(0, end).find_last_not_of("0123456789.");
  if (space != std::string::npos && space + 1 < end && name[space] == ' ') name[space] = '_';
}

}  // namespace

void write_folded(const profile::Profile& profile, const io::File& file) {
  const FrameNames names(profile, [](Name& name) {
    std::ranges::replace(name.text, ';', ':');  // The format has no escapes.
    hide_trailing_number(name.text);
    name.kind = {};
  });
  const profile::StackTable stacks = names.merged();
  BufferedFile out(file);
  for (u32 stack = 0; stack < stacks.size(); ++stack) {
    std::string_view separator;
    for (const u32 frame : stacks.keys[stack]) {
      out.write(std::exchange(separator, ";"));
      out.write(names.all()[frame].text);
    }
    out.write(fmt::format(" {}\n", stacks.totals[stack].weight));
  }
  out.flush();
}

}  // namespace jitinject::exporters
