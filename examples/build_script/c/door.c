#include "door.h"

#define UNLOCKED_FOR_MS 5000

/* The time until the door locks again, or zero while it is locked. */
static int64_t left_ms;

void door_init(void) { left_ms = 0; }

bool door_is_locked(void) { return left_ms == 0; }

void door_show_badge(bool is_valid) {
    if (is_valid && door_is_locked()) left_ms = UNLOCKED_FOR_MS;
}

void door_pass(void) { left_ms = 0; }

void door_elapse(int64_t ms) { left_ms = ms < left_ms ? left_ms - ms : 0; }
