// Prints what Sysprof's own reader finds in a capture, as lines of fields with tabs between.
#include <sysprof-capture.h>

#include <iostream>
#include <map>
#include <string>

int main(int count, char** arguments) {
  SysprofCaptureReader* reader = count == 2 ? sysprof_capture_reader_new(arguments[1]) : nullptr;
  if (!reader) return 1;
  std::cout << "times\t" << sysprof_capture_reader_get_start_time(reader) << '\t'
            << sysprof_capture_reader_get_end_time(reader) << '\n';
  std::map<SysprofCaptureAddress, std::string> names;
  for (auto type = SYSPROF_CAPTURE_FRAME_SAMPLE; sysprof_capture_reader_peek_type(reader, &type);) {
    if (const SysprofCaptureJitmap* symbols = sysprof_capture_reader_read_jitmap(reader)) {
      SysprofCaptureJitmapIter next{};
      sysprof_capture_jitmap_iter_init(&next, symbols);
      SysprofCaptureAddress address = 0;
      for (const char* name = nullptr; sysprof_capture_jitmap_iter_next(&next, &address, &name);)
        names[address] = name;
    } else if (const SysprofCaptureProcess* process = sysprof_capture_reader_read_process(reader)) {
      std::cout << "process\t" << process->frame.pid << '\t' << process->cmdline << '\n';
    } else if (const SysprofCaptureSample* sample = sysprof_capture_reader_read_sample(reader)) {
      std::cout << "sample\t" << sample->frame.pid << '\t' << sample->frame.time;
      for (unsigned i = 0; i < sample->n_addrs; ++i) std::cout << '\t' << names[sample->addrs[i]];
      std::cout << '\n';
    } else {
      return 1;
    }
  }
}
