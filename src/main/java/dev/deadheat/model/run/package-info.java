/** What a run is given, and what comes of it. */
@NullMarked
package dev.deadheat.model.run;

import org.jspecify.annotations.NullMarked;
