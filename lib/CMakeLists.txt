# Each folder is one library, and links those that it needs. docs/architecture.md says which it
# may include, and scripts/check_layers.py holds it to that.
function(jitinject_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE;EXCLUDE;GENERATED;DEFINE")
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cc)
  list(REMOVE_ITEM sources ${arg_EXCLUDE} "")
  set(target jitinject_${name})
  add_library(${target} STATIC ${sources} ${arg_GENERATED})
  list(TRANSFORM arg_USES PREPEND jitinject_)
  target_compile_definitions(${target} PRIVATE ${arg_DEFINE})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC ${arg_USES} dependency::fmt PRIVATE ${arg_PRIVATE})
endfunction()

include(page/embed.cmake)
include(preload/loaded_library.cmake)
include(runtimes/list.cmake)

add_subdirectory(preload)
add_subdirectory(agent)
jitinject_embed(preload kPreloadLibrary)
jitinject_embed(agent kAgentLibrary)

if(JITINJECT_SANITIZE MATCHES "thread")
  jitinject_library(base PRIVATE dependency::xxhash Threads::Threads
                    EXCLUDE base/parallel_tbb.cc)
else()
  jitinject_library(base PRIVATE dependency::tbb dependency::xxhash Threads::Threads
                    EXCLUDE base/parallel_threads.cc)
endif()
jitinject_library(io        USES base PRIVATE dependency::zstd dependency::zlib dependency::lzma
                            dependency::protozero DEFINE ZLIB_CONST)
jitinject_library(perfdata  USES base io PRIVATE dependency::zstd)
jitinject_library(jitdump   USES base PRIVATE dependency::libdw)
jitinject_library(elf       USES base PRIVATE dependency::libelf dependency::libdw dependency::zstd
                            dependency::deflate)
jitinject_library(dwarf     USES base PRIVATE dependency::libdw)
jitinject_library(wasm      USES elf)
jitinject_library(runtimes  USES base GENERATED ${runtime_list})
jitinject_library(model     USES base)
jitinject_library(recording USES perfdata model)
jitinject_library(dso       USES recording elf dwarf PRIVATE dependency::zlib dependency::libiberty
                            dependency::libdw)
jitinject_library(jit       USES dso jitdump wasm runtimes)
jitinject_library(guests    USES jit PRIVATE dependency::libdw)
jitinject_library(debuginfo USES guests PRIVATE dependency::simdjson)
jitinject_library(image     USES debuginfo PRIVATE dependency::xxhash)
jitinject_library(unwind    USES dso jitdump runtimes)
jitinject_library(session   USES debuginfo unwind)
jitinject_library(streaming USES session)
jitinject_library(inject    USES streaming image)
jitinject_library(launch    USES session PRIVATE Threads::Threads
                            GENERATED ${CMAKE_CURRENT_BINARY_DIR}/preload_library.cc
                                      ${CMAKE_CURRENT_BINARY_DIR}/agent_library.cc)
jitinject_library(advice    USES session PRIVATE dependency::json)
jitinject_library(profile   USES advice)
jitinject_library(pprof     USES profile PRIVATE dependency::protozero dependency::json)
jitinject_library(collect   USES streaming pprof)
jitinject_library(exporters USES profile)
jitinject_library(analysis  USES profile PRIVATE dependency::json)
jitinject_library(page      USES exporters analysis PRIVATE dependency::json
                            GENERATED ${flame_graph_page})
