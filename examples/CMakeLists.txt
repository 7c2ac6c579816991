# Also builds by itself, against an installed Sightline.
cmake_minimum_required(VERSION 3.18)
project(sightline_examples C)

if(NOT TARGET sightline::sightline)
  find_package(sightline REQUIRED)
endif()

add_executable(count_ranges count_ranges.c)
target_link_libraries(count_ranges PRIVATE sightline::sightline)
