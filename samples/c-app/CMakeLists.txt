cmake_minimum_required(VERSION 3.22)
project(detect LANGUAGES C)

find_package(Fovea 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(detect detect.c)
target_link_libraries(detect PRIVATE Fovea::fovea Threads::Threads)
