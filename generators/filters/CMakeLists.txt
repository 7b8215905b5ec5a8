target_sources(tilewright_operators PRIVATE
  list.cpp arithmetic.cpp color.cpp derivatives.cpp levels.cpp otsu.cpp rank.cpp smoothing.cpp statistics.cpp stencil.cpp)
