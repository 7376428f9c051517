/**
 * Every file that Deadheat reads back. The records named {@code *Json} declare the shapes of the
 * JSON files, and convert from and to the model; {@link dev.deadheat.store.JsonBinding} has the
 * rules.
 */
@NullMarked
package dev.deadheat.store;

import org.jspecify.annotations.NullMarked;
