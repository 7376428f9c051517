// What stubs.S knows of the C structures. hooks.c checks each number.
#pragma once

#define THREAD_STEPS 0
#define THREAD_LIMIT 8
#define THREAD_ADDRESS_SUM 16
#define THREAD_LAST_WRITE 24

#define COPY_COUNTERS (27 * 8)

#define HEAP_PREFIX 0x80 // an address's bits from HEAP_BITS up
#define HEAP_BITS 38
#define SHADOW_OF_ZERO (0x204000000000 - (0x200000000000 >> 3))

// The code in a slow path's request: the kind, above the size.
#define REQUEST_READ 0x000
#define REQUEST_WRITE 0x100
#define REQUEST_UPDATE 0x200
#define REQUEST_SPECIAL 0x300
