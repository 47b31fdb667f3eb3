// Rows and sentences, for a terminal or as Markdown.
#pragma once

#include <string>
#include <vector>

namespace jitinject::analysis {

struct Column {
  enum Kind : unsigned char {
    kNumber,
    kWords,  // of ours
    kName,   // from the input; shortened in the middle
    kPath,   // from the input; shortened at the front
    kTag,    // from the input; shortened at the back
  };

  std::string title;
  Kind kind = kNumber;
  int dispensability = 0;  // A narrow terminal loses the highest first, and never one with 0.
};

// Text of ours, with text from the input in place of each {}.
struct Sentence {
  std::string form;
  std::vector<std::string> names;

  std::string as_text() const;
  std::string as_markdown() const;
};

struct Table {
  std::vector<Sentence> heading;
  std::vector<Column> columns;  // One that is empty in all rows is left out.
  std::vector<std::vector<std::string>> rows;
  std::vector<Sentence> footing;

  // A `width` of 0 has no limit.
  std::string as_text(size_t width) const;
  std::string as_markdown() const;
};

}  // namespace jitinject::analysis
