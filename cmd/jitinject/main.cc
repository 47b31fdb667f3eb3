#include "run.h"

int main(int argc, char** argv) { return jitinject::cli::run(argc, argv); }
