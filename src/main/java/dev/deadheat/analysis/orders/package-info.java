/** Which stale values and spurious failures are worth a run. */
@NullMarked
package dev.deadheat.analysis.orders;

import org.jspecify.annotations.NullMarked;
