# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE-LIBMUTEX-IS && cmake --build build
cmake_minimum_required(VERSION 3.10)
project(examples C)

find_package(libmutex REQUIRED)

add_executable(bank bank.c)
target_link_libraries(bank libmutex::mutex) # which brings MPI along
