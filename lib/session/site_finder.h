#pragma once

#include "base/prefetch.h"
#include "model/last_mapping.h"
#include "session/sites.h"

namespace jitinject::session {

// What the frames of one call chain turned out to be.
struct ChainCounts {
  u32 named = 0;
  u32 jit = 0;
  u32 in_code = 0;
  u32 junk = 0;
  bool has_caller = false;  // Its second frame is in code.
};

// One thread's way from addresses to sites.
class SiteFinder {
 public:
  enum Use : u8 { kRunning, kReturn, kKernelRunning, kKernelReturn };

  struct alignas(32) Found {
    u64 key = 0;
    u64 from_time = 0;
    u64 duration = 0;
    u32 site = 0;
    u32 process : 27 = 0;
    u32 use : 2 = 0;
    u32 class_bits : 3 = 0;

    model::AddressClass address_class() const {
      return static_cast<model::AddressClass>(class_bits);
    }
  };

  // Without a table it gives only the classes of addresses, which is quicker.
  SiteFinder(const Session& session, SiteTable* table);

  const Found& find(model::ProcessId process, u64 address, u64 time, Use use) {
    Found& found = slot(process, address, use);
    const bool is_known = found.key == address && time - found.from_time < found.duration &&
                          found.process == process && found.use == use;
    if (!is_known) [[unlikely]]
      found = look_up(process, address, time, use);
    return found;
  }

  // Starts fetching what find_chain() will need. Wrong bytes do no harm.
  void prefetch_chain(model::ProcessId process, Bytes chain) {
    // The outer frames are in the memo.
    constexpr size_t kInnerFrames = 8;
    if (chain.size() < kInnerFrames * sizeof(u64)) return;
    fetch_soon(&slot(process, load<u64>(chain.data()), kRunning));
    for (size_t i = 1; i < kInnerFrames; ++i)
      fetch_soon(&slot(process, load<u64>(&chain[i * sizeof(u64)]), kReturn));
  }

  // Appends the sites of a chain in user space, which is not empty. `callers` says what the
  // addresses after the first are.
  ChainCounts find_chain(model::ProcessId process, Bytes chain, u64 time, Use callers,
                         std::vector<u32>& sites);

 private:
  // The callers in the last chain, outermost first. The next mostly has the same outer ones.
  struct Memo {
    struct Frame {
      u64 address = 0;
      u64 counts = 0;  // of this frame and all further out, 16 bits for each
      u32 site = 0;
    };

    model::ProcessId process = 0;
    Use use = kReturn;
    Range times;
    std::vector<Frame> frames;  // It only grows, so that no frame is cleared in vain.
    size_t depth = 0;
  };

  // Running addresses seldom repeat, and would push out the return addresses, which do.
  Found& slot(model::ProcessId process, u64 address, Use use) {
    return cache_[hash_bits(address + process, slot_bits_) | (use & 1U) << slot_bits_];
  }
  // A miss is rare, so it stays out of the flattened walk.
  [[gnu::noinline]] Found look_up(model::ProcessId process, u64 address, u64 time, Use use);
  u32 add_user_site(const model::Resolution& resolution, u64 address, bool is_return);

  const model::CodeIndex& index_;
  const model::SpanIndex& ksymbols_;
  std::unique_ptr<model::FunctionReader> functions_;
  SiteTable* table_;
  unsigned slot_bits_;
  BigArray<Found> cache_;
  Memo memo_;
  model::LastMapping last_mapping_;
};

}  // namespace jitinject::session
