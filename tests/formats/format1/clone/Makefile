# The clone was matched with cc (Debian 12.2.0-14+deb12u1) 12.2.0, and these flags.
FLAGS = -O1

# gem5 prefers a static program, and not every system can link one.
clone: clone.c
	$(CC) $(FLAGS) -static clone.c -o $@ || $(CC) $(FLAGS) clone.c -o $@

clean:
	rm -f clone

.PHONY: clean
