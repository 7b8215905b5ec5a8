target_sources(tilewright_ir PRIVATE list.cpp promotion.cpp scalar.cpp structure.cpp)
