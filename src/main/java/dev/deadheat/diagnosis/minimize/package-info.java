/** Shrinks a failing run to the order and the input that it needs. */
@NullMarked
package dev.deadheat.diagnosis.minimize;

import org.jspecify.annotations.NullMarked;
