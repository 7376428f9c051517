/** Every file that Deadheat reads back. */
@NullMarked
package dev.deadheat.store;

import org.jspecify.annotations.NullMarked;
