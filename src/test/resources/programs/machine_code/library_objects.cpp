// Uses the C++ library's shared state as the standard allows. With an argument, the threads also
// share an object of the program's, on which only the library's code works.
#include <future>
#include <iomanip>
#include <iostream>
#include <locale>
#include <mutex>
#include <sstream>
#include <string>
#include <thread>

static std::once_flag once;

static const std::string &greeting() {
    static const std::string text(40, 'x');
    return text;
}

int main(int count, char **words) {
    std::string racy = count > 1 ? words[1] : "";
    std::locale named("C.UTF-8");
    std::ostringstream stream;
    std::string text;
    text.reserve(100);
    auto work = [&] {
        std::cerr << std::setw(4) << 1.5 << greeting() << std::endl;
        if (racy == "stream") stream << "";
        if (racy == "string") text.append("xy");
        std::ostringstream own;
        own.imbue(named);
        own << 1 << std::use_facet<std::ctype<char>>(named).narrow('a', 0);
        std::call_once(once, [] {});
    };
    std::future<void> other = std::async(std::launch::async, work);
    work();
    other.get();
}
