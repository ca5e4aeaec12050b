/* The exterior lights of a car. The firmware has no heap and no clock: the board calls it. */
#ifndef LIGHTS_H
#define LIGHTS_H

#include <stdbool.h>
#include <stdint.h>

#define LIGHTS_TASK_MS 10

typedef enum { KEY_OUT, KEY_INSERTED, KEY_IGNITION } key_position;
typedef enum { ROTARY_OFF, ROTARY_AUTO, ROTARY_ON } rotary_position;
typedef enum { STALK_NEUTRAL, STALK_TIP_LEFT, STALK_LEFT, STALK_TIP_RIGHT, STALK_RIGHT } stalk_position;
typedef enum { LEVER_NEUTRAL, LEVER_PUSHED, LEVER_PULLED } lever_position;
typedef enum { CAMERA_READY, CAMERA_DIRTY, CAMERA_NOT_READY } camera_status;

/* The input image: the latest value of every switch and bus signal. */
typedef struct {
    key_position key;
    rotary_position rotary;
    stalk_position stalk;
    lever_position lever;
    camera_status camera;
    bool hazard_switch;
    bool darkness_switch;
    bool doors_closed;
    bool reverse_gear;
    bool oncoming;
    uint32_t lux;
    uint16_t battery;  /* 0.1 V */
    uint16_t speed;    /* 0.1 km/h */
    uint16_t steering; /* 1 is full left, 512 straight on, 1022 full right; 0 while not calibrated */
    uint8_t pedal;     /* 0.2 degrees */
} lights_inputs;

/* The driver's channels, in the order in which they are written. A level is in percent, but for
 * CH_HIGH_ON, which is 0 or 1, and CH_HIGH_MOTOR, which is a step of the levelling motor. */
typedef enum {
    CH_BLINK_LEFT,
    CH_BLINK_RIGHT,
    CH_LOW_LEFT,
    CH_LOW_RIGHT,
    CH_TAIL_LEFT,
    CH_TAIL_RIGHT,
    CH_HIGH_ON,
    CH_HIGH_MOTOR,
    CH_HIGH_RANGE,
    CH_CORNER_LEFT,
    CH_CORNER_RIGHT,
    CH_BRAKE,
    CH_REVERSE,
    CH_COUNT
} lights_channel;

/* What is assumed until a signal has been received. */
extern const lights_inputs lights_default_inputs;

void lights_init(void);
void lights_task(void);
void lights_inputs_changed(const lights_inputs *image);

/* What the board provides. Every channel is 0 at power-on, and is written only when it changes. */
void board_write(lights_channel channel, uint8_t level);

#endif
