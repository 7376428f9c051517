/** Replays an order on the real CPU, through ptrace and hardware breakpoints. */
@NullMarked
package dev.deadheat.target.ptrace;

import org.jspecify.annotations.NullMarked;
