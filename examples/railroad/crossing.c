#include "crossing.h"

enum { GATE_TRAVEL_S = 2 };

typedef struct {
    enum { OPEN, CLOSING, CLOSED, OPENING } gate;
    int travel_left;   /* seconds until the gate arrives */
    int shutdown_left; /* seconds until the line is stopped */
    bool train_near;
    bool awaiting_standby;
} crossing;

static crossing self;

static bool count_down(int *seconds) { return *seconds > 0 && --*seconds == 0; }

static void move_gate(motor run) {
    self.gate = run == MOTOR_LOWER ? CLOSING : OPENING;
    self.travel_left = GATE_TRAVEL_S;
    board_gate_motor(run);
}

void crossing_init(void) { self = (crossing){.gate = OPEN}; }

void crossing_second(void) {
    if (count_down(&self.travel_left)) {
        self.gate = self.gate == CLOSING ? CLOSED : OPEN;
        board_gate_motor(MOTOR_STOP);
    }
    if (count_down(&self.shutdown_left)) {
        board_gate_motor(MOTOR_STOP);
        board_alarm(ALARM_LIGHT_FAILED);
        board_stop_trains();
    }
}

void crossing_track(zone where) {
    if (where == ZONE_APPROACH && !self.train_near) {
        self.train_near = true;
        if (self.gate == OPEN) move_gate(MOTOR_LOWER);
        board_warning_light(true);
    } else if (where == ZONE_BEYOND && self.train_near) {
        self.train_near = false;
        if (self.gate == CLOSED) move_gate(MOTOR_RAISE);
        board_warning_light(false);
    }
}

static void warn_of_stuck_gate(void) {
#ifdef PLANT_BUG
    /* Takes a moving gate to mean that the light is on already, which is wrong while it rises. */
    if (self.gate != OPENING) board_warning_light(true);
#else
    board_warning_light(true);
#endif
    board_alarm(ALARM_GATE_STUCK);
}

void crossing_defect(defect what) {
    switch (what) {
    case DEFECT_TRACK_SENSOR: /* The backup sensor reports the same zones. */
        break;
    case DEFECT_LIGHT:
        self.shutdown_left = GATE_TRAVEL_S;
        board_gate_motor(MOTOR_LOWER);
        break;
    case DEFECT_GATE:
        warn_of_stuck_gate();
        break;
    case DEFECT_WATCHDOG:
        self.awaiting_standby = true;
        board_take_over();
        break;
    }
}

void crossing_standby_reply(bool has_gate) {
    if (!self.awaiting_standby) return;
    self.awaiting_standby = false;
    if (has_gate) {
        board_gate_motor(MOTOR_LOWER);
    } else {
        board_warning_light(true);
    }
    board_maintenance_request();
}
