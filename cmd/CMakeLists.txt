file(GLOB sources CONFIGURE_DEPENDS jitinject/*.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(jitinject_cli STATIC ${sources})
target_include_directories(jitinject_cli PUBLIC jitinject)
target_compile_definitions(jitinject_cli PRIVATE JITINJECT_VERSION="${PROJECT_VERSION}")
target_link_libraries(jitinject_cli PUBLIC jitinject_inject jitinject_collect jitinject_page
                      jitinject_launch dependency::cli11
                      PRIVATE Threads::Threads)

add_executable(jitinject jitinject/main.cc)
target_link_libraries(jitinject PRIVATE jitinject_cli)

add_executable(jitinject-manual manual/main.cc)
target_link_libraries(jitinject-manual PRIVATE jitinject_cli)
set_source_files_properties(manual/main.cc PROPERTIES COMPILE_OPTIONS -O0)  # to compile CLI11 quickly
add_custom_command(
  OUTPUT jitinject.1 jitinject.bash _jitinject
  COMMAND jitinject-manual man > jitinject.1
  COMMAND jitinject-manual bash > jitinject.bash
  COMMAND jitinject-manual zsh > _jitinject
  DEPENDS jitinject-manual)
add_custom_target(manual ALL DEPENDS jitinject.1 jitinject.bash _jitinject)

include(install.cmake)
