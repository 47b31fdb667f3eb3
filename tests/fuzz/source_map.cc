// The input is a script. Its map follows a NUL, or is in a data: URL.
#include "debuginfo/javascript.h"
#include "debuginfo/mapped_script.h"
#include "debuginfo/urls.h"
#include "fuzz.h"
#include "profile/excerpt.h"

void jitinject::fuzz::try_source_map(Bytes input) {
  using debuginfo::SourceText;
  const std::string_view text = text_to_nul(input);
  const auto script = std::make_shared<const SourceText>(std::string(text));
  std::vector<debuginfo::ScriptFunction> functions{{"", {1, 1}}};
  for (size_t at = 0; at <= text.size(); at += 1 + (text.size() / 64)) {
    debuginfo::end_of_function(text, at, 256);
    functions.push_back({std::string(text.substr(at - (at > 0), at % 3)), script->position_of(at)});
    debuginfo::first_misfit(*script, std::span(functions).last(1));
  }
  profile::excerpt_of({.name = "f"}, "", {script->lines()}, {1, 3, 100});

  const std::string json =
      debuginfo::data_in_url(debuginfo::closing_comment(text, "sourceMappingURL"))
          .value_or(std::string(as_text(input).substr(std::min(text.size() + 1, input.size()))));
  debuginfo::MapFiles files({{}, {}, {.use_recorded_paths = false}});
  for (const auto& known : {script, std::shared_ptr<const SourceText>()}) {
    const debuginfo::MappedScript mapped("/a.js", known, {json, "/", "input"}, {}, files);
    mapped.why_not_of({});
    mapped.why_not_of(functions);
    mapped.content_of("/a.ts");
    for (const debuginfo::ScriptFunction& function : functions) {
      const std::optional<Declaration> declaration = mapped.declaration_of(function);
      require(!declaration || (!declaration->name.empty() && !declaration->file.empty()));
    }
  }
}
