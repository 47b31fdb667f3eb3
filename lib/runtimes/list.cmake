# Writes the source of runtimes::by_file(), and sets runtime_list to its path. A runtime's file is
# one that opens a namespace of its own name.
file(GLOB files CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cc)
set(declarations "")
set(calls "")
foreach(file ${files})
  get_filename_component(name ${file} NAME_WE)
  file(STRINGS ${file} opening REGEX "^namespace jitinject::runtimes::${name} ")
  if(opening)
    string(APPEND declarations "namespace ${name} { std::span<const Runtime> all(); }\n")
    string(APPEND calls "${name}::all(), ")
  endif()
endforeach()

set(runtime_list ${CMAKE_CURRENT_BINARY_DIR}/runtime_list.cc)
file(CONFIGURE OUTPUT ${runtime_list} @ONLY CONTENT [=[
#include "runtimes/runtimes.h"
namespace jitinject::runtimes {
@declarations@
std::vector<std::span<const Runtime>> by_file() { return {@calls@}; }
}
]=])
