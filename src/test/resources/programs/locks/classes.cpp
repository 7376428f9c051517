// Unoptimised, each atomic here lies several calls below the lock that uses it.
#include <atomic>
#include <thread>

struct Flag {
    std::atomic_flag taken = ATOMIC_FLAG_INIT;
    __attribute__((noinline)) void lock() {
        while (taken.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
    }
    __attribute__((noinline)) void unlock() { taken.clear(std::memory_order_release); }
};

struct Swap {
    std::atomic<bool> taken{false};
    __attribute__((noinline)) void lock() {
        for (bool seen = false; !taken.compare_exchange_weak(seen, true);) seen = false;
    }
    __attribute__((noinline)) void unlock() { taken = false; }
};

struct Ticket {
    std::atomic<unsigned> next{0}, serving{0};
    __attribute__((noinline)) void lock() {
        for (unsigned mine = next.fetch_add(1); serving.load() != mine;) std::this_thread::yield();
    }
    __attribute__((noinline)) void unlock() { serving.fetch_add(1); }
};

struct Maximum {
    std::atomic<long> highest{0};
    __attribute__((noinline)) void lock() {
        long seen = highest.load();
        while (seen < 9 && !highest.compare_exchange_weak(seen, 9)) {
        }
    }
    __attribute__((noinline)) void unlock() { highest = 0; }
};

template <typename Lock> void use(int &count) {
    static Lock lock;
    lock.lock();
    count++;
    lock.unlock();
}

int main(int count, char **) {
    use<Flag>(count);
    use<Swap>(count);
    use<Ticket>(count);
    use<Maximum>(count);
    return count != 5;
}
