/** Which calls have been concurrent. */
@NullMarked
package dev.deadheat.analysis.calls;

import org.jspecify.annotations.NullMarked;
