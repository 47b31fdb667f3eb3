// All that a run writes: recordings, images, reports, exports and standard output.
//
// - No output is a file that the run reads, or another output. That is checked whenever one is
//   about to be written, and again at the end, since files to read are found along the way.
// - All are written and closed before the first gets its name. Then all get theirs, or none does.
#pragma once

#include <list>
#include <memory>
#include <optional>

#include "io/renames.h"

namespace jitinject::io {

struct OutputKind {
  std::string_view role;   // for messages
  bool is_binary = false;  // and so never goes to a terminal
  mode_t mode = kSharedMode;
};
// These two can hold a process's memory. The others hold only names, and are made to be shared.
constexpr OutputKind kRecordingOutput{"the recording", true, kPrivateMode};
constexpr OutputKind kImageOutput{"the image", true, kPrivateMode};
constexpr OutputKind kReportOutput{"the report"};
constexpr OutputKind kTextOutput{"the text"};

// Whether an output at `path` is written as it is: "-", a descriptor, a FIFO or a device.
bool names_stream(const std::string& path);
bool names_standard_output(const std::string& path);

class Outputs;

// A file that is written under a temporary name, or else a stream.
class Output {
 public:
  bool is_stream() const { return stream_.has_value(); }
  // To write to, until discard(). An output whose file is never asked for does not appear.
  const File& file();
  // Forgets what was written, which a stream must not have seen.
  void discard();

  // For one that is named after its contents. `path` is in the same folder as before.
  void rename(std::filesystem::path path) { path_ = std::move(path); }
  // What is at the path will become PATH.old, and so may be the recording that is read, `input`.
  void keep_old(const std::filesystem::path& input);
  // Makes the output a folder, with the written file under `name`, and copies of `subfolders`.
  void make_folder(std::string name, const std::vector<std::filesystem::path>& subfolders);

 private:
  friend class Outputs;
  struct Copy {
    std::filesystem::path to;
    std::unique_ptr<TemporaryPath> temporary;
  };

  Output(const Outputs& all, const std::string& path, OutputKind kind, bool is_stream);
  std::filesystem::path old_path() const { return path_.string() + ".old"; }
  // Every path at which publishing it replaces something.
  std::vector<std::filesystem::path> paths() const;
  const File& open();
  void close();
  void publish(Renames& renames);

  const Outputs* all_;
  std::string name_;  // for messages
  std::filesystem::path path_;
  OutputKind kind_;
  std::optional<File> stream_;
  std::unique_ptr<PendingFile> pending_;
  bool is_written_ = false;
  bool keeps_old_ = false;
  bool replaces_input_ = false;
  std::string name_in_folder_;  // empty unless the output is a folder
  std::vector<Copy> copies_;
};

class Outputs {
 public:
  // Throws at once if the output cannot be made.
  Output& add(const std::string& path, OutputKind kind);
  // Likewise, but a folder at `path` is not refused yet: see keep_old() and make_folder().
  Output& add_file_or_folder(const std::string& path, OutputKind kind);

  // For a file that a stream's reader needs before the stream ends. A failed run takes it back.
  void publish_early(Output& output);
  // In the reverse of the order in which they were added.
  void publish();

 private:
  friend class Output;
  Output& add(Output output);
  void require_distinct() const;

  std::list<Output> outputs_;  // the last added first
  Renames renames_;
};

}  // namespace jitinject::io
