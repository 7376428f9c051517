/** The loop that joins search, target, analysis and diagnosis within a budget. */
@NullMarked
package dev.deadheat.campaign;

import org.jspecify.annotations.NullMarked;
