/** The runs, the code and the judgements that all parts of diagnosis share. */
@NullMarked
package dev.deadheat.diagnosis;

import org.jspecify.annotations.NullMarked;
