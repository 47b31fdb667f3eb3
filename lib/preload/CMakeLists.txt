jitinject_loaded_library(preload dl:2)
