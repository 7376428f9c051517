#include "net.h"
#include "store.h"

void *run_plugin(void *connection) {
    serve((int)(long)connection);
    return NULL;
}
