/* The task only moves counters on. All decisions are in evaluate(), which runs after the task and after each change of
 * an input, fills a fresh output image, and writes the channels that differ from the shadow. */
#include "lights.h"

#include <stddef.h>

/* Variant coding. */
#ifndef NORTH_AMERICA
#define NORTH_AMERICA 0
#endif
#ifndef ARMOURED
#define ARMOURED 0
#endif
#ifndef AMBIENT
#define AMBIENT 1
#endif
#ifndef DAYTIME
#define DAYTIME 0
#endif

#define MS(time) ((time) / LIGHTS_TASK_MS)

/* Calibration, in the units of the input image. */
enum {
    FLASH_PERIOD = MS(1000),
    FLASH_BRIGHT = MS(500),
    FLASH_BRIGHT_KEY_OUT = MS(330),
    TIP_TIME = MS(500),
    TIP_FLASHES = 3,

    LUX_DARK = 200,
    LUX_BRIGHT = 250,
    AUTO_LEAST_ON = MS(3000),
    LEAVING_TIME = MS(30000),

    GLARE_HOLD = MS(2000),
    MOTOR_MANUAL = 7,
    RANGE_DIPPED = 30,

    CORNER_SPEED = 100,
    STEERING_LEFT = 410,
    STEERING_RIGHT = 614,
    CORNER_HOLD = MS(5000),

    PEDAL_ON = 15,
    PEDAL_OFF = 5,
    PEDAL_PANIC = 200,
    PANIC_HALF_PERIOD = MS(80),

    BATTERY_LOW = 85,
    BATTERY_HIGH = 145,
    DERATING_SLOPE = 2, /* percent for each 0.1 V */

    FULL = 100,
    HALF = 50,
    PARKING = 10
};

/* The speed from which the high beam is raised by one more step. */
static const uint16_t motor_table[] = {316, 658, 860, 1016, 1148, 1264, 1368, 1463, 1552, 1635, 1713};

enum { LEFT, RIGHT, SIDES };
#define BIT(side) (1u << (side))

static const uint8_t stalk_sides[] = {
    [STALK_NEUTRAL] = 0,
    [STALK_TIP_LEFT] = BIT(LEFT),
    [STALK_LEFT] = BIT(LEFT),
    [STALK_TIP_RIGHT] = BIT(RIGHT),
    [STALK_RIGHT] = BIT(RIGHT),
};
static const stalk_position parking_stalk[SIDES] = {STALK_LEFT, STALK_RIGHT};

typedef struct {
    uint8_t level[CH_COUNT];
} output_image;

typedef struct {
    uint8_t sides;       /* of the cycle under way, or 0 */
    uint16_t cycle_left; /* like every `_left`, in runs of the task */
    uint16_t bright_left;
    uint8_t tip_sides;
    uint8_t tip_flashes; /* that have yet to begin */
    uint16_t tip_left;   /* until a tip that is still held stops being a short one */
} flasher_ram;

typedef struct {
    bool automatic;
    bool daytime;
    bool half;
    uint16_t automatic_left;
    uint16_t leaving_left;
} low_beam_ram;

typedef struct {
    bool requested;
    uint8_t level;
    uint16_t hold_left;
} corner_ram;

typedef struct {
    bool lit;
    bool panic;
    uint8_t phase;
} brake_ram;

typedef struct {
    flasher_ram flasher;
    low_beam_ram low;
    corner_ram corner[SIDES];
    brake_ram brake;
    uint16_t glare_left;
    output_image shadow;
} lights_ram;

const lights_inputs lights_default_inputs = {.doors_closed = true, .lux = 10000, .battery = 120, .steering = 512};

static lights_inputs in, previous;
static lights_ram ram;

/* True in the run in which the counter reaches 0. */
static bool count_down(uint16_t *counter) { return *counter > 0 && --*counter == 0; }

static bool ignition(void) { return in.key == KEY_IGNITION; }
static bool undervoltage(void) { return in.battery < BATTERY_LOW; }
static bool overvoltage(void) { return in.battery > BATTERY_HIGH; }
static bool comfort_allowed(void) { return !undervoltage() && !(ARMOURED && in.darkness_switch); }
static bool turned_to(rotary_position position) { return in.rotary == position && previous.rotary != position; }

