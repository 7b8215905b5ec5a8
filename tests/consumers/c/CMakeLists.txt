cmake_minimum_required(VERSION 3.22)
project(find_edges C)

find_package(Tilewright REQUIRED)
tilewright_add_pipeline(edges GRAPH edges.tw TARGETS cpu opencl SCHEDULE edges.schedule.json)

add_executable(find_edges main.c)
target_link_libraries(find_edges PRIVATE edges)
