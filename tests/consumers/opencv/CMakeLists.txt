cmake_minimum_required(VERSION 3.22)
project(soft_edges C CXX)

find_package(Tilewright REQUIRED)
tilewright_add_pipeline(soften GENERATOR soften SOURCES soften_generator.cpp TARGETS cpu MODULE
                        KNOBS rows=1..64)

find_path(OPENCV_INCLUDE opencv2/core.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)

add_executable(soft_edges main.cpp)
target_compile_features(soft_edges PRIVATE cxx_std_17)
target_include_directories(soft_edges SYSTEM PRIVATE ${OPENCV_INCLUDE})
target_link_libraries(soft_edges PRIVATE soften Tilewright::sobel ${OPENCV_CORE})
