// Two producers and two consumers share moodycamel's blocking queue; nothing may be lost.
// expect: no-failure
#include <atomic>
#include <cassert>
#include <thread>
#include <vector>
#if __has_include(<concurrentqueue/moodycamel/blockingconcurrentqueue.h>)
#include <concurrentqueue/moodycamel/blockingconcurrentqueue.h>
#else
#include <concurrentqueue/blockingconcurrentqueue.h>
#endif

int main() {
    moodycamel::BlockingConcurrentQueue<int> queue;
    std::atomic<int> sum{0};
    std::vector<std::thread> threads;
    for (int pair = 0; pair < 2; pair++) {
        threads.emplace_back([&] {
            for (int item = 1; item <= 40; item++) queue.enqueue(item);
        });
        threads.emplace_back([&] {
            for (int taken = 0, item; taken < 40; taken++) {
                queue.wait_dequeue(item);
                sum += item;
            }
        });
    }
    for (auto &thread : threads) thread.join();
    assert(sum == 2 * 820);
}
