// client ADDRESS WORD...
// Each word is a request of one letter on a connection of its own, a pause in milliseconds, or
// =SUM. That reads the answers so far, which must add up to SUM unless it is left out.
#include "net.h"

int main(int count, char **words) {
    int open[16], open_count = 0;
    for (int i = 2; i < count; i++) {
        if (atoi(words[i]) > 0) {
            usleep(1000 * atoi(words[i]));
        } else if (words[i][0] != '=') {
            open[open_count] = open_socket(words[1], connect);
            check(write(open[open_count++], words[i], 1) == 1, "write");
        } else {
            int sum = 0;
            for (char answer; open_count > 0; sum += answer) {
                int end = open[--open_count];
                check(read(end, &answer, 1) == 1, "no answer");
                // So the server closes first, and its port is the one in TIME_WAIT.
                if (strncmp(words[1], "tcp:", 4) == 0) check(read(end, &(char){0}, 1) == 0, "end");
                close(end);
            }
            if (!words[i][1] || sum == atoi(words[i] + 1)) continue;
            fprintf(stderr, "the answers add up to %d\n", sum);
            return 3;
        }
    }
    return 0;
}
