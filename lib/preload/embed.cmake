# Run as a script: writes the bytes of LIBRARY into the C++ source SOURCE.
file(READ ${LIBRARY} hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(WRITE ${SOURCE} "#include \"launch/run_folder.h\"
static const unsigned char kPreloadBytes[] = {${bytes}};
const jitinject::Bytes jitinject::launch::kPreloadLibrary(kPreloadBytes);
")
