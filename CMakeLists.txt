cmake_minimum_required(VERSION 3.22)
project(jitinject VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Names the JIT frames of perf recordings, with one ELF image")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# One translation unit for each folder more than halves the time of a full build.
option(CMAKE_UNITY_BUILD "Compile each folder as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(BUILD_TESTING "Build the tests" ON)
set(JITINJECT_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")
set(JITINJECT_STATIC_LIBRARIES "" CACHE PATH "For a static program, what scripts/static-libraries made")
option(JITINJECT_WERROR "Treat warnings as errors" OFF)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${JITINJECT_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 gives it for any "text" + std::string (bug 105329).
endif()
# Objects then do not depend on where the sources are, so all checkouts can share a compiler cache.
add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_compile_definitions(_FILE_OFFSET_BITS=64)
if(JITINJECT_SANITIZE)
  add_compile_options(-fsanitize=${JITINJECT_SANITIZE} -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${JITINJECT_SANITIZE})
endif()

include(third_party/dependencies.cmake)
add_subdirectory(lib)
add_subdirectory(cmd)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
