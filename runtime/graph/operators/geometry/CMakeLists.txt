target_sources(tilewright_ir PRIVATE layout.cpp list.cpp preprocess.cpp resize.cpp warp.cpp)
