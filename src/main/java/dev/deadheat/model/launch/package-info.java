/** How the program is started. */
@NullMarked
package dev.deadheat.model.launch;

import org.jspecify.annotations.NullMarked;
