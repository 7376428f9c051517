/** Hands a process to gdb, for the user or for a core file. */
@NullMarked
package dev.deadheat.runner.gdb;

import org.jspecify.annotations.NullMarked;
