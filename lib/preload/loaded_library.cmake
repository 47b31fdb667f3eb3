# jitinject_loaded_library(NAME LIBRARY:VERSION...) makes the sources of the current folder into a
# library that is loaded into programs of any C library and any age. So it links none, asks for no
# symbol's version, and has none of the flags that need a run-time: sanitizers, checks and -static.
macro(jitinject_loaded_library name)
  set_directory_properties(PROPERTIES COMPILE_DEFINITIONS "" LINK_OPTIONS "")
  string(REGEX REPLACE "-fsanitize[^ ]*" "" CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS}")
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(jitinject_${name} MODULE ${sources})
  target_include_directories(jitinject_${name} PRIVATE ..)
  target_compile_options(jitinject_${name} PRIVATE
    -O2 -fno-sanitize=all -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector
    -fno-omit-frame-pointer -fvisibility=hidden -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS
    $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mno-outline-atomics>)
  # Our copies of std's templates must not stand in for a program's.
  file(CONFIGURE OUTPUT exports.map CONTENT "{ local: _Z*; };")
  target_link_options(jitinject_${name} PRIVATE -nostdlib LINKER:--build-id,--no-as-needed,--strip-debug
                      LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
  set_target_properties(jitinject_${name} PROPERTIES SKIP_BUILD_RPATH ON)

  # Before glibc 2.34, libdl and libpthread have functions of their own. musl takes those names for
  # itself. Copies without symbols are linked, because the real ones would give them versions.
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  foreach(needed ${ARGN})
    string(REGEX MATCH "(.+):(.+)" ignored ${needed})
    set(empty jitinject_${name}_empty_${CMAKE_MATCH_1})
    add_library(${empty} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
    set_target_properties(${empty} PROPERTIES OUTPUT_NAME ${CMAKE_MATCH_1} SOVERSION ${CMAKE_MATCH_2})
    target_link_options(${empty} PRIVATE -nostdlib)
    target_link_libraries(jitinject_${name} PRIVATE ${empty})
  endforeach()
endmacro()

# jitinject_embed(NAME VARIABLE) writes NAME_library.cc, in which launch::VARIABLE has the bytes of
# that library, or none if it is not built.
function(jitinject_embed name variable)
  if(TARGET jitinject_${name})
    set(library $<TARGET_FILE:jitinject_${name}>)
  endif()
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed.cmake)
  add_custom_command(
    OUTPUT ${name}_library.cc
    COMMAND ${CMAKE_COMMAND} -DLIBRARY=${library} -DVARIABLE=${variable} -DSOURCE=${name}_library.cc -P ${script}
    DEPENDS ${library} ${script})
endfunction()
