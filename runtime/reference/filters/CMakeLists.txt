target_sources(tilewright_reference PRIVATE list.cpp)
