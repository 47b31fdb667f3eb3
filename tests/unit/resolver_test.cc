// Inject's resolver is a second, faster way to the walker's answers. This holds the two together,
// and both to the index without any cache.
#include <fmt/format.h>
#include <sys/mman.h>

#include "base/append.h"
#include "catch.h"
#include "inject/rewrite.h"
#include "perfdata/sideband.h"
#include "session/sample_walker.h"

namespace jitinject::inject {
namespace {

constexpr u64 kStart = 1'000'000'000;
constexpr u64 kJitMemory = 0x7f00'0000'0000;
constexpr u64 kLibrary = 0x7e00'0000'0000;
constexpr u64 kWindow = 0x2000'0000'0000;
constexpr u32 kFirstPid = 100;

struct Shape {
  u64 samples;
  u64 code_size;     // The less, the more often addresses are reused.
  u64 longest_step;  // from one record's time to the next
  u64 forks_in_100;
};

class MemoryFile {
 public:
  const io::File& file() const { return file_; }
  std::string path() const { return fmt::format("/dev/fd/{}", file_.descriptor()); }

 private:
  io::File file_{memfd_create("test", 0), "a file in memory"};
};

// A recording of processes that fork, exec, map and compile at random, with a jitdump and a perf
// map.
class RandomRun {
 public:
  RandomRun(u64 seed, const Shape& shape) : dice_(seed), shape_(shape) {
    append<std::array<u32, 10>>(jitdump_, {0x4a695444, 1, 40, EM_X86_64, 0, kFirstPid});
    add_mmap(kFirstPid, Range::sized(kJitMemory, shape.code_size - 256), "//anon");
    add_mmap(kFirstPid, Range::sized(kLibrary, 4096), "/gone/library.so");
    for (u64 samples = 0; samples < shape.samples; time_ += dice_.below(shape.longest_step)) {
      if (dice_.below(100) < shape.forks_in_100) add_fork_or_exec();
      if (dice_.below(10) == 0) add_load();
      if (dice_.below(300) == 0)
        add_mmap(any_pid(), Range::sized(jit_address(), 100),
                 dice_.below(2) ? "//anon" : "/gone/over.so");
      add_sample();
      ++samples;
    }
    write_files();
  }

  session::Session open(Passes& passes) const {
    session::Options options;
    options.trust.use_recorded_paths = false;
    options.sources.grace = shape_.longest_step * 5;
    options.sources.dumps = {{files_[1].path(), kFirstPid}};
    options.sources.maps = {{files_[2].path(), kFirstPid}};
    return {recording::open_recording(std::array{files_[0].path()}, passes), options, passes};
  }

 private:
  static perfdata::Header make_header() {
    perf_event_attr attr{.type = PERF_TYPE_SOFTWARE, .size = sizeof attr};
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
    attr.sample_id_all = attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    const Bytes bytes = object_bytes(attr);
    return {{{{bytes.begin(), bytes.end()}, {1}}}, {}};
  }

  u32 any_pid() { return last_pid_ - dice_.below(std::min<u32>(last_pid_ - kFirstPid + 1, 4)); }
  u64 jit_address() { return kJitMemory + dice_.below(shape_.code_size); }

  u64 any_address() {
    const u64 kind = dice_.below(40);
    if (kind == 0) return dice_.below(2) ? -dice_.below(600) : dice_.below(3);
    return kind < 6 ? kLibrary + dice_.below(4200) : jit_address();
  }

  void add_mmap(u32 pid, Range range, std::string_view path) {
    append_mmap(records_, decoder_, {.pid = pid, .tid = pid, .range = range, .path = path}, time_);
  }

  void add_fork_or_exec() {
    Buffer body;
    const bool is_exec = last_pid_ > kFirstPid && dice_.below(4) == 0;
    const u32 parent = dice_.below(4) ? kFirstPid : any_pid();
    const u32 pid = is_exec ? last_pid_ : ++last_pid_;
    if (is_exec) append<std::array<u32, 4>>(body, {pid, pid, 'x', 0});
    if (!is_exec) append<std::array<u32, 6>>(body, {pid, parent, pid, parent});
    decoder_.append_trailer(body, {pid, pid, time_});
    perfdata::append_record(records_, is_exec ? PERF_RECORD_COMM : PERF_RECORD_FORK,
                            is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, body);
  }

