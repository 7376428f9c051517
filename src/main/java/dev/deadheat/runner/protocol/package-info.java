/** The memory that is shared with the probe, and the one decoder of its records. */
@NullMarked
package dev.deadheat.runner.protocol;

import org.jspecify.annotations.NullMarked;
