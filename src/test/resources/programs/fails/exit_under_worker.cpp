// A detached worker still uses a global after exit has destroyed it.
// expect: use-after-free
#include <thread>
#include <vector>

std::vector<int> table(8, 1);
int first;

int main() {
    std::thread([] { first = table[0]; }).detach();
}
