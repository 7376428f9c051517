cmake_minimum_required(VERSION 3.21)
project(stock CXX)
enable_testing()
find_package(doctest REQUIRED)
find_package(Threads REQUIRED)

add_executable(stock_test stock_test.cpp)
target_link_libraries(stock_test doctest::doctest Threads::Threads)
add_test(NAME stock COMMAND stock_test)
