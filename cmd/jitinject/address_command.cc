#include <fmt/format.h>

#include <iostream>

#include "base/text.h"
#include "command.h"
#include "image/translator.h"
#include "io/outputs.h"
#include "messages.h"
#include "values.h"

namespace jitinject::cli {
namespace {

class AddressCommand final : public Command {
 public:
  AddressCommand()
      : Command("address", {"address IMAGE [ADDRESS...] [OPTION...]"},
                "Translates between an image's addresses and those at which its code ran.") {
    add_flag("-r,--runtime", from_runtime_,
             "The addresses are run-time addresses. Every function that was there is listed.");
    add_value("--pid", "PID", "List only this process's functions.",
              [this](Text pid) { pid_ = parse_count(pid, 0, UINT32_MAX); });
    add_common_flags();
  }

  void accept(const Arguments& operands) override {
    if (operands.empty()) throw UsageError("address needs an image");
    image_ = operands.front();
    addresses_.assign(operands.begin() + 1, operands.end());
    for (const std::string& address : addresses_) {
      if (!parse_hex(address))
        throw UsageError(fmt::format("'{}' is not a hexadecimal address", address));
    }
  }

  ExitCode run(Passes& /*passes*/) override {
    const image::Translator translator(image::read_address_table(io::File::open(image_)));
    io::Outputs outputs;
    const io::File& out = outputs.add("-", io::kTextOutput).file();
    bool found_all = true;
    for (const std::string& address : addresses_) found_all &= translate(translator, address, out);
    for (std::string address; addresses_.empty() && std::cin >> address;)
      found_all &= translate(translator, address, out);
    outputs.publish();
    return found_all ? kSuccess : kFailure;
  }

 private:
  bool translate(const image::Translator& translator, const std::string& text,
                 const io::File& out) const {
    std::vector<image::Location> locations;
    if (const std::optional<u64> address = parse_hex(text)) {
      locations =
          from_runtime_ ? translator.from_runtime(*address) : translator.from_image(*address);
    }
    std::erase_if(locations, [&](const image::Location& location) {
      return pid_ && location.row.pid != *pid_;
    });
    if (locations.empty()) say(fmt::format("{}: no function at {}", image_, text));
    for (const auto& [row, name, offset] : locations) {
      print(out, fmt::format("{:#x}\t{:#x}\t{}\t{}\t{}+{:#x}\n", row.image_address + offset,
                             row.runtime_address + offset, row.pid, seconds(row.load_time),
                             printable(name), offset));
    }
    return !locations.empty();
  }

  std::string image_;
  Arguments addresses_;
  bool from_runtime_ = false;
  std::optional<u32> pid_;
};

}  // namespace

std::unique_ptr<Command> make_address_command() { return std::make_unique<AddressCommand>(); }

}  // namespace jitinject::cli
