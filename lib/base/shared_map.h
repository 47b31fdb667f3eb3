#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <deque>

#include "base/parallel.h"

namespace jitinject {

// A map that all workers read and add to without a lock. It is a trie of the keys' hashes, in which
// each node holds an entry, so it grows without moving any. TBB has such a map, but
// ThreadSanitizer cannot see into it.
template <class Key, class Value>
class SharedMap {
 public:
  // It holds any number of entries, but is quickest up to this many.
  explicit SharedMap(size_t expected)
      : root_bits_(std::bit_width(expected | 1)), roots_(size_t{1} << root_bits_) {}

  // Workers that come with a new key at once may each make a value. All then get the same one.
  template <class Make>
  const Value& find_or_add(const Key& key, u64 hash, const Make& make) {
    std::atomic<Node*>* link = &roots_[hash_bits(hash, root_bits_)];
    Node* made = nullptr;
    for (u64 turns = std::rotl(hash_bits(hash, 64), root_bits_);; turns = std::rotl(turns, 1)) {
      Node* node = link->load(std::memory_order_acquire);
      if (!node) {
        if (!made) made = &nodes_.local().emplace_back(key, make());
        if (link->compare_exchange_strong(node, made, std::memory_order_acq_rel))
          return made->value;
      }
      if (node->key == key) return node->value;
      link = &node->children[turns >> 63];
    }
  }

  // Calls visit(key, value) for every value that was made, also for those that nobody got.
  template <class Visit>
  void for_each(const Visit& visit) {
    nodes_.for_each([&](const std::deque<Node>& nodes) {
      for (const Node& node : nodes) visit(node.key, node.value);
    });
  }

 private:
  struct Node {
    Node(const Key& its_key, Value its_value) : key(its_key), value(std::move(its_value)) {}

    Key key;
    Value value;
    std::array<std::atomic<Node*>, 2> children{};
  };

  unsigned root_bits_;
  std::vector<std::atomic<Node*>> roots_;
  PerWorker<std::deque<Node>> nodes_;
};

// Numbers distinct values for all workers. The numbers depend on their timing, and must not reach
// a file.
template <class T>
class SharedNumbering {
 public:
  explicit SharedNumbering(size_t expected) : numbers_(expected) {}

  u32 add(const T& value) {
    return numbers_.find_or_add(value, value.hash(), [&] { return count_++; });
  }

  // By their numbers, a few of which nobody got. For when nothing is being added.
  std::vector<T> all() {
    std::vector<T> values(count_);
    numbers_.for_each([&](const T& value, u32 number) { values[number] = value; });
    return values;
  }

 private:
  SharedMap<T, u32> numbers_;
  std::atomic<u32> count_ = 0;
};

}  // namespace jitinject
