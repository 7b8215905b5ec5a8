target_sources(tilewright_reference PRIVATE
  layout.cpp list.cpp opencv_resize.cpp pillow_resize.cpp preprocess.cpp resize.cpp warp.cpp)
