// The loser of the race uses the winner's object, but its compare-and-swap fails without acquire.
// expect: abort
#include <atomic>
#include <cassert>
#include <thread>

std::atomic<int *> shared;

void use() {
    int *own = new int, *found = nullptr;
    *own = 5; // RACE
    if (!shared.compare_exchange_strong(found, own, std::memory_order_acq_rel, std::memory_order_relaxed)) // WEAK acquire
        assert(*found == 5); // RACE
}

int main() {
    std::thread other(use);
    use();
    other.join();
}