  void add_load() {
    const std::string name = fmt::format("f{:06}", jitdump_.size() % 1'000'000);
    const u64 size = 1 + dice_.below(400);
    const u64 address = jit_address();
    append<std::array<u32, 2>>(jitdump_, {0, static_cast<u32>(56 + name.size() + 1 + size)});
    append<u64>(jitdump_, time_);
    append<std::array<u32, 2>>(jitdump_, {kFirstPid, kFirstPid});
    append<std::array<u64, 4>>(jitdump_, {address, address, size, jitdump_.size()});
    append_c_string(jitdump_, name);
    jitdump_.resize(jitdump_.size() + size, 0x90);
  }

  // Like real ones, most chains keep the outer frames of the one before, and some times go back.
  void add_sample() {
    if (dice_.below(5) == 0) pid_ = dice_.below(2) ? kFirstPid : any_pid();
    callers_.resize(dice_.below(8) ? callers_.size() * 3 / 4 : 0);
    for (u64 more = dice_.below(5); more > 0; --more) callers_.push_back(any_address());
    const bool is_in_kernel = dice_.below(10) == 0;
    const u64 ip = any_address();
    std::vector<u64> chain{PERF_CONTEXT_USER, ip};
    if (is_in_kernel) chain.insert(chain.begin(), {PERF_CONTEXT_KERNEL, 0xffff'ffff'8100'0000});
    chain.insert(chain.end(), callers_.rbegin(), callers_.rend());
    if (dice_.below(50) == 0 && !perfdata::is_context_marker(ip))
      chain.resize(is_in_kernel ? 2 : 0);

    Buffer body;
    const u64 time = time_ - (dice_.below(10) ? 0 : dice_.below(shape_.longest_step * 20));
    append<std::array<u64, 4>>(body, {ip, u64{pid_} << 32 | pid_, time, chain.size()});
    append_bytes(body, array_bytes(chain));
    perfdata::append_record(records_, PERF_RECORD_SAMPLE,
                            is_in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER, body);
  }

  void write_files() {
    perfdata::Writer writer(files_[0].file(), perfdata::Format::kFile, header_);
    writer.write(records_);
    writer.finish(header_);
    files_[1].file().write(jitdump_);
    for (int line = 0; line < 5; ++line)
      files_[2].file().write(text_bytes(fmt::format("{:x} 80 m{}\n", jit_address(), line)));
  }

  Dice dice_;
  Shape shape_;
  perfdata::Header header_ = make_header();
  perfdata::Decoder decoder_{header_, "made up"};
  u64 time_ = kStart;
  u32 pid_ = kFirstPid;
  u32 last_pid_ = kFirstPid;
  std::vector<u64> callers_;
  Buffer records_;
  Buffer jitdump_;
  std::array<MemoryFile, 3> files_;
};

struct WalkedFrame {
  u64 address;
  u64 time;
  model::ProcessId process;
  u32 site;
};

// Each sample's user frames, and then its ip if that is its only frame.
class FrameCollector final : public session::SampleConsumer {
 public:
  explicit FrameCollector(std::vector<WalkedFrame>& all) : all_(all) {}

  void take(const session::ResolvedSample& sample) override {
    const Bytes chain = frames_of(sample.record, sample.fields);
    const Words sites = sample.frames.last(chain.size() / sizeof(u64));
    for (size_t i = 0; i < sites.size(); ++i)
      frames_.push_back(
          {load<u64>(&chain[i * sizeof(u64)]), sample.time, sample.process, sites[i]});
  }

  void end_chunk() override {
    std::ranges::copy(std::exchange(frames_, {}), std::back_inserter(all_));
  }

  static Bytes frames_of(const perfdata::Record& record, const perfdata::Sample& fields) {
    if (!fields.user_frames.empty() || !fields.ip_is_in_user_space(record))
      return fields.user_frames;
    return {fields.ip_field(record), sizeof(u64)};
  }

 private:
  std::vector<WalkedFrame>& all_;
  std::vector<WalkedFrame> frames_;
};

// The same frames, as inject writes them.
std::vector<u64> rewritten_frames(const session::Session& session, Resolvers& resolvers,
                                  Passes& passes) {
  const MemoryFile output;
  perfdata::Writer writer(output.file(), perfdata::Format::kFile, session.recording().header());
  const u64 start = writer.offset();
  rewrite(session.recording(), resolvers, {}, 0, writer, passes);

  std::vector<u64> frames;
  perfdata::Sample fields;
  const Buffer records = output.file().read_up_to(start, writer.offset() - start);
  perfdata::for_each_record(records, [&](const perfdata::Record& record, size_t /*at*/) {
    if (record.type != PERF_RECORD_SAMPLE || !session.recording().decoder().parse(record, fields))
      return;
    const Bytes chain = FrameCollector::frames_of(record, fields);
    for (size_t at = 0; at < chain.size(); at += sizeof(u64))
      frames.push_back(load<u64>(&chain[at]));
  });
  return frames;
}

struct Comparison {
  u64 jit_frames = 0;
  u64 wrong_sites = 0;
  u64 wrong_addresses = 0;
  bool counts_agree = false;
};

Comparison compare(const RandomRun& run) {
  Passes passes;
  session::Session session = run.open(passes);
  const model::CodeIndex& index = session.code().index();
  session::SiteTable sites(session);
  std::vector<WalkedFrame> walked;
  const auto make_collector = [&] { return std::make_unique<FrameCollector>(walked); };
  const session::Coverage coverage =
      walk_samples(session, {"walk", make_collector, {}, &sites}, passes);

  const image::Placement placement = image::Placement::of_marked(
      image::sets_of(index), session.functions(), image::all_marked(index.load_count()));
  Resolvers resolvers(session, AddressSpace(session.recording(), index),
                      {&placement, Range::sized(kWindow, placement.window_size())});
  const std::vector<u64> rewritten = rewritten_frames(session, resolvers, passes);

  const std::vector<session::Site> all_sites = sites.take_all();
  Comparison result{.counts_agree = std::move(resolvers).finish().tallies == coverage.tallies};
  for (size_t i = 0; i < walked.size(); ++i) {
    const auto [address, time, process, number] = walked[i];
    const model::Resolution truth =
        index.resolve(process, address, time, index.processes().mapping_at(process, address, time));
    const session::Site& site = all_sites[number];
    u64 expected =
        perfdata::is_context_marker(address) && session.code().has_code(process) ? 0 : address;
    if (truth.span)
      expected += kWindow + placement.offset_of(truth.load()) - truth.span->range.begin;
    result.jit_frames += truth.span != nullptr;
    result.wrong_addresses += rewritten.at(i) != expected;
    result.wrong_sites += site.kind == session::Site::kJit
                              ? !truth.span || site.within != truth.span->item
                              : truth.span != nullptr;
  }
  return result;
}

void require_agreement(u64 seed, const Shape& shape, unsigned threads) {
  Comparison result;
  with_threads(threads, [&] { result = compare(RandomRun(seed, shape)); });
  CAPTURE(seed);
  REQUIRE(result.jit_frames > shape.samples / 4);
  REQUIRE(result.wrong_addresses == 0);
  REQUIRE(result.wrong_sites == 0);
  REQUIRE(result.counts_agree);
}

}  // namespace

TEST_CASE("the resolver gives the walker's answers while addresses are reused") {
  for (u64 seed = 0; seed < 12; ++seed)
    require_agreement(seed, {6000, u64{1024} << seed % 4, u64{10} << seed, 1}, 1 + (seed % 3));
}

TEST_CASE("the resolver gives the walker's answers when its caches overflow") {
  require_agreement(1, {90'000, 2 * kMiB, 1000, 0}, 1);  // with more callers than its budget
  require_agreement(2, {200'000, 4096, 1000, 50}, 1);    // with more processes than it keeps
}

}  // namespace jitinject::inject
