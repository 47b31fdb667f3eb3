#include "analysis/table.h"

#include "catch.h"

namespace jitinject::analysis {

TEST_CASE("a table fits its width by shortening cells, and then by leaving out columns") {
  const Table table{
      .columns = {{"Self"},
                  {"Function", Column::kName},
                  {"Empty", Column::kName},
                  {"File", Column::kPath, 1}},
      .rows = {{"9.5%", "Namespace::Class::a_long_method", "", "/home/user/project/src/a.js"},
               {"10.0%", "名前", "", "b.js"}}};
  const std::vector<std::pair<size_t, std::string>> rows{
      {0,
       "\n Self  Function                         File\n"
       " 9.5%  Namespace::Class::a_long_method  /home/user/project/src/a.js\n"
       "10.0%  名前                             b.js\n"},
      {55,
       "\n Self  Function                 File\n"
       " 9.5%  Namespa..:a_long_method  ..user/project/src/a.js\n"
       "10.0%  名前                     b.js\n"},
      {24,
       "\n Self  Function\n"
       " 9.5%  Names..ong_method\n"
       "10.0%  名前\n"},
  };
  for (const auto& [width, text] : rows) CHECK(table.as_text(width) == text);
}

TEST_CASE("without a width, a very long cell is whole and does not pad the other rows") {
  const std::string name(5000, 'x');
  const Table table{.columns = {{"Function", Column::kName}, {"Self"}},
                    .rows = {{name, "1"}, {"f", "2"}}};
  const std::string text = table.as_text(0);
  CHECK(text.find(name + "     1\n") != std::string::npos);
  CHECK(text.ends_with("\nf" + std::string(124, ' ') + "2\n"));
}

TEST_CASE("in Markdown, a name stays text") {
  const std::vector<std::pair<std::string, std::string>> rows{
      {"<b>@user", "`<b>@user`"}, {"a|b", "`a\\|b`"}, {"`c``", "``` `c`` ```"}, {" d", "`  d `"}};
  for (const auto& [name, cell] : rows) {
    const Table table{.columns = {{"Function", Column::kName}}, .rows = {{name}}};
    CHECK(table.as_markdown() == "| Function |\n| :-- |\n| " + cell + " |\n");
  }
}

}  // namespace jitinject::analysis
