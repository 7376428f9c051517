/** Replays an order on the real CPU, through ptrace and breakpoints. */
@NullMarked
package dev.deadheat.runner.ptrace;

import org.jspecify.annotations.NullMarked;
