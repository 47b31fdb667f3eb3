#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "base/bytes.h"

namespace jitinject::pprof {

// A protocol buffer message, taken apart by field number. protozero only asserts that a field has
// the type asked for, so this reads each as what it is. Damage throws protozero::exception.
class Message {
 public:
  explicit Message(std::string_view bytes) : bytes_(bytes) {}

  template <class Visit>
  void for_each_part(u32 field, const Visit& visit) const {
    protozero::pbf_reader reader(std::to_address(bytes_.begin()), bytes_.size());
    while (reader.next(field, protozero::pbf_wire_type::length_delimited)) {
      const protozero::data_view part = reader.get_view();
      visit(std::string_view(part.data(), part.size()));
    }
  }

  // Repeated numbers may be packed or not.
  template <class Visit>
  void for_each_number(u32 field, const Visit& visit) const {
    protozero::pbf_reader reader(std::to_address(bytes_.begin()), bytes_.size());
    while (reader.next(field)) {
      if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        visit(reader.get_uint64());
      } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        for (const u64 number : reader.get_packed_uint64()) visit(number);
      } else {
        reader.skip();
      }
    }
  }

  // The last, or 0 if there is none.
  u64 number(u32 field) const {
    u64 last = 0;
    for_each_number(field, [&](u64 number) { last = number; });
    return last;
  }

 private:
  std::string_view bytes_;
};

}  // namespace jitinject::pprof
