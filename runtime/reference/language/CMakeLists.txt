target_sources(tilewright_reference PRIVATE list.cpp scalar.cpp structure.cpp)
