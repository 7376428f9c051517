// Uses own_work.c from one task. The argument is the command.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

int main(int argc, char **argv) {
    return argc < 2 || ioctl(open("/dev/own_work", O_RDWR), _IO('d', 0), atol(argv[1])) < 0;
}
