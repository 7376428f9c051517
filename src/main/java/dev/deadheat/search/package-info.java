/** Strategies that choose which plan to run next. */
@NullMarked
package dev.deadheat.search;

import org.jspecify.annotations.NullMarked;
