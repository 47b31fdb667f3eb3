find_package(Catch2 REQUIRED)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cc)
add_executable(unit-tests ${unit_sources})
target_compile_options(unit-tests PRIVATE -O0)
target_link_libraries(unit-tests PRIVATE jitinject_inject jitinject_collect jitinject_page Catch2::Catch2WithMain)
add_test(NAME unit COMMAND unit-tests)

# The end-to-end tests are in Python, so that their inputs are built by other code than reads them.
find_program(PYTEST NAMES pytest-3 pytest)
if(PYTEST)
  set(JITINJECT_TESTS "" CACHE STRING "Which end-to-end tests to run, as for pytest -m")
  set(selection ${JITINJECT_TESTS})
  if(JITINJECT_SANITIZE AND selection)
    set(selection "(${selection}) and not unsanitized")
  elseif(JITINJECT_SANITIZE)
    set(selection "not unsanitized")
  endif()
  # Many tests wait for a program or a signal, and one more worker fills those gaps.
  include(ProcessorCount)
  ProcessorCount(cores)
  math(EXPR workers "${cores} + 1")
  add_test(NAME end-to-end COMMAND ${PYTEST} -q -n ${workers} "-m=${selection}"
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(end-to-end PROPERTIES
    ENVIRONMENT "JITINJECT_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1")
else()
  message(WARNING "pytest was not found, so only the unit tests will run")
endif()

add_executable(filter-benchmark EXCLUDE_FROM_ALL bench/filter.cc)
target_link_libraries(filter-benchmark PRIVATE jitinject_inject)

# ThreadSanitizer would find nothing in it, as it has one thread.
if(NOT JITINJECT_SANITIZE MATCHES thread)
  add_subdirectory(fuzz)
endif()
