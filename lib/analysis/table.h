// Rows and sentences, for a terminal or as Markdown.
#pragma once

#include <string>
#include <vector>

namespace jitinject::analysis {

struct Column {
  enum Kind : unsigned char {
    kNumber,
    kWords,       // of ours
    kName,        // from the input; shortened in the middle
    kScopedName,  // from the input; shortened at the front, unless it has arguments
    kPath,        // from the input; shortened at the front
    kTag,         // from the input; shortened at the back
  };

  std::string title;
  Kind kind = kNumber;
  int dispensability = 0;  // A narrow terminal loses the highest first, and never one with 0.
  bool is_minor = false;   // Where room is short, it gets less than the other columns of text.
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
  size_t usual_width = 0;
  size_t most_markdown = 0;  // in bytes; 0 is no limit

  // A `width` of 0 means the usual one, and if that is 0 too there is no limit.
  std::string as_text(size_t width) const;
  std::string as_markdown() const;
};

}  // namespace jitinject::analysis
