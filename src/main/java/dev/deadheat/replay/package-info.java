/** Replays schedules, on the same build or another, and verifies fixes. */
@NullMarked
package dev.deadheat.replay;

import org.jspecify.annotations.NullMarked;
