// Each most derived destructor stores its table pointers again, and then joins a thread that makes
// a virtual call. With RACY a base class joins, after its destructor has changed the pointer.
#include <pthread.h>

struct Events {
    pthread_t thread;

    virtual void ready() {}

    static void *loop(void *events) {
        static_cast<Events *>(events)->ready();
        return nullptr;
    }

    void start() { pthread_create(&thread, nullptr, loop, this); }

#ifdef RACY
    virtual ~Events() { stop(); }
#else
    virtual ~Events() {}
#endif

    __attribute__((noinline)) void stop() { pthread_join(thread, nullptr); }
};

struct Named {
    virtual const char *name() { return "named"; }
};

struct Worker : Events {
    void ready() override {}
#ifndef RACY
    ~Worker() override { stop(); }
#endif
};

// Its two table pointers lie side by side.
struct NamedWorker : Named, Events {
    void ready() override {}
#ifndef RACY
    ~NamedWorker() override { stop(); }
#endif
};

__attribute__((noinline)) void use(Events *events) {
    events->start();
    delete events;
}

int main() {
    use(new Worker);
    use(new NamedWorker);
}
