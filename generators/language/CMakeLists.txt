target_sources(tilewright_operators PRIVATE scalar.cpp structure.cpp)
