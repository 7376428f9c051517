// Two threads write to one string stream, all of whose code lies in the C++ library.
// expect: none-seen, use-after-free, double-free, heap-overflow, crash
#include <mutex>
#include <sstream>
#include <thread>

static std::ostringstream journal;
static std::mutex lock;

static void note(int number) {
#ifdef CORRECTED
    std::lock_guard<std::mutex> guard(lock);
#endif
    journal << number; // RACE
}

int main() {
    std::thread other(note, 1);
    note(2);
    other.join();
}
