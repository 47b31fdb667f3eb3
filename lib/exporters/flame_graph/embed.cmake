# Joins the page, its style and its scripts into one C++ source, and sets flame_graph_page to that.
foreach(file page.html style.css tree.js view.js)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/${file})
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${file} ${file})
endforeach()
set(profile [=[)page"; const std::string_view jitinject::exporters::kPageBack = R"page(]=])
string(CONFIGURE "${page.html}" page @ONLY)

set(flame_graph_page ${CMAKE_CURRENT_BINARY_DIR}/flame_graph_page.cc)
file(CONFIGURE OUTPUT ${flame_graph_page} @ONLY CONTENT [=[
#include "exporters/flame_graph/page.h"
const std::string_view jitinject::exporters::kPageFront = R"page(@page@)page";
]=])
