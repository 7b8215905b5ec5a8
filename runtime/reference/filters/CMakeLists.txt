target_sources(tilewright_reference PRIVATE
  list.cpp arithmetic.cpp color.cpp derivatives.cpp levels.cpp rank.cpp smoothing.cpp statistics.cpp)
