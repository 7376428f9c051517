/** Findings, and all else that a search has to say. */
@NullMarked
package dev.deadheat.model.finding;

import org.jspecify.annotations.NullMarked;
