# Only the JDK's headers are needed, and they are the same for all machines.
find_program(JAVAC javac NO_CMAKE_FIND_ROOT_PATH)
if(JAVAC)
  file(REAL_PATH ${JAVAC} javac)
  cmake_path(SET home_of_javac NORMALIZE ${javac}/../..)
endif()
find_path(JITINJECT_JDK include/jvmticmlr.h HINTS ENV JAVA_HOME /usr/lib/jvm/default-java ${home_of_javac}
          NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH DOC "The JDK whose headers the agent is built with, or OFF")
if(NOT JITINJECT_JDK)
  message(WARNING "No JDK was found, so the JVM's agent is left out. Java is then named only from the "
                  "JVM's own map, without lines, inlined methods or interpreted ones. Set JAVA_HOME to get it.")
  return()
endif()

jitinject_loaded_library(agent dl:2 pthread:0)
target_include_directories(jitinject_agent SYSTEM PRIVATE ${JITINJECT_JDK}/include ${JITINJECT_JDK}/include/linux)
# The JVM unloads an agent that could not be attached, whose thread may still be running.
target_link_options(jitinject_agent PRIVATE LINKER:-z,nodelete)
set_target_properties(jitinject_agent PROPERTIES OUTPUT_NAME jitinject-jvmti
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
