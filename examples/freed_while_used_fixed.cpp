// The reader shares ownership, so a reload cannot free the object under it.
// expect: nothing
#include <memory>
#include <mutex>
#include <thread>

struct Config { int timeout = 30; };
static std::shared_ptr<Config> config = std::make_shared<Config>();
static std::mutex lock;

static std::shared_ptr<Config> current() {
    std::lock_guard<std::mutex> held(lock);
    return config;
}

static void reload() {
    std::lock_guard<std::mutex> held(lock);
    config = std::make_shared<Config>();
}

int main() {
    std::thread reloader(reload);
    int timeout = current()->timeout;
    reloader.join();
    return timeout != 30;
}
