# Bundles the viewer's modules, and puts them and the style into the page. flame_graph_page is the
# C++ source that holds the result. The build runs this file again as a script, with PAGE set.
set(viewer ${CMAKE_CURRENT_LIST_DIR}/viewer)
if(NOT CMAKE_SCRIPT_MODE_FILE)
  find_program(ESBUILD esbuild REQUIRED)
  file(GLOB viewer_files CONFIGURE_DEPENDS ${viewer}/*)
  set(flame_graph_page ${CMAKE_CURRENT_BINARY_DIR}/flame_graph_page.cc)
  add_custom_command(
    OUTPUT ${flame_graph_page}
    COMMAND ${CMAKE_COMMAND} -DESBUILD=${ESBUILD} -DPAGE=${flame_graph_page} -P ${CMAKE_CURRENT_LIST_FILE}
    DEPENDS ${viewer_files} ${CMAKE_CURRENT_LIST_FILE})
  return()
endif()

cmake_policy(VERSION 3.22)
# The global `viewer` has what main.js exports, through which tests and benchmarks drive the page.
execute_process(COMMAND ${ESBUILD} main.js --bundle --global-name=viewer --log-level=warning
                WORKING_DIRECTORY ${viewer} OUTPUT_VARIABLE scripts COMMAND_ERROR_IS_FATAL ANY)
file(READ ${viewer}/style.css style)
file(READ ${viewer}/page.html page)
set(profile [=[)page"; const std::string_view jitinject::page::kPageBack = R"page(]=])
string(CONFIGURE "${page}" page @ONLY)
file(WRITE ${PAGE} "#include \"page/template.h\"
#pragma GCC diagnostic ignored \"-Woverlength-strings\"
const std::string_view jitinject::page::kPageFront = R\"page(${page})page\";
")