/* ELS2, ELS4 */
static void detect_tip(flasher_ram *f) {
    if (in.stalk != previous.stalk) {
        f->tip_left = 0;
        if (in.stalk == STALK_TIP_LEFT || in.stalk == STALK_TIP_RIGHT) {
            f->tip_sides = stalk_sides[in.stalk];
            f->tip_flashes = TIP_FLASHES;
            f->tip_left = TIP_TIME;
        } else if (in.stalk != STALK_NEUTRAL) {
            f->tip_flashes = 0;
        }
    }
    if (in.hazard_switch || !ignition()) f->tip_flashes = 0;
}

static uint8_t flash_request(const flasher_ram *f) {
    if (in.hazard_switch) return BIT(LEFT) | BIT(RIGHT);
    if (!ignition()) return 0;
    if (in.stalk != STALK_NEUTRAL) return stalk_sides[in.stalk];
    return f->tip_flashes > 0 ? f->tip_sides : 0;
}

/* ELS1, ELS8. A request is looked at only between cycles (ELS11). */
static void run_flasher(output_image *out) {
    flasher_ram *f = &ram.flasher;
    detect_tip(f);
    if (f->cycle_left == 0) {
        f->sides = flash_request(f);
        if (f->sides != 0) {
            f->cycle_left = FLASH_PERIOD;
            f->bright_left = in.key == KEY_OUT ? FLASH_BRIGHT_KEY_OUT : FLASH_BRIGHT;
            if (f->tip_flashes > 0) f->tip_flashes--;
        }
    }
    for (int side = LEFT; side < SIDES; side++) {
        if (f->bright_left > 0 && (f->sides & BIT(side))) out->level[CH_BLINK_LEFT + side] = FULL;
    }
}

/* ELS18 */
static void sense_daylight(low_beam_ram *low) {
    if (!ignition() || in.rotary != ROTARY_AUTO) {
        low->automatic = false;
    } else if (!low->automatic && in.lux < LUX_DARK) {
        low->automatic = true;
        low->automatic_left = AUTO_LEAST_ON;
    } else if (in.lux > LUX_BRIGHT && low->automatic_left == 0) {
        low->automatic = false;
    }
}

/* ELS19 */
static void light_the_way(low_beam_ram *low) {
    bool switched_off_in_the_dark = previous.key == KEY_IGNITION && in.lux < LUX_DARK;
    bool activity = in.key != previous.key || in.doors_closed != previous.doors_closed;
    if (!AMBIENT || ignition() || !comfort_allowed()) {
        low->leaving_left = 0;
    } else if (switched_off_in_the_dark || (activity && low->leaving_left > 0)) {
        low->leaving_left = LEAVING_TIME;
    }
}

/* The level that the low beams are asked for, parking light aside. */
static uint8_t low_beam_request(void) {
    low_beam_ram *low = &ram.low;
    sense_daylight(low);
    light_the_way(low);

    /* ELS17 */
    if (ignition()) {
        low->daytime = DAYTIME;
    } else if (in.key == KEY_OUT || turned_to(ROTARY_AUTO)) {
        low->daytime = false;
    }

    /* ELS15 */
    low->half = in.key == KEY_INSERTED && in.rotary == ROTARY_ON && (low->half || turned_to(ROTARY_ON));

    if (low->leaving_left > 0) return FULL;
    if (low->half) return HALF;
    return low->automatic || low->daytime || (ignition() && in.rotary == ROTARY_ON) ? FULL : 0;
}

static uint8_t motor_step(uint16_t speed) {
    size_t step = 0;
    while (step < sizeof motor_table / sizeof motor_table[0] && speed >= motor_table[step]) step++;
    return (uint8_t)step;
}

static uint8_t beam_range(uint16_t speed) {
    uint32_t percent = (7u * speed / 10u + 60u) / 9u;
    return percent < FULL ? (uint8_t)percent : FULL;
}

/* ELS35. Traffic is tracked even while the beam is off. */
static void run_high_beam(output_image *out) {
    if (in.oncoming) ram.glare_left = GLARE_HOLD;
    if (in.lever == LEVER_NEUTRAL) return;

    uint8_t step = MOTOR_MANUAL, range = FULL;
    if (in.lever == LEVER_PUSHED && in.rotary == ROTARY_AUTO && in.camera == CAMERA_READY && !undervoltage()) {
        bool glare = ram.glare_left > 0;
        range = glare ? RANGE_DIPPED : beam_range(in.speed);
        if (!overvoltage()) step = glare ? 0 : motor_step(in.speed);
    }
    out->level[CH_HIGH_ON] = 1;
    out->level[CH_HIGH_MOTOR] = step;
    out->level[CH_HIGH_RANGE] = range;
}

