# Builds the examples against an installed pmustat: cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(pmustat-examples C)

find_package(pmustat 0.1 REQUIRED)
find_package(Threads REQUIRED)

file(GLOB sources *.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  if(name STREQUAL "markers")
    target_link_libraries(${name} pmustat::markers)
  else()
    target_link_libraries(${name} pmustat::pmustat Threads::Threads)
  endif()
endforeach()
