FAULTWEAVE ?= faultweave

# A suite with unknown goals is still written, with status 3. Without this line, the next run would accept it.
.DELETE_ON_ERROR:

.PHONY: test
test: build/door_tests
	build/door_tests

build/door_tests: build/door_tests.c c/adapter.c c/door.c c/door.h
	$(CC) $(CFLAGS) -Ic -o $@ build/door_tests.c c/door.c

build/door_tests.c: spec/door.weave
	mkdir -p build
	$(FAULTWEAVE) export spec/door.weave --to c -o $@ --depfile build/door_tests.d

-include build/door_tests.d
