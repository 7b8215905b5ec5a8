cmake_minimum_required(VERSION 3.22)
project(replay_edges C CXX CUDA)

find_package(Tilewright REQUIRED)

add_executable(replay_edges main.cu)
target_compile_features(replay_edges PRIVATE cuda_std_17)
target_link_libraries(replay_edges PRIVATE Tilewright::sobel)
