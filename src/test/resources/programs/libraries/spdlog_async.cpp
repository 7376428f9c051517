// Three threads log through spdlog's asynchronous queue; every line must arrive.
// expect: no-failure
// flags: -lfmt
#include <cassert>
#include <spdlog/async.h>
#include <spdlog/sinks/ostream_sink.h>
#include <sstream>
#include <thread>
#include <vector>

int main() {
    std::ostringstream text;
    {
        auto pool = std::make_shared<spdlog::details::thread_pool>(8, 2);
        auto sink = std::make_shared<spdlog::sinks::ostream_sink_mt>(text);
        auto logger = std::make_shared<spdlog::async_logger>("test", sink, pool);
        std::vector<std::thread> writers;
        for (int id = 0; id < 3; id++)
            writers.emplace_back([&logger, id] {
                for (int line = 0; line < 10; line++) logger->info("{} says {}", id, line);
            });
        for (auto &writer : writers) writer.join();
    }
    std::string all = text.str();
    assert(std::count(all.begin(), all.end(), '\n') == 30);
}
