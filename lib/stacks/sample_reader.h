// The parallel half of the pass over the samples: selects them, and turns their frames into sites.
#pragma once

#include "model/tally.h"
#include "profile/profile.h"
#include "stacks/event_fields.h"
#include "stacks/sites.h"
#include "unwind/unwinder.h"

namespace jitinject::stacks {

// A stack's key has these words, then one for each label's value, then its sites, innermost first.
enum KeyWord : u8 { kPidWord, kTidWord, kProcessWord, kThreadNameWord, kFirstLabelWord };

// What all threads share while they read one recording.
struct Reading {
  const recording::Recording& recording;
  const jit::Code& code;
  const model::Functions& functions;
  const Options& options;
  const perfdata::EventLayout& event;
  std::vector<Range> times;
  EventFields fields;
  unwind::Unwinder* unwinder = nullptr;

  SiteTable sites;
  std::mutex labels_mutex;
  profile::Interner<std::string> label_values;
};

// What was read from one chunk, in its order.
struct Batch {
  struct Row {
    perfdata::SampleId id;
    i32 cpu = -1;
    u32 hash = 0;
    Range key;  // in `words`
    Bytes raw;
    u64 period = 0;
    // Where samples carry a counter's running total, that is in `period`.
    std::optional<u64> counter;
    std::optional<u64> cookie;
    bool is_deferred_part = false;  // no sample, but the user's sites for those with its cookie
    std::optional<Omissions::Filter> filtered_by;
  };

  Buffer records;
  std::vector<Row> rows;
  std::vector<u32> words;

  profile::Words key_of(const Row& row) const {
    return profile::Words(words).subspan(row.key.begin, row.key.size());
  }
};

// For one thread.
class SampleReader {
 public:
  explicit SampleReader(Reading& reading);

  void read(const recording::Chunk& chunk, Batch& batch);
  const std::unordered_map<model::ProcessId, model::Tally>& tallies() const { return tallies_; }

 private:
  void read_record(const perfdata::Record& record, u64 position, Batch& batch);
  bool read_period(const perfdata::Record& record, Batch::Row& row) const;
  std::optional<Omissions::Filter> filter() const;
  void add_owner(std::vector<u32>& key);
  void add_frames(const perfdata::Record& record, u64 position, std::vector<u32>& key);
  void add_kernel_frames(std::vector<u32>& key);
  void add_user_frames(Bytes frames, SiteFinder::Role callers, std::vector<u32>& key);

  Reading& reading_;
  const recording::Recording& recording_;
  std::set<u64> event_ids_;
  SiteFinder finder_;
  u32 unknown_site_;
  std::unordered_map<model::ProcessId, model::Tally> tallies_;
  std::vector<u64> branch_frames_;

  // Of the record being read.
  perfdata::Sample sample_;
  u64 time_ = 0;
  model::ProcessId process_ = 0;
  model::Threads::NameId thread_name_ = 0;
  model::Tally* tally_ = nullptr;
};

}  // namespace jitinject::stacks
