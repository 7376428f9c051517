/** Runs a workload in a throw-away Linux guest. */
@NullMarked
package dev.deadheat.runner.kernel;

import org.jspecify.annotations.NullMarked;
