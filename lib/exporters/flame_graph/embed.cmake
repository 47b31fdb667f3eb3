# Joins the page, its style and its scripts into one C++ source, and sets flame_graph_page to that.
function(read_page_files variable)
  set(joined "")
  foreach(file ${ARGN})
    set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${file})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    string(APPEND joined "${text}")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

read_page_files(page page.html)
read_page_files(style style.css)
# Each script uses only those before it.
read_page_files(scripts
  elements.js chunks.js profile.js format.js sorting.js time_slices.js call_tree.js weighing.js
  named_tree.js view.js branching.js boxes.js selection.js palette.js labels.js tooltip.js
  graph_painter.js graph.js activity.js lanes.js table.js details.js heading.js warm_up.js main.js)
set(profile [=[)page"; const std::string_view jitinject::exporters::kPageBack = R"page(]=])
string(CONFIGURE "${page}" page @ONLY)

set(flame_graph_page ${CMAKE_CURRENT_BINARY_DIR}/flame_graph_page.cc)
file(CONFIGURE OUTPUT ${flame_graph_page} @ONLY CONTENT [=[
#include "exporters/flame_graph/page.h"
#pragma GCC diagnostic ignored "-Woverlength-strings"
const std::string_view jitinject::exporters::kPageFront = R"page(@page@)page";
]=])
