/* Stands in for the board: a request on stdin changes the input image or runs the task, and each write to a channel
 * becomes an output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lights.h"

static char request[1024];
static const char *separator;

void board_write(lights_channel channel, uint8_t level) {
    static const char *const names[CH_COUNT] = {
        "blink_left", "blink_right", "low_left",    "low_right",    "tail_left",   "tail_right",    "high_on",
        "high_motor", "high_range",  "corner_left", "corner_right", "brake_light", "reverse_light",
    };
    printf("%s{\"name\":\"%s\",\"args\":[", separator, names[channel]);
    if (channel == CH_HIGH_ON) {
        printf("%s]}", level ? "true" : "false");
    } else {
        printf("%d]}", level);
    }
    separator = ",";
}

static void refuse(void) {
    fprintf(stderr, "unknown request: %s", request);
    exit(EXIT_FAILURE);
}

/* Requests are short and flat, with one value at most, so looking for their words is parsing enough. */
static bool has(const char *word) {
    char quoted[32];
    snprintf(quoted, sizeof quoted, "\"%s\"", word);
    return strstr(request, quoted) != NULL;
}

static bool flag(void) { return strstr(request, "true") != NULL; }

static long long number(void) { return atoll(request + strcspn(request, "0123456789")); }

static int which(const char *const *names) {
    for (int i = 0; names[i]; i++) {
        if (has(names[i])) return i;
    }
    refuse();
    return 0;
}
#define ONE_OF(...) which((const char *const[]){__VA_ARGS__, NULL})

static void receive(lights_inputs *image) {
    if (has("key")) image->key = ONE_OF("Out", "Inserted", "Ignition");
    else if (has("rotary")) image->rotary = ONE_OF("Off", "Auto", "On");
    else if (has("stalk")) image->stalk = ONE_OF("Neutral", "TipLeft", "Left", "TipRight", "Right");
    else if (has("lever")) image->lever = ONE_OF("Neutral", "Pushed", "Pulled");
    else if (has("camera")) image->camera = ONE_OF("Ready", "Dirty", "NotReady");
    else if (has("hazard_switch")) image->hazard_switch = flag();
    else if (has("darkness_switch")) image->darkness_switch = flag();
    else if (has("doors")) image->doors_closed = flag();
    else if (has("reverse")) image->reverse_gear = flag();
    else if (has("oncoming")) image->oncoming = flag();
    else if (has("brightness")) image->lux = (uint32_t)number();
    else if (has("battery")) image->battery = (uint16_t)number();
    else if (has("speed")) image->speed = (uint16_t)number();
    else if (has("steering")) image->steering = (uint16_t)number();
    else if (has("brake")) image->pedal = (uint8_t)number();
    else refuse();
}

int main(void) {
    lights_inputs image = lights_default_inputs;
    while (fgets(request, sizeof request, stdin)) {
        printf("{\"outputs\":[");
        separator = "";
        if (has("reset")) {
            image = lights_default_inputs;
            lights_init();
        } else if (has("wait_ms")) {
            for (long long ms = number(); ms > 0; ms -= LIGHTS_TASK_MS) lights_task();
        } else {
            receive(&image);
            lights_inputs_changed(&image);
        }
        puts("]}");
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
