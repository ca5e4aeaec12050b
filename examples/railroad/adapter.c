/* Stands in for the board: requests on stdin become calls, and the firmware's calls become outputs.
 * It never reads the "failure" of a reset, so the firmware cannot know which test it is in. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "crossing.h"

static char request[1024];
static const char *separator;

static void emit(const char *name, const char *args) {
    printf("%s{\"name\":\"%s\",\"args\":[%s]}", separator, name, args);
    separator = ",";
}

void board_gate_motor(motor run) {
    static const char *const names[] = {"\"Lower\"", "\"Raise\"", "\"Stop\""};
    emit("gate_motor", names[run]);
}
void board_warning_light(bool lit) { emit("warning_light", lit ? "true" : "false"); }
void board_alarm(alarm_reason reason) { emit("alarm", reason == ALARM_GATE_STUCK ? "\"GateStuck\"" : "\"LightFailed\""); }
void board_stop_trains(void) { emit("stop_trains", ""); }
void board_take_over(void) { emit("take_over", ""); }
void board_maintenance_request(void) { emit("maintenance_request", ""); }

/* Requests are short and flat, so looking for their words is parsing enough. */
static bool has(const char *word) { return strstr(request, word) != NULL; }

static int which(const char *const names[4]) {
    for (int i = 0; i < 4; i++) {
        if (has(names[i])) return i;
    }
    fprintf(stderr, "unknown request: %s", request);
    exit(EXIT_FAILURE);
}

int main(void) {
    static const char *const zones[] = {"Away", "Approach", "Road", "Beyond"};
    static const char *const faults[] = {"controller_fail", "light_fail", "gate_stuck_open", "controller_deactivated"};
    while (fgets(request, sizeof request, stdin)) {
        printf("{\"outputs\":[");
        separator = "";
        if (has("\"reset\"")) {
            crossing_init();
        } else if (has("\"wait_ms\"")) {
            for (long ms = atol(strchr(request, ':') + 1); ms > 0; ms -= 1000) crossing_second();
        } else if (has("\"track\"")) {
            crossing_track((zone)which(zones));
        } else if (has("\"standby\"")) {
            crossing_standby_reply(has("true"));
        } else if (has("\"inject\"")) {
            crossing_defect((defect)which(faults));
        } /* A repair, "clear", needs nothing of this firmware. */
        puts("]}");
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
