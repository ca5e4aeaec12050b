/* An adapter for door.weave, in C99. It needs no library.
 *
 * Fill in the marked part. Then: cc -o adapter adapter.c && faultweave run door.weave -- ./adapter
 * Replies go to stdout, so log to stderr. Arrays are flat, row by row. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The outputs of this step, each with its name and arguments as JSON. */
struct fw_output {
    const char *name;
    char *args;
};
struct fw_output *fw_outputs;
size_t fw_count;

/* The rest of the choices of this step, as JSON. */
const char *fw_choices;

void fw_die(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(EXIT_FAILURE);
}

void *fw_grow(void *memory, size_t bytes) {
    memory = realloc(memory, bytes);
    if (!memory) fw_die("out of memory");
    return memory;
}

void fw_begin(const char *name) {
    fw_outputs = fw_grow(fw_outputs, (fw_count + 1) * sizeof *fw_outputs);
    fw_outputs[fw_count].name = name;
    fw_outputs[fw_count++].args = strcpy(fw_grow(NULL, 1), "");
}

void fw_put(const char *text) {
    char **args = &fw_outputs[fw_count - 1].args;
    *args = strcat(fw_grow(*args, strlen(*args) + strlen(text) + 1), text);
}

void fw_put_int(int64_t number) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    fw_put(text);
}

/* A value that the enum does not have is written as a number, which fails the test. */
void fw_put_name(const char *const *names, int value) {
    for (int i = 0; names[i]; i++) {
        if (i != value) continue;
        fw_put(names[i]);
        return;
    }
    fw_put_int(value);
}

/* Sends the outputs so far. Call it yourself only under --clock real, as soon as one happens. */
void fw_flush(void) {
    printf("{\"outputs\":[");
    for (size_t i = 0; i < fw_count; i++) {
        printf("%s{\"name\":%s,\"args\":[%s]}", i ? "," : "", fw_outputs[i].name, fw_outputs[i].args);
        free(fw_outputs[i].args);
    }
    fw_count = 0;
    puts("]}");
    fflush(stdout);
}

/* Gives the next string, number or boolean of some JSON, and moves past it. The types say how they nest. */
const char *fw_token(const char **json) {
    const char *start = *json ? *json + strspn(*json, "{[], \t") : "";
    const char *end = start + strcspn(start, "\"],:}");
    if (*start == '"') {
        for (end = start + 1; *end && *end != '"'; end++) end += *end == '\\' && end[1];
        end += *end == '"';
    }
    *json = end;
    return start == end || *end == ':' ? NULL : start;
}

const char *fw_value(const char **json) {
    const char *token = fw_token(json);
    if (!token) fw_die("the test gives no further value in this step");
    return token;
}

bool fw_is(const char *json, const char *token) { return json && strncmp(json, token, strlen(token)) == 0; }
bool fw_read_bool(const char **json) { return fw_is(fw_value(json), "true"); }
int64_t fw_read_int(const char **json) { return strtoimax(fw_value(json), NULL, 10); }

int fw_read_name(const char **json, const char *const *names) {
    const char *token = fw_value(json);
    int value = 0;
    while (names[value] && !fw_is(token, names[value])) value++;
    if (!names[value]) fw_die("unknown value, so write the adapter anew");
    return value;
}

/* The next value that the test has picked for a `choose` in this step. */
bool choose_bool(void) { return fw_read_bool(&fw_choices); }
int64_t choose_int(void) { return fw_read_int(&fw_choices); }

/* Reports the output bolt(locked: bool). */
void output_bolt(bool locked) {
    fw_begin("\"bolt\"");
    fw_put(locked ? "true" : "false");
}

/* ---- Fill in from here ---- */

#include "door.h"

static bool was_locked;

/* Reports the bolt if it has moved. */
static void watch_bolt(void) {
    if (door_is_locked() != was_locked) output_bolt(door_is_locked());
    was_locked = door_is_locked();
}

/* Starts the code afresh, with no fault active. In a test of a failure, `failure` is its name, and otherwise NULL. */
void sut_reset(const char *failure) {
    (void)failure;
    door_init();
    was_locked = true;
}

/* Advances the clock of the code. Time is virtual, so there is no need to sleep. */
void sut_wait(int64_t ms) {
    door_elapse(ms);
    watch_bolt();
}

/* The input badge(valid: bool) arrives. */
void input_badge(bool valid) {
    door_show_badge(valid);
    watch_bolt();
}

/* The input passed arrives. */
void input_passed(void) {
    door_pass();
    watch_bolt();
}

/* ---- Fill in up to here ---- */

#ifndef FAULTWEAVE_NO_MAIN
/* The value of a field of a request, or NULL. */
static const char *fw_find(const char *request, const char *key) {
    while ((request = strchr(request, '"')) != NULL) {
        const char *name = request + 1;
        fw_token(&request);
        if (*request == ':' && fw_is(name, key) && name + strlen(key) + 1 == request) {
            return request + 1 + strspn(request + 1, " ");
        }
    }
    return NULL;
}

static const char *fw_failure(const char *named) {
    (void)named;
    return NULL;
}

static void fw_perform(const char *request) {
    const char *args = fw_find(request, "args"), *ms = fw_find(request, "wait_ms");
    if (!args) args = fw_find(request, "value");
    fw_choices = fw_find(request, "choices");
    if (fw_find(request, "reset")) {
        sut_reset(fw_failure(fw_find(request, "failure")));
    } else if (ms) {
        sut_wait(fw_read_int(&ms));
    } else if (fw_is(fw_find(request, "input"), "\"badge\"")) {
        bool a0 = fw_read_bool(&args);
        input_badge(a0);
    } else if (fw_is(fw_find(request, "input"), "\"passed\"")) {
        input_passed();
    } else {
        fw_die("unknown request, so write the adapter anew");
    }
}

int main(void) {
    size_t length = 0, room = 256;
    char *request = fw_grow(NULL, room);
    for (int letter; (letter = getchar()) != EOF;) {
        if (length + 1 == room) request = fw_grow(request, room *= 2);
        request[length++] = (char)letter;
        if (letter != '\n') continue;
        request[length] = '\0';
        length = 0;
        fw_perform(request);
        fw_flush();
    }
    free(request);
    return EXIT_SUCCESS;
}
#endif
