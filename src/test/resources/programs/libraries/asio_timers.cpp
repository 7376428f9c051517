// An Asio thread pool runs posted work and timers on a strand; no timer may fire early.
// expect: no-failure
#include <asio/bind_executor.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <cassert>
#include <list>

int main() {
    using namespace std::chrono;
    asio::thread_pool pool(3);
    auto strand = asio::make_strand(pool);
    std::list<asio::steady_timer> timers;
    int handled = 0;
    for (int i = 1; i <= 4; i++) {
        auto due = steady_clock::now() + milliseconds(250 * i);
        timers.emplace_back(pool, due).async_wait(
            asio::bind_executor(strand, [&handled, due](std::error_code error) {
                assert(!error && steady_clock::now() >= due);
                handled++;
            }));
        asio::post(strand, [&handled] { handled++; });
    }
    pool.join();
    assert(handled == 8);
}
