/** Decides which runs failed, and which failures have one cause. */
@NullMarked
package dev.deadheat.diagnosis.triage;

import org.jspecify.annotations.NullMarked;
