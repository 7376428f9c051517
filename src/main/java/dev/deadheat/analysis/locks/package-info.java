/** Which locks are held, which found locks are real, and which form a cycle. */
@NullMarked
package dev.deadheat.analysis.locks;

import org.jspecify.annotations.NullMarked;
