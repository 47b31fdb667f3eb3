#include "analysis/pairing.h"

#include "catch.h"

namespace jitinject::analysis {
namespace {

Candidate at(std::string name, std::string file, u32 line = 0, double share = 0.1,
             std::string variant = {}) {
  return {{.name = std::move(name),
           .file = std::move(file),
           .line = line,
           .variant = std::move(variant),
           .kind = CodeKind::kJit},
          share};
}

}  // namespace

TEST_CASE("a later run's functions get the numbers of the same functions in an earlier one") {
  struct Row {
    std::string_view what;
    std::vector<Candidate> earlier;
    std::vector<Candidate> later;
    std::vector<u32> numbers;
  };
  const std::vector<Row> rows{
      {"another folder, and other lines",
       {at("f", "/old/a.js", 1), at("g", "/old/a.js", 9)},
       {at("g", "/new/a.js", 30), at("f", "/new/a.js", 5)},
       {1, 0}},
      {"a new function", {at("f", "/a.js")}, {at("h", "/a.js"), at("f", "/a.js")}, {1, 0}},
      {"files of one name, by the longest common end of their paths",
       {at("f", "/old/a/index.js"), at("f", "/old/b/index.js")},
       {at("f", "/new/b/index.js"), at("f", "/new/a/index.js")},
       {1, 0}},
      {"a bundle with a hash in its name, by its functions",
       {at("f", "/app.1a.js"), at("g", "/app.1a.js")},
       {at("g", "/app.2b.js"), at("f", "/app.2b.js")},
       {1, 0}},
      {"one shared name does not make two files one",
       {at("main", "/a.js")},
       {at("main", "/b.js")},
       {1}},
      {"a library of another version",
       {at("f", "/lib/libz.so.1.2")},
       {at("f", "/lib/libz.so.1.3")},
       {0}},
      {"a file that only one run knows", {at("W.f", "")}, {at("W.f", "W.java")}, {0}},
      {"namesakes that have all moved alike",
       {at("(anonymous)", "/a.js", 10), at("(anonymous)", "/a.js", 20),
        at("(anonymous)", "/a.js", 45)},
       {at("(anonymous)", "/a.js", 55), at("(anonymous)", "/a.js", 30),
        at("(anonymous)", "/a.js", 20)},
       {2, 1, 0}},
      {"a new namesake, by how far its neighbour has moved",
       {at("f", "/a.js", 10), at("(anonymous)", "/a.js", 12)},
       {at("(anonymous)", "/a.js", 12), at("f", "/a.js", 40), at("(anonymous)", "/a.js", 42)},
       {2, 0, 1}},
      {"namesakes without lines, by their variants",
       {at("f", "", 0, 0.5, "AAAAAA"), at("f", "", 0, 0.1, "BBBBBB")},
       {at("f", "", 0, 0.5, "BBBBBB"), at("f", "", 0, 0.1, "AAAAAA")},
       {1, 0}},
      {"namesakes with nothing in common, by their shares",
       {at("f", "", 0, 0.1, "0x10"), at("f", "", 0, 0.5, "0x20")},
       {at("f", "", 0, 0.4, "0x30"), at("f", "", 0, 0.2, "0x40")},
       {1, 0}},
  };
  for (const auto& [what, earlier, later, numbers] : rows) {
    CAPTURE(what);
    Pairing pairing;
    pairing.add_run(earlier);
    CHECK(pairing.add_run(later) == numbers);
  }
}

}  // namespace jitinject::analysis
