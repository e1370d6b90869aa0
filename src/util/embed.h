#pragma once

/*
 * Defines `name` as the text of a file, by its path from the top of the checkout. The Makefile
 * rebuilds a layer when such a file in it changes.
 */
#define EMBED(name, path)                                                                    \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
    extern const char(name)[] __attribute__((visibility("hidden")))
