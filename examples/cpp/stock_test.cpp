#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include "stock.hpp"

#include <thread>

TEST_CASE("an empty stock sells nothing") { CHECK_FALSE(Stock(0).sell()); }

TEST_CASE("two buyers, one item") {
    Stock stock(1);
    std::thread other([&] { stock.sell(); });
    stock.sell();
    other.join();
    CHECK(stock.left() == 0);
}
