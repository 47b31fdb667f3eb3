#include <fmt/format.h>

#include "base/text.h"
#include "inject/whole_image.h"
#include "messages.h"
#include "shared_flags.h"

namespace jitinject::cli {
namespace {

class ImageCommand final : public Command {
 public:
  ImageCommand()
      : Command("image", {"image INPUT... -o FILE [OPTION...]"},
                "Writes one ELF file with every function of some dumps, perf maps or recordings.") {
    add_value("-o,--output", "FILE", "The ELF file; - is standard output.", output_);
    add_verbose_flag();
    add_source_flags(*this, options_);
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    if (operands.empty() || output_.empty())
      throw UsageError("image needs at least one input, and -o FILE");
    inputs_ = operands;
  }

  ExitCode run(Passes& passes) override {
    io::Outputs outputs;
    io::Output& output = outputs.add(output_, io::kImageOutput);
    const inject::WholeImage image = inject::write_whole_image(inputs_, output, options_, passes);
    outputs.publish();
    std::ranges::for_each(image.warnings, warn);
    if (verbose || is_interactive())
      say(fmt::format("wrote {} with {}", output_, counted(image.functions, "function")));
    return kSuccess;
  }

 private:
  Arguments inputs_;
  std::string output_;
  session::Options options_;
};

}  // namespace

std::unique_ptr<Command> make_image_command() { return std::make_unique<ImageCommand>(); }

}  // namespace jitinject::cli
