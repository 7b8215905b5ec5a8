cmake_minimum_required(VERSION 3.28)
project(blur LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Tilewright REQUIRED)
endif()

tilewright_add_pipeline(blur GENERATOR blur SOURCES blur_generator.cpp TARGETS cpu cuda opencl MODULE
  KNOBS cpu:tile_x=64..4096 cpu:tile_y=1..64 gpu:block_x=2..256 gpu:block_y=1..16
  VARIANTS cpu:tiled=false,true cpu:vector=16,32
  SHAPES "output=input")
