/* The controller of a door. */
#ifndef DOOR_H
#define DOOR_H

#include <stdbool.h>
#include <stdint.h>

void door_init(void);
bool door_is_locked(void);
void door_show_badge(bool is_valid);
void door_pass(void);
void door_elapse(int64_t ms);

#endif
