/** Reads x86-64 binaries, and opens each module of a program once. */
@NullMarked
package dev.deadheat.binary;

import org.jspecify.annotations.NullMarked;
