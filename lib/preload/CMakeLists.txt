# The library is loaded into programs of any C library and any age. So it links none, asks for no
# symbol's version, and has none of the flags that need a run-time: sanitizers, checks and -static.
set_directory_properties(PROPERTIES COMPILE_DEFINITIONS "" LINK_OPTIONS "")
string(REGEX REPLACE "-fsanitize[^ ]*" "" CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS}")
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(jitinject_preload MODULE ${sources})
target_include_directories(jitinject_preload PRIVATE ..)
target_compile_options(jitinject_preload PRIVATE
  -O2 -fno-sanitize=all -fno-exceptions -fno-rtti -fno-threadsafe-statics -fno-stack-protector
  -fno-omit-frame-pointer -fvisibility=hidden -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
# Before glibc 2.34, dlsym() is in libdl. musl takes that name for itself. A copy without symbols
# is linked, because the real one would give them versions.
file(CONFIGURE OUTPUT empty.cc CONTENT "")
add_library(jitinject_empty_libdl SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
set_target_properties(jitinject_empty_libdl PROPERTIES OUTPUT_NAME dl SOVERSION 2)
target_link_options(jitinject_empty_libdl PRIVATE -nostdlib)
# Our copies of std's templates must not stand in for a program's.
file(CONFIGURE OUTPUT exports.map CONTENT "{ local: _Z*; };")
target_link_options(jitinject_preload PRIVATE -nostdlib LINKER:--build-id,--no-as-needed,--strip-debug
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
target_link_libraries(jitinject_preload PRIVATE jitinject_empty_libdl)
set_target_properties(jitinject_preload PROPERTIES SKIP_BUILD_RPATH ON)
