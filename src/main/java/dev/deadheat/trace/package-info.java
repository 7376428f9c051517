/** The one decoder of the probe's records. */
@NullMarked
package dev.deadheat.trace;

import org.jspecify.annotations.NullMarked;
