target_sources(tilewright_ir PRIVATE
  list.cpp arithmetic.cpp color.cpp color_maps.cpp derivatives.cpp levels.cpp rank.cpp smoothing.cpp
  statistics.cpp windows.cpp)
