target_sources(tilewright_ir PRIVATE list.cpp)
