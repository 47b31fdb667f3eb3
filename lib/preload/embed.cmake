# Run as a script: writes the bytes of LIBRARY, if there is one, into the C++ source SOURCE.
if(LIBRARY)
  file(READ ${LIBRARY} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
endif()
file(WRITE ${SOURCE} "#include \"launch/libraries.h\"
static const unsigned char ${VARIABLE}Bytes[] = {${bytes}0};
const jitinject::Bytes jitinject::launch::${VARIABLE}(${VARIABLE}Bytes, sizeof ${VARIABLE}Bytes - 1);
")
