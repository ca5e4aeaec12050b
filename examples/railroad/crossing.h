/* The controller of a level crossing. It has no heap and no clock: the board calls it. */
#ifndef CROSSING_H
#define CROSSING_H

#include <stdbool.h>

typedef enum { ZONE_AWAY, ZONE_APPROACH, ZONE_ROAD, ZONE_BEYOND } zone;
typedef enum { MOTOR_LOWER, MOTOR_RAISE, MOTOR_STOP } motor;
typedef enum { ALARM_LIGHT_FAILED, ALARM_GATE_STUCK } alarm_reason;

/* What the board's self-test can report. */
typedef enum { DEFECT_TRACK_SENSOR, DEFECT_LIGHT, DEFECT_GATE, DEFECT_WATCHDOG } defect;

void crossing_init(void);
void crossing_second(void);
void crossing_track(zone where);
void crossing_defect(defect what);
void crossing_standby_reply(bool has_gate);

/* What the board provides. */
void board_gate_motor(motor run);
void board_warning_light(bool lit);
void board_alarm(alarm_reason reason);
void board_stop_trains(void);
void board_take_over(void);
void board_maintenance_request(void);

#endif