/* Reads the indicators and the high beam from the image, so it runs after them. */
static void run_low_and_tail(output_image *out, int side, uint8_t beam) {
    bool parked = in.key == KEY_OUT && in.rotary == ROTARY_ON && in.stalk == parking_stalk[side] && !undervoltage();
    uint8_t front = beam == 0 && parked ? PARKING : beam;
    uint8_t rear = out->level[CH_HIGH_ON] ? FULL : front;
    if (NORTH_AMERICA && (ram.flasher.sides & BIT(side))) {
        if (ram.low.daytime) front = HALF;
        rear = out->level[CH_BLINK_LEFT + side];
    }
    out->level[CH_LOW_LEFT + side] = front;
    out->level[CH_TAIL_LEFT + side] = rear;
}

static bool steering_to(int side) {
    return side == LEFT ? in.steering != 0 && in.steering <= STEERING_LEFT : in.steering >= STEERING_RIGHT;
}

/* ELS24 */
static void run_cornering(output_image *out, int side, uint8_t beam) {
    corner_ram *corner = &ram.corner[side];
    bool manoeuvre = ram.flasher.sides == BIT(side) || steering_to(side) || in.reverse_gear;
    corner->requested = manoeuvre && beam > 0 && in.speed < CORNER_SPEED;
    if (!comfort_allowed()) {
        *corner = (corner_ram){0};
    } else if (corner->requested) {
        corner->level = FULL;
        corner->hold_left = CORNER_HOLD;
    }
    out->level[CH_CORNER_LEFT + side] = corner->level;
}

/* ELS39, ELS40 */
static void run_brake(output_image *out) {
    brake_ram *brake = &ram.brake;
    if (in.pedal > PEDAL_ON) brake->lit = true;
    if (in.pedal > PEDAL_PANIC) brake->panic = true;
    if (brake->panic ? in.pedal == 0 : in.pedal < PEDAL_OFF) *brake = (brake_ram){0};
    if (brake->lit && brake->phase < PANIC_HALF_PERIOD) out->level[CH_BRAKE] = FULL;
}

/* Caps the duty cycle of every lamp while the supply is too high. */
static void protect_lamps(output_image *out) {
    if (!overvoltage()) return;
    int cap = FULL - (in.battery - BATTERY_HIGH) * DERATING_SLOPE;
    if (cap < 0) cap = 0;
    for (int channel = 0; channel < CH_COUNT; channel++) {
        bool dimmable = channel != CH_HIGH_ON && channel != CH_HIGH_MOTOR;
        if (dimmable && out->level[channel] > cap) out->level[channel] = (uint8_t)cap;
    }
}

static void evaluate(void) {
    output_image out = {{0}};
    uint8_t beam = low_beam_request();
    run_flasher(&out);
    run_high_beam(&out);
    for (int side = LEFT; side < SIDES; side++) {
        run_low_and_tail(&out, side, beam);
        run_cornering(&out, side, beam);
    }
    run_brake(&out);
    if (in.reverse_gear) out.level[CH_REVERSE] = FULL;
    protect_lamps(&out);

    for (int channel = 0; channel < CH_COUNT; channel++) {
        if (out.level[channel] != ram.shadow.level[channel]) board_write((lights_channel)channel, out.level[channel]);
    }
    ram.shadow = out;
    previous = in;
}

void lights_init(void) {
    in = previous = lights_default_inputs;
    ram = (lights_ram){0};
}

void lights_inputs_changed(const lights_inputs *image) {
    in = *image;
    evaluate();
}

void lights_task(void) {
    if (count_down(&ram.flasher.tip_left)) ram.flasher.tip_flashes = 0;
    count_down(&ram.flasher.bright_left);
    count_down(&ram.flasher.cycle_left);
    count_down(&ram.low.automatic_left);
    count_down(&ram.low.leaving_left);
    if (!in.oncoming) count_down(&ram.glare_left);
    for (int side = LEFT; side < SIDES; side++) {
        corner_ram *corner = &ram.corner[side];
        if (corner->requested) continue;
        if (corner->hold_left > 0) {
            corner->hold_left--;
        } else if (corner->level > 0) {
            corner->level--; /* 1% in each run makes a fade of 1 s. */
        }
    }
    if (ram.brake.panic) ram.brake.phase = (uint8_t)((ram.brake.phase + 1) % (2 * PANIC_HALF_PERIOD));
    evaluate();
}
