target_sources(tilewright_operators PRIVATE
  layout.cpp list.cpp opencv_resize.cpp pillow_resize.cpp preprocess.cpp resize.cpp separable.cpp warp.cpp)
